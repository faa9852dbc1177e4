"""Rows times a matrix: the N x N part of every recursion.

    out[j] = max over i of (row[i] + matrix[i, j])     for Viterbi
    out[j] = sum over i of (row[i] * matrix[i, j])     for forward and backward

Destinations lie across the lanes, and a tile of the output stays in registers while the sources
go by. Every tile shape adds in the same order, so a row's result doesn't depend on its batch.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from hmmfast._kernels.dense.matrix cimport (
    ARCS, DENSE, DIAGONALS, PANEL_VECTORS, Matrix, count_panels, has_short_rows, panel_vector
)
from hmmfast._native.platform cimport specialised, standalone, usually
from hmmfast._native.vector cimport (
    LANES, add, larger, load, specialise, splat, store, times_plus, vec
)


cdef enum Semiring:
    MAX_PLUS
    SUM_PRODUCT


cdef enum:
    PANEL_WIDTH = PANEL_VECTORS * LANES
    TILE_ROWS = 4  # a batch's tile is a panel wide, and these many rows share each load from it
    ROW_VECTORS = 8  # a lone row's tile, and the size of a batch's
    DIAGONAL_VECTORS = 4  # a tile of DIAGONALS


cdef enum SourceKind:
    # Which values of k a product goes through.
    EVERY_SOURCE
    PANEL_SOURCES  # `left` is read at `sources`; `right` holds just those
    CHOSEN_SOURCES  # both are read at `sources`


cdef struct Operands:
    # out[r, j] combines left[r, k] with right[k, j] for `depth` values of k. A field that ends in
    # `_row` is the doubles from one r to the next, and one in `_step` from one k to the next.
    const double* left
    Py_ssize_t left_row
    Py_ssize_t left_step
    const double* right
    Py_ssize_t right_step
    Py_ssize_t right_panel  # within a panel, vectors lie side by side
    const int32_t* sources
    Py_ssize_t depth
    double* out
    Py_ssize_t out_row
    bint onto_out  # whether what `out` holds is one more term


cdef inline standalone max_plus(
    const Matrix* matrix, const double* rows, Py_ssize_t n_rows, double* out
) noexcept nogil:
    """Consecutive padded rows times a matrix of scores, leaving out its background."""
    _multiply(MAX_PLUS, matrix, rows, n_rows, out)


cdef inline standalone sum_product(
    const Matrix* matrix, const double* rows, Py_ssize_t n_rows, double* out
) noexcept nogil:
    """Consecutive padded rows times a matrix of weights."""
    _multiply(SUM_PRODUCT, matrix, rows, n_rows, out)


cdef inline standalone max_plus_from(
    const Matrix* matrix,
    const double* row,
    const int32_t* sources,
    Py_ssize_t count,
    bint onto_out,
    double* out,
) noexcept nogil:
    """One row times a dense matrix of scores, from the listed sources alone."""
    cdef Operands operands = _dense_operands(matrix, row, out)
    operands.sources = sources
    operands.depth = count
    operands.onto_out = onto_out
    _one_row(MAX_PLUS, CHOSEN_SOURCES, operands, 0, matrix.n_vectors)


cdef inline standalone sum_product_from(
    const Matrix* matrix, const double* row, const int32_t* sources, Py_ssize_t count, double* out
) noexcept nogil:
    """The same for a dense matrix of weights."""
    cdef Operands operands = _dense_operands(matrix, row, out)
    operands.sources = sources
    operands.depth = count
    _one_row(SUM_PRODUCT, CHOSEN_SOURCES, operands, 0, matrix.n_vectors)


cdef inline bint fits_in_registers(const Matrix* matrix) noexcept nogil:
    return matrix.layout == DENSE and has_short_rows(matrix)


cdef inline specialised product_in_registers(
    Semiring semiring, int n_vectors, const Matrix* matrix, const double* row, vec* out
) noexcept nogil:
    """One row times a matrix for which `fits_in_registers` holds."""
    cdef Operands operands = Operands(
        left=row, left_row=0, left_step=1,
        right=matrix.values, right_step=n_vectors * LANES, right_panel=PANEL_WIDTH,
        sources=NULL, depth=matrix.n_states, out=NULL, out_row=0, onto_out=False,
    )
    cdef int v
    for v in range(n_vectors):
        out[v] = splat(no_arcs(semiring))
    _accumulate(semiring, EVERY_SOURCE, operands, 1, n_vectors, out)


cdef inline standalone add_outer_products(
    Operands operands, Py_ssize_t n_rows, Py_ssize_t n_vectors
) noexcept nogil:
    """Add the sums of products that `operands` describes to what its `out` holds."""
    cdef Py_ssize_t row
    # The caller's values again, so that they are compiled in.
    operands.left_row, operands.right_panel, operands.onto_out = 1, PANEL_WIDTH, True
    _whole_tiles(SUM_PRODUCT, EVERY_SOURCE, operands, n_rows, n_vectors)
    for row in range(n_rows - n_rows % TILE_ROWS, n_rows):
        _one_row(SUM_PRODUCT, EVERY_SOURCE, operands, row, n_vectors)


cdef inline Operands _dense_operands(
    const Matrix* matrix, const double* rows, double* out
) noexcept nogil:
    cdef Py_ssize_t stride = matrix.n_vectors * LANES
    return Operands(
        left=rows, left_row=stride, left_step=1,
        right=matrix.values, right_step=matrix.source_stride, right_panel=matrix.panel_stride,
        sources=NULL, depth=matrix.n_states, out=out, out_row=stride, onto_out=False,
    )


cdef inline specialised _multiply(
    Semiring semiring, const Matrix* matrix, const double* rows, Py_ssize_t n_rows, double* out
) noexcept nogil:
    cdef Operands operands = _dense_operands(matrix, rows, out)
    cdef Py_ssize_t row
    if matrix.layout == DENSE:
        if n_rows >= TILE_ROWS:
            _whole_tiles(semiring, EVERY_SOURCE, operands, n_rows, matrix.n_vectors)
        for row in range(n_rows - n_rows % TILE_ROWS, n_rows):
            _one_row(semiring, EVERY_SOURCE, operands, row, matrix.n_vectors)
    elif matrix.layout == ARCS:
        for row in range(n_rows):
            _arcs(semiring, matrix, rows + row * operands.left_row, out + row * operands.out_row)
    elif matrix.layout == DIAGONALS:
        for row in range(n_rows):
            multiply_diagonals(
                semiring, matrix, rows + row * operands.left_row, 0, matrix.n_vectors,
                out + row * operands.out_row,
            )
    else:
        _panels(semiring, matrix, operands, n_rows)


cdef inline specialised _whole_tiles(
    Semiring semiring, SourceKind kind, Operands operands, Py_ssize_t n_rows, Py_ssize_t n_vectors
) noexcept nogil:
    # Rows are the inner loop, so that each panel of the matrix is fetched once for them all.
    cdef Py_ssize_t panel, tile
    for panel in range(n_vectors // PANEL_VECTORS):
        for tile in range(n_rows // TILE_ROWS):
            _tile(
                PANEL_VECTORS, semiring, kind, operands, panel * PANEL_VECTORS, tile * TILE_ROWS,
                TILE_ROWS,
            )
    if n_vectors % PANEL_VECTORS:
        for tile in range(n_rows // TILE_ROWS):
            _tile(1, semiring, kind, operands, n_vectors - 1, tile * TILE_ROWS, TILE_ROWS)


cdef inline specialised _one_row(
    Semiring semiring, SourceKind kind, Operands operands, Py_ssize_t row, Py_ssize_t n_vectors
) noexcept nogil:
    cdef Py_ssize_t width, left = n_vectors
    while left > 0:
        # A narrow tile has too few independent sums to fill the CPU, so the last two are even.
        width = left
        if left > ROW_VECTORS:
            width = min(ROW_VECTORS, (count_panels(left) + 1) // 2 * PANEL_VECTORS)
        specialise(width, 1, ROW_VECTORS, _tile, semiring, kind, operands, n_vectors - left, row, 1)
        left -= width


cdef inline specialised _panels(
    Semiring semiring, const Matrix* matrix, Operands operands, Py_ssize_t n_rows
) noexcept nogil:
    cdef Py_ssize_t panel, row
    cdef double* out = operands.out
    operands.right_step = PANEL_WIDTH
    for panel in range(count_panels(matrix.n_vectors)):
        operands.sources = matrix.sources + matrix.starts[panel]
        operands.depth = matrix.starts[panel + 1] - matrix.starts[panel]
        operands.right = matrix.values + matrix.starts[panel] * operands.right_step
        operands.out = out + panel_vector(panel, matrix.n_vectors) * LANES
        _whole_tiles(semiring, PANEL_SOURCES, operands, n_rows, PANEL_VECTORS)
        for row in range(n_rows - n_rows % TILE_ROWS, n_rows):
            _tile(PANEL_VECTORS, semiring, PANEL_SOURCES, operands, 0, row, 1)


cdef inline specialised _tile(
    int n_vectors,
    Semiring semiring,
    SourceKind kind,
    Operands operands,
    Py_ssize_t first_vector,
    Py_ssize_t first_row,
    int n_rows,
) noexcept nogil:
    cdef vec[ROW_VECTORS] totals
    cdef double* out = operands.out + first_row * operands.out_row + first_vector * LANES
    cdef int r, v
    operands.left += first_row * operands.left_row
    operands.right += first_vector // PANEL_VECTORS * operands.right_panel
    for r in range(n_rows):
        for v in range(n_vectors):
            if operands.onto_out:
                totals[r * n_vectors + v] = load(out + r * operands.out_row + v * LANES)
            else:
                totals[r * n_vectors + v] = splat(no_arcs(semiring))
    _accumulate(semiring, kind, operands, n_rows, n_vectors, totals)
    for r in range(n_rows):
        for v in range(n_vectors):
            store(out + r * operands.out_row + v * LANES, totals[r * n_vectors + v])


cdef inline specialised _accumulate(
    Semiring semiring, SourceKind kind, Operands operands, int n_rows, int n_vectors, vec* totals
) noexcept nogil:
    cdef const double* rights
    cdef Py_ssize_t k, source
    cdef vec left, right
    cdef int r, v
    for k in range(operands.depth):
        source = operands.sources[k] if kind == PANEL_SOURCES or kind == CHOSEN_SOURCES else k
        rights = operands.right + (source if kind == CHOSEN_SOURCES else k) * operands.right_step
        for r in range(n_rows):
            left = splat(operands.left[r * operands.left_row + source * operands.left_step])
            for v in range(n_vectors):
                right = load(
                    rights + v // PANEL_VECTORS * operands.right_panel + v % PANEL_VECTORS * LANES
                )
                totals[r * n_vectors + v] = _fold(semiring, totals[r * n_vectors + v], left, right)


cdef inline specialised multiply_diagonals(
    Semiring semiring,
    const Matrix* matrix,
    const double* row,
    Py_ssize_t first_vector,
    Py_ssize_t stop_vector,
    double* out,
) noexcept nogil:
    """Compute at least these vectors of `out`. Each diagonal meets a shifted copy of `row`."""
    cdef Py_ssize_t stride = matrix.n_vectors * LANES, width = DIAGONAL_VECTORS * LANES
    cdef Py_ssize_t d, i, source, to = first_vector * LANES
    cdef vec[DIAGONAL_VECTORS] totals
    cdef double[DIAGONAL_VECTORS * LANES] edge
    cdef const double* shifted
    cdef const double* diagonal
    cdef int v
    while to < stop_vector * LANES:
        to = min(to, stride - width)  # the last tile overlaps its neighbour
        for v in range(DIAGONAL_VECTORS):
            totals[v] = splat(no_arcs(semiring))
        for d in range(matrix.n_diagonals):
            source, diagonal = to - matrix.jumps[d], matrix.values + d * stride + to
            if usually(0 <= source <= stride - width):
                shifted = row + source
            else:
                shifted = edge
                for i in range(width):
                    edge[i] = row[source + i] if 0 <= source + i < stride else no_arcs(semiring)
            for v in range(DIAGONAL_VECTORS):
                totals[v] = _fold(
                    semiring, totals[v], load(shifted + v * LANES), load(diagonal + v * LANES)
                )
        for v in range(DIAGONAL_VECTORS):
            store(out + to + v * LANES, totals[v])
        to += width


cdef inline specialised _arcs(
    Semiring semiring, const Matrix* matrix, const double* row, double* out
) noexcept nogil:
    cdef Py_ssize_t to
    for to in range(matrix.n_states):
        out[to] = along_arcs(semiring, matrix, row, to)
    for to in range(matrix.n_states, matrix.n_vectors * LANES):
        out[to] = no_arcs(semiring)


cdef inline double along_arcs(
    Semiring semiring, const Matrix* arcs, const double* row, Py_ssize_t to
) noexcept nogil:
    """One cell of `row` times a matrix of ARCS."""
    cdef double total = no_arcs(semiring)
    cdef Py_ssize_t arc
    for arc in range(arcs.starts[to], arcs.starts[to + 1]):
        total = with_arc(semiring, total, row[arcs.sources[arc]], arcs.values[arc])
    return total


cdef inline double with_arc(Semiring semiring, double total, double a, double b) noexcept nogil:
    return max(total, a + b) if semiring == MAX_PLUS else total + a * b


cdef inline vec _fold(Semiring semiring, vec total, vec a, vec b) noexcept nogil:
    return larger(total, add(a, b)) if semiring == MAX_PLUS else times_plus(a, b, total)


cdef inline double no_arcs(Semiring semiring) noexcept nogil:
    """The total over no arcs at all."""
    return -INFINITY if semiring == MAX_PLUS else 0
