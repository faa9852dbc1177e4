"""An N x N transition matrix, stored in the order in which `product.pxd` reads it.

There is a layout for each pattern of possible arcs, and the one that is cheapest to multiply by
is chosen. A sparse matrix is laid out from lists of its arcs, so it never takes N x N memory.
A panel is a strip of neighbouring destinations, PANEL_VECTORS vectors wide.
"""

from libc.stdint cimport int32_t
from libc.string cimport memset

from hmmfast._native.arena cimport Arena, take, take_doubles


cdef enum Layout:
    NOT_LAID_OUT
    # Every cell. If a row of destinations fits in registers, the matrix is stored row by row;
    # otherwise panel by panel, with every source listed.
    DENSE
    # For each panel, the sources that reach it. This suits banded and block-diagonal matrices.
    PANELS
    # A padded row for each value of destination - source. This suits left-to-right models.
    DIAGONALS
    # For each destination, the sources that reach it, in order. This suits scattered arcs.
    ARCS


cdef enum:
    REGISTER_VECTORS = 16  # the longest row that is held in registers
    REGISTER_STATES = 96  # beyond, a batch gains more by sharing each load from the matrix
    PANEL_VECTORS = 2
    ALWAYS_DENSE_VECTORS = 6  # a matrix with rows this short is DENSE, however few its arcs
    MAX_DIAGONALS = 12


cdef struct Matrix:
    Layout layout
    Py_ssize_t n_states
    Py_ssize_t lanes
    Py_ssize_t n_vectors  # in a padded row
    double impossible  # minus infinity for scores, 0 for weights
    double background  # the value of every cell that the layout leaves out
    Py_ssize_t n_cells  # in `values`
    double* values
    Py_ssize_t source_stride  # DENSE: the doubles from one source to the next
    Py_ssize_t panel_stride  # DENSE: the doubles from one panel to the next
    int32_t* starts  # PANELS and ARCS: where each list begins, and where the last one ends
    int32_t* sources
    Py_ssize_t n_diagonals
    int32_t[MAX_DIAGONALS] jumps  # destination - source on each diagonal, the largest first
    const Matrix* arcs  # the ARCS from which this one was laid out, or NULL


cdef struct RawMatrix:
    # A matrix as NumPy holds it.
    const char* cells
    Py_ssize_t source_bytes
    Py_ssize_t destination_bytes
    bint is_float32


cdef inline bint has_short_rows(const Matrix* matrix) noexcept nogil:
    return matrix.n_vectors <= REGISTER_VECTORS and matrix.n_states <= REGISTER_STATES


cdef inline double read_score(const char* cell, bint is_float32) noexcept nogil:
    return (<const float*>cell)[0] if is_float32 else (<const double*>cell)[0]


cdef inline double raw_cell(RawMatrix raw, Py_ssize_t source, Py_ssize_t to) noexcept nogil:
    cdef const char* cell = raw.cells + source * raw.source_bytes + to * raw.destination_bytes
    return read_score(cell, raw.is_float32)


cdef inline RawMatrix transposed(RawMatrix raw) noexcept nogil:
    return RawMatrix(raw.cells, raw.destination_bytes, raw.source_bytes, raw.is_float32)


cdef inline Matrix blank_matrix(Py_ssize_t n, Py_ssize_t lanes, double impossible) noexcept nogil:
    """What each function below that lays out a matrix starts from."""
    cdef Matrix matrix
    matrix.layout, matrix.arcs = NOT_LAID_OUT, NULL
    matrix.n_states, matrix.lanes, matrix.n_vectors = n, lanes, (n + lanes - 1) // lanes
    matrix.impossible = matrix.background = impossible
    matrix.source_stride, matrix.panel_stride = matrix.n_vectors * lanes, PANEL_VECTORS * lanes
    matrix.n_cells = n * matrix.source_stride
    return matrix


cdef inline Py_ssize_t count_panels(Py_ssize_t n_vectors) noexcept nogil:
    return (n_vectors + PANEL_VECTORS - 1) // PANEL_VECTORS


cdef inline Py_ssize_t panel_vector(Py_ssize_t panel, Py_ssize_t n_vectors) noexcept nogil:
    """A panel's first vector in PANELS. The last panel overlaps its neighbour if it must."""
    return min(panel * PANEL_VECTORS, n_vectors - PANEL_VECTORS)


cdef inline double* dense_column(const Matrix* matrix, Py_ssize_t to) noexcept nogil:
    """Where the arc from source 0 lies in DENSE. The others follow at `source_stride`."""
    cdef unsigned width = PANEL_VECTORS * matrix.lanes
    return matrix.values + <unsigned>to // width * matrix.panel_stride + <unsigned>to % width


cdef inline void fill_dense(Matrix* matrix, RawMatrix raw) noexcept nogil:
    """Copy `raw` to `matrix.values`, a panel at a time so that either may be the transpose."""
    cdef Py_ssize_t panel, source, j, k, first, n = matrix.n_states
    cdef Py_ssize_t width = PANEL_VECTORS * matrix.lanes, stride = matrix.n_vectors * matrix.lanes
    cdef double* cells
    for panel in range(count_panels(matrix.n_vectors)):
        first = panel * width
        for source in range(n):
            cells = matrix.values + panel * matrix.panel_stride + source * matrix.source_stride
            if first + width <= n and not raw.is_float32:
                for j in range(width // 4):  # a fixed count is unrolled
                    for k in range(4 * j, 4 * j + 4):
                        cells[k] = raw_cell(raw, source, first + k)
                continue
            for j in range(min(width, stride - first)):
                cells[j] = raw_cell(raw, source, first + j) if first + j < n else matrix.impossible
    matrix.layout = DENSE


cdef inline void lay_out_dense(Matrix* matrix, RawMatrix raw, Arena* arena) noexcept nogil:
    """If memory runs out, this and the others leave `matrix` NOT_LAID_OUT."""
    cdef Py_ssize_t size = matrix.n_cells, width = PANEL_VECTORS * matrix.lanes
    if not has_short_rows(matrix):
        # An odd number of cache lines keeps panels that are read together from evicting each other.
        matrix.source_stride = width
        matrix.panel_stride = (matrix.n_states * width // 8 + 1 | 1) * 8
        size = count_panels(matrix.n_vectors) * matrix.panel_stride
    matrix.values = take_doubles(arena, size)
    if not arena.failed:
        fill_dense(matrix, raw)


cdef inline bint take_arcs(Matrix* arcs, Py_ssize_t n_arcs, Arena* arena) noexcept nogil:
    """Make `arcs` an ARCS that is yet to be filled in. False if memory ran out."""
    arcs.n_cells = n_arcs
    arcs.values = take_doubles(arena, n_arcs + arcs.lanes)
    arcs.sources = <int32_t*>take(arena, n_arcs, sizeof(int32_t))
    arcs.starts = <int32_t*>take(arena, arcs.n_states + 2, sizeof(int32_t))
    if not arena.failed:
        arcs.layout = ARCS
    return not arena.failed


cdef inline Py_ssize_t count_if_sparse(RawMatrix raw, Py_ssize_t n, double bar) noexcept nogil:
    """How many cells are above `bar`, or NaN. -1 if that seems to be over half of them."""
    cdef Py_ssize_t source, to, count = 0
    if 0 < raw.source_bytes < raw.destination_bytes:  # read it in the order of its memory
        raw = transposed(raw)
    for source in range(1, 5):
        for to in range(n):
            count += raw_cell(raw, source * n // 5, to) <= bar
    if count < n // 2:  # in these four rows
        return -1
    count = 0
    for source in range(n):
        for to in range(n):
            count += not raw_cell(raw, source, to) <= bar
        if 2 * count > n * n:
            return -1
    return count


cdef inline void list_arcs(
    Matrix* arcs, RawMatrix raw, Py_ssize_t n_arcs, Arena* arena
) noexcept nogil:
    """List the `n_arcs` cells of `raw` that are above `arcs.background`."""
    cdef Py_ssize_t source, to, arc = 0
    if not take_arcs(arcs, n_arcs, arena):
        return
    for to in range(arcs.n_states):
        arcs.starts[to] = arc
        for source in range(arcs.n_states):
            if not raw_cell(raw, source, to) <= arcs.background and arc < n_arcs:
                arcs.sources[arc], arcs.values[arc] = source, raw_cell(raw, source, to)
                arc += 1
    arcs.starts[arcs.n_states] = arcs.n_cells = arc


cdef inline void reverse_arcs(Matrix* reverse, const Matrix* arcs, Arena* arena) noexcept nogil:
    """List the arcs of the transpose, by a counting sort."""
    cdef Py_ssize_t state, arc, place, n = arcs.n_states
    reverse[0] = blank_matrix(n, arcs.lanes, arcs.impossible)
    if not take_arcs(reverse, arcs.n_cells, arena):
        return
    cdef int32_t* next_places = reverse.starts + 1  # each ends up at the start of the next list
    memset(reverse.starts, 0, (n + 2) * sizeof(int32_t))
    for arc in range(arcs.n_cells):
        next_places[arcs.sources[arc] + 1] += 1
    for state in range(n):
        next_places[state + 1] += next_places[state]
    for state in range(n):
        for arc in range(arcs.starts[state], arcs.starts[state + 1]):
            place = next_places[arcs.sources[arc]]
            next_places[arcs.sources[arc]] += 1
            reverse.sources[place], reverse.values[place] = state, arcs.values[arc]


cdef inline void lay_out_sparse(Matrix* matrix, const Matrix* arcs, Arena* arena) noexcept nogil:
    """Store `arcs`, which must outlive `matrix`, in the layout that is fastest to multiply by."""
    cdef Py_ssize_t n = arcs.n_states
    matrix[0] = blank_matrix(n, arcs.lanes, arcs.impossible)
    matrix.background, matrix.arcs = arcs.background, arcs
    if matrix.n_vectors <= ALWAYS_DENSE_VECTORS:
        _fill_dense_from_arcs(matrix, arena)
        return
    if _find_diagonals(matrix) and matrix.n_diagonals * matrix.n_vectors <= arcs.n_cells:
        _fill_diagonals(matrix, arena)
        return
    cdef int32_t* entries = <int32_t*>take(arena, n, sizeof(int32_t))
    if not _list_panel_sources(matrix, entries, arena):
        return

    # A cost of 1 is one vector of a dense matrix.
    cdef Py_ssize_t arcs_cost = 2 * arcs.n_cells + 4 * n
    cdef Py_ssize_t panels_cost = 3 * matrix.starts[count_panels(matrix.n_vectors)] + n
    if n * matrix.n_vectors <= min(arcs_cost, panels_cost):
        _fill_dense_from_arcs(matrix, arena)
    elif arcs_cost < panels_cost:
        matrix[0] = arcs[0]
        matrix.arcs = arcs
    else:
        _fill_panels(matrix, entries, arena)


cdef inline void _fill_dense_from_arcs(Matrix* matrix, Arena* arena) noexcept nogil:
    cdef const Matrix* arcs = matrix.arcs
    cdef Py_ssize_t to, arc
    cdef double* column
    lay_out_dense(matrix, RawMatrix(<const char*>&arcs.background, 0, 0, False), arena)
    matrix.background = matrix.impossible
    for to in range(0 if arena.failed else matrix.n_states):
        column = dense_column(matrix, to)
        for arc in range(arcs.starts[to], arcs.starts[to + 1]):
            column[arcs.sources[arc] * matrix.source_stride] = arcs.values[arc]


cdef inline bint _take_cells(
    Matrix* matrix, Layout layout, Py_ssize_t n_cells, Arena* arena
) noexcept nogil:
    cdef Py_ssize_t cell
    matrix.values = take_doubles(arena, n_cells)
    if arena.failed:
        return False
    for cell in range(n_cells):
        matrix.values[cell] = matrix.impossible
    matrix.layout, matrix.n_cells = layout, n_cells
    return True


cdef inline Py_ssize_t _diagonal_of(const Matrix* matrix, Py_ssize_t jump) noexcept nogil:
    """Where `jump` is in `matrix.jumps`, or belongs."""
    cdef Py_ssize_t place = 0
    while place < matrix.n_diagonals and matrix.jumps[place] > jump:
        place += 1
    return place


cdef inline bint _find_diagonals(Matrix* matrix) noexcept nogil:
    """Set `matrix.jumps`. False if there are too many."""
    cdef const Matrix* arcs = matrix.arcs
    cdef Py_ssize_t to, arc, jump, place, later
    matrix.n_diagonals = 0
    for to in range(matrix.n_states):
        for arc in range(arcs.starts[to], arcs.starts[to + 1]):
            jump = to - arcs.sources[arc]
            place = _diagonal_of(matrix, jump)
            if place < matrix.n_diagonals and matrix.jumps[place] == jump:
                continue
            if matrix.n_diagonals == MAX_DIAGONALS:
                return False
            for later in range(matrix.n_diagonals, place, -1):
                matrix.jumps[later] = matrix.jumps[later - 1]
            matrix.jumps[place] = jump
            matrix.n_diagonals += 1
    return matrix.n_diagonals > 0


cdef inline void _fill_diagonals(Matrix* matrix, Arena* arena) noexcept nogil:
    cdef const Matrix* arcs = matrix.arcs
    cdef Py_ssize_t to, arc, diagonal, stride = matrix.n_vectors * matrix.lanes
    if not _take_cells(matrix, DIAGONALS, matrix.n_diagonals * stride, arena):
        return
    for to in range(matrix.n_states):
        for arc in range(arcs.starts[to], arcs.starts[to + 1]):
            diagonal = _diagonal_of(matrix, to - arcs.sources[arc])
            matrix.values[diagonal * stride + to] = arcs.values[arc]


cdef inline bint _list_panel_sources(Matrix* matrix, int32_t* marks, Arena* arena) noexcept nogil:
    cdef const Matrix* arcs = matrix.arcs
    cdef Py_ssize_t n = matrix.n_states, n_panels = count_panels(matrix.n_vectors)
    cdef Py_ssize_t width = PANEL_VECTORS * matrix.lanes, panel, first, arc, source, count = 0
    # An arc is listed twice at most, where the last panel overlaps its neighbour.
    matrix.sources = <int32_t*>take(arena, min(n_panels * n, 2 * arcs.n_cells), sizeof(int32_t))
    matrix.starts = <int32_t*>take(arena, n_panels + 1, sizeof(int32_t))
    if arena.failed:
        return False
    for source in range(n):
        marks[source] = -1  # the last panel that listed it
    for panel in range(n_panels):
        matrix.starts[panel] = count
        first = panel_vector(panel, matrix.n_vectors) * matrix.lanes
        for arc in range(arcs.starts[first], arcs.starts[min(first + width, n)]):
            source = arcs.sources[arc]
            if marks[source] != panel:
                marks[source], matrix.sources[count] = panel, source
                count += 1
    matrix.starts[n_panels] = count
    return True


cdef inline void _fill_panels(Matrix* matrix, int32_t* entries, Arena* arena) noexcept nogil:
    cdef const Matrix* arcs = matrix.arcs
    cdef Py_ssize_t n_panels = count_panels(matrix.n_vectors), width = PANEL_VECTORS * matrix.lanes
    cdef Py_ssize_t panel, first, entry, to, arc
    if not _take_cells(matrix, PANELS, matrix.starts[n_panels] * width, arena):
        return
    for panel in range(n_panels):
        for entry in range(matrix.starts[panel], matrix.starts[panel + 1]):
            entries[matrix.sources[entry]] = entry
        first = panel_vector(panel, matrix.n_vectors) * matrix.lanes
        for to in range(first, min(first + width, matrix.n_states)):
            for arc in range(arcs.starts[to], arcs.starts[to + 1]):
                matrix.values[entries[arcs.sources[arc]] * width + to - first] = arcs.values[arc]
