"""Rows times a matrix: the N x N part of every recursion.

    out[j] = max over i of (row[i] + matrix[i, j])     for Viterbi
    out[j] = sum over i of (row[i] * matrix[i, j])     for forward and backward

Destinations lie across the lanes, and a tile of the output stays in registers while the sources
go by. Every tile shape adds in the same order, so a row's result doesn't depend on its batch.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t

from hmmfast._kernels.matrix cimport ARCS, DENSE, PANEL_VECTORS, Matrix, panel_vector
from hmmfast._kernels.vector cimport (
    LANES, add, larger, load, specialised, splat, store, times_plus, vec
)


cdef enum Semiring:
    MAX_PLUS
    SUM_PRODUCT


cdef enum:
    TILE_ROWS = 4  # a batch's tile: these many rows share each load from the matrix
    TILE_VECTORS = 2
    ROW_VECTORS = 8  # a lone row's tile


cdef enum Walk:
    EVERY_SOURCE
    PANEL_SOURCES  # `left` is read at `sources`; `right` holds just those
    CHOSEN_SOURCES  # both are read at `sources`
    EVERY_SOURCE_ADDING  # onto what `out` holds


cdef struct Operands:
    # out[r, j] combines left[r, k] with right[k, j] for `depth` values of k.
    const double* left
    Py_ssize_t left_row
    Py_ssize_t left_step
    const double* right
    Py_ssize_t right_step
    Py_ssize_t right_vector
    const int32_t* sources
    Py_ssize_t depth
    double* out
    Py_ssize_t out_row


cdef inline void max_plus(
    const Matrix* matrix, const double* rows, Py_ssize_t n_rows, double* out
) noexcept nogil:
    """Consecutive padded rows times a matrix of scores, leaving out its background."""
    _multiply(MAX_PLUS, matrix, rows, n_rows, out)


cdef inline void sum_product(
    const Matrix* matrix, const double* rows, Py_ssize_t n_rows, double* out
) noexcept nogil:
    """Consecutive padded rows times a matrix of weights."""
    _multiply(SUM_PRODUCT, matrix, rows, n_rows, out)


cdef inline void max_plus_from(
    const Matrix* matrix, const double* row, const int32_t* sources, Py_ssize_t count, double* out
) noexcept nogil:
    """One row times a dense matrix of scores, from the listed sources alone."""
    cdef Operands operands = _dense_operands(matrix, row, out)
    operands.sources = sources
    operands.depth = count
    _one_row(MAX_PLUS, CHOSEN_SOURCES, operands, 0, matrix.n_vectors)


cdef inline void add_outer_products(
    const double* lefts,
    const double* rights,
    Py_ssize_t pitch,
    Py_ssize_t count,
    Py_ssize_t n_states,
    double* out,
) noexcept nogil:
    """out[i, j] += left[i] * right[j], for `count` pairs of padded rows `pitch` doubles apart."""
    cdef Py_ssize_t row, n_vectors = (n_states + LANES - 1) // LANES
    cdef Operands operands = Operands(
        lefts, 1, pitch, rights, pitch, LANES, NULL, count, out, n_vectors * LANES
    )
    _whole_tiles(SUM_PRODUCT, EVERY_SOURCE_ADDING, operands, n_states, n_vectors)
    for row in range(n_states - n_states % TILE_ROWS, n_states):
        _one_row(SUM_PRODUCT, EVERY_SOURCE_ADDING, operands, row, n_vectors)


cdef inline Operands _dense_operands(
    const Matrix* matrix, const double* rows, double* out
) noexcept nogil:
    cdef Py_ssize_t stride = matrix.n_vectors * LANES
    return Operands(
        rows, stride, 1, matrix.values, LANES, matrix.vector_stride, NULL, matrix.n_states,
        out, stride,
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
    else:
        _panels(semiring, matrix, operands, n_rows)


cdef inline specialised _whole_tiles(
    Semiring semiring, Walk walk, Operands operands, Py_ssize_t n_rows, Py_ssize_t n_vectors
) noexcept nogil:
    # Rows are the inner loop, so that each strip of the matrix is fetched once for them all.
    cdef Py_ssize_t strip, tile
    for strip in range(n_vectors // TILE_VECTORS):
        for tile in range(n_rows // TILE_ROWS):
            _tile(
                semiring, walk, operands,
                tile * TILE_ROWS, TILE_ROWS, strip * TILE_VECTORS, TILE_VECTORS,
            )
    for strip in range(n_vectors - n_vectors % TILE_VECTORS, n_vectors):
        for tile in range(n_rows // TILE_ROWS):
            _tile(semiring, walk, operands, tile * TILE_ROWS, TILE_ROWS, strip, 1)


cdef inline specialised _one_row(
    Semiring semiring, Walk walk, Operands operands, Py_ssize_t row, Py_ssize_t n_vectors
) noexcept nogil:
    cdef Py_ssize_t width, left, vector = 0
    while vector < n_vectors:
        # A narrow tile waits on its own results, so the last two share their vectors evenly.
        left = n_vectors - vector
        width = left if left <= ROW_VECTORS else min(ROW_VECTORS, (left + 1) // 2)
        if width == 8:
            _tile(semiring, walk, operands, row, 1, vector, 8)
        elif width == 7:
            _tile(semiring, walk, operands, row, 1, vector, 7)
        elif width == 6:
            _tile(semiring, walk, operands, row, 1, vector, 6)
        elif width == 5:
            _tile(semiring, walk, operands, row, 1, vector, 5)
        elif width == 4:
            _tile(semiring, walk, operands, row, 1, vector, 4)
        elif width == 3:
            _tile(semiring, walk, operands, row, 1, vector, 3)
        elif width == 2:
            _tile(semiring, walk, operands, row, 1, vector, 2)
        else:
            _tile(semiring, walk, operands, row, 1, vector, 1)
        vector += width


cdef inline specialised _panels(
    Semiring semiring, const Matrix* matrix, Operands operands, Py_ssize_t n_rows
) noexcept nogil:
    cdef Py_ssize_t panel, tile, row
    cdef double* out = operands.out
    operands.right_step = PANEL_VECTORS * LANES
    operands.right_vector = LANES
    for panel in range((matrix.n_vectors + PANEL_VECTORS - 1) // PANEL_VECTORS):
        operands.sources = matrix.sources + matrix.starts[panel]
        operands.depth = matrix.starts[panel + 1] - matrix.starts[panel]
        operands.right = matrix.values + matrix.starts[panel] * operands.right_step
        operands.out = out + panel_vector(panel, matrix.n_vectors) * LANES
        for tile in range(n_rows // TILE_ROWS):
            _tile(semiring, PANEL_SOURCES, operands, tile * TILE_ROWS, TILE_ROWS, 0, PANEL_VECTORS)
        for row in range(n_rows - n_rows % TILE_ROWS, n_rows):
            _tile(semiring, PANEL_SOURCES, operands, row, 1, 0, PANEL_VECTORS)


cdef inline specialised _tile(
    Semiring semiring,
    Walk walk,
    Operands operands,
    Py_ssize_t first_row,
    int n_rows,
    Py_ssize_t first_vector,
    int n_vectors,
) noexcept nogil:
    cdef vec[TILE_ROWS][ROW_VECTORS] totals
    cdef vec left, right
    cdef const double* lefts = operands.left + first_row * operands.left_row
    cdef const double* rights = operands.right + first_vector * operands.right_vector
    cdef double* out = operands.out + first_row * operands.out_row + first_vector * LANES
    cdef Py_ssize_t k, left_k, right_k
    cdef int r, v
    for r in range(n_rows):
        for v in range(n_vectors):
            if walk == EVERY_SOURCE_ADDING:
                totals[r][v] = load(out + r * operands.out_row + v * LANES)
            else:
                totals[r][v] = splat(_nothing(semiring))
    for k in range(operands.depth):
        left_k = operands.sources[k] if walk == PANEL_SOURCES or walk == CHOSEN_SOURCES else k
        right_k = left_k if walk == CHOSEN_SOURCES else k
        for r in range(n_rows):
            left = splat(lefts[r * operands.left_row + left_k * operands.left_step])
            for v in range(n_vectors):
                right = load(rights + right_k * operands.right_step + v * operands.right_vector)
                if semiring == MAX_PLUS:
                    totals[r][v] = larger(totals[r][v], add(left, right))
                else:
                    totals[r][v] = times_plus(left, right, totals[r][v])
    for r in range(n_rows):
        for v in range(n_vectors):
            store(out + r * operands.out_row + v * LANES, totals[r][v])


cdef inline specialised _arcs(
    Semiring semiring, const Matrix* matrix, const double* row, double* out
) noexcept nogil:
    cdef Py_ssize_t destination, arc
    cdef double total
    for destination in range(matrix.n_states):
        total = _nothing(semiring)
        for arc in range(matrix.starts[destination], matrix.starts[destination + 1]):
            if semiring == MAX_PLUS:
                total = max(total, row[matrix.sources[arc]] + matrix.values[arc])
            else:
                total += row[matrix.sources[arc]] * matrix.values[arc]
        out[destination] = total
    for destination in range(matrix.n_states, matrix.n_vectors * LANES):
        out[destination] = _nothing(semiring)


cdef inline double _nothing(Semiring semiring) noexcept nogil:
    return -INFINITY if semiring == MAX_PLUS else 0
