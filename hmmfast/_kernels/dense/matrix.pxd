"""A transition matrix, stored in the order in which `product.pxd` reads it."""

from libc.stdint cimport int32_t

from hmmfast._native.arena cimport Arena, take, take_doubles


cdef enum Layout:
    NOT_LAID_OUT
    # Every cell. If a row of destinations fits in registers, the matrix is stored row by row;
    # otherwise panel by panel, with every source listed.
    DENSE
    # For each panel, the sources that reach it. This suits bands and blocks.
    PANELS
    # For each destination, the sources that reach it. This suits scattered arcs.
    ARCS


cdef enum:
    REGISTER_VECTORS = 12
    PANEL_VECTORS = 2  # a panel is these many neighbouring vectors of destinations
    ALWAYS_DENSE_VECTORS = 6


cdef struct Matrix:
    Layout layout
    Py_ssize_t n_states
    Py_ssize_t n_vectors  # in a padded row
    Py_ssize_t n_cells  # in `values`
    double* values
    Py_ssize_t source_stride  # DENSE: the doubles from one source to the next
    Py_ssize_t panel_stride  # DENSE: the doubles from one panel to the next
    int32_t* starts  # PANELS and ARCS: where each list begins, and where the last one ends
    int32_t* sources
    double background  # PANELS and ARCS: the value of every cell that is left out


cdef struct DenseColumns:
    # A matrix as a padded row per destination.
    const double* values
    Py_ssize_t n_states
    Py_ssize_t stride
    Py_ssize_t lanes
    double impossible  # minus infinity for scores, 0 for weights
    double background  # no cell is smaller


cdef inline Py_ssize_t count_panels(Py_ssize_t n_vectors) noexcept nogil:
    return (n_vectors + PANEL_VECTORS - 1) // PANEL_VECTORS


cdef inline Py_ssize_t panel_vector(Py_ssize_t panel, Py_ssize_t n_vectors) noexcept nogil:
    """A panel's first vector. The last panel overlaps its neighbour if it must."""
    return min(panel * PANEL_VECTORS, n_vectors - PANEL_VECTORS)


cdef inline bint lay_out(Matrix* matrix, DenseColumns columns, Arena* arena) noexcept nogil:
    """Store `columns` in the layout that is fastest to multiply by. False if memory ran out."""
    cdef Py_ssize_t n_vectors = columns.stride // columns.lanes
    cdef Py_ssize_t dense_cost = columns.n_states * n_vectors, arcs_cost, panels_cost
    cdef Matrix panels
    if n_vectors <= ALWAYS_DENSE_VECTORS:
        return _lay_out_dense(matrix, columns, arena)
    cdef Py_ssize_t n_arcs = _count_arcs(columns)
    if 3 * n_arcs > 2 * columns.n_states * columns.n_states:
        return _lay_out_dense(matrix, columns, arena)
    if not _list_panel_sources(&panels, columns, arena):
        return False

    # A cost of 1 is one vector of a dense matrix.
    arcs_cost = 2 * n_arcs + 4 * columns.n_states
    panels_cost = 3 * panels.n_cells // (2 * columns.lanes) + 4 * n_vectors
    if dense_cost <= min(arcs_cost, panels_cost):
        return _lay_out_dense(matrix, columns, arena)
    if arcs_cost < panels_cost:
        return lay_out_arcs(matrix, columns, arena)
    if not _fill_panels(&panels, columns, arena):
        return False
    matrix[0] = panels
    return True


cdef inline bint lay_out_arcs(Matrix* matrix, DenseColumns columns, Arena* arena) noexcept nogil:
    cdef Py_ssize_t source, destination, arc = 0, n_arcs = _count_arcs(columns)
    cdef double value
    matrix.values = take_doubles(arena, n_arcs)
    matrix.sources = <int32_t*>take(arena, n_arcs, sizeof(int32_t))
    matrix.starts = <int32_t*>take(arena, columns.n_states + 1, sizeof(int32_t))
    if arena.failed:
        return False
    for destination in range(columns.n_states):
        matrix.starts[destination] = arc
        for source in range(columns.n_states):
            value = columns.values[destination * columns.stride + source]
            if value > columns.background:
                matrix.sources[arc] = source
                matrix.values[arc] = value
                arc += 1
    matrix.starts[columns.n_states] = arc
    _describe(matrix, ARCS, columns, n_arcs)
    return True


cdef inline void _describe(
    Matrix* matrix, Layout layout, DenseColumns columns, Py_ssize_t n_cells
) noexcept nogil:
    matrix.layout = layout
    matrix.n_states = columns.n_states
    matrix.n_vectors = columns.stride // columns.lanes
    matrix.n_cells = n_cells
    matrix.background = columns.impossible if layout == DENSE else columns.background


cdef inline Py_ssize_t _count_arcs(DenseColumns columns) noexcept nogil:
    cdef Py_ssize_t cell, count = 0
    for cell in range(columns.n_states * columns.stride):
        count += columns.values[cell] > columns.background
    return count


cdef inline double _cell(
    DenseColumns columns, Py_ssize_t source, Py_ssize_t destination
) noexcept nogil:
    if destination >= columns.n_states:
        return columns.impossible
    return columns.values[destination * columns.stride + source]


cdef inline bint _lay_out_dense(Matrix* matrix, DenseColumns columns, Arena* arena) noexcept nogil:
    cdef Py_ssize_t destination, source, n = columns.n_states, width = PANEL_VECTORS * columns.lanes
    cdef Py_ssize_t n_vectors = columns.stride // columns.lanes, size = n * columns.stride
    cdef double* values
    matrix.source_stride, matrix.panel_stride = columns.stride, width
    if n_vectors > REGISTER_VECTORS:
        # An odd number of cache lines keeps the panels that are read together in different sets.
        matrix.source_stride, matrix.panel_stride = width, (n * width // 8 + 1 | 1) * 8
        size = count_panels(n_vectors) * matrix.panel_stride
    matrix.values = take_doubles(arena, size)
    if arena.failed:
        return False
    for destination in range(columns.stride):
        values = matrix.values + destination // width * matrix.panel_stride + destination % width
        for source in range(n):
            values[source * matrix.source_stride] = _cell(columns, source, destination)
    _describe(matrix, DENSE, columns, columns.n_states * columns.stride)
    return True


cdef inline bint _list_panel_sources(Matrix* matrix, DenseColumns columns, Arena* arena) noexcept nogil:
    cdef Py_ssize_t n = columns.n_states, n_vectors = columns.stride // columns.lanes
    cdef Py_ssize_t width = PANEL_VECTORS * columns.lanes
    cdef Py_ssize_t n_panels = count_panels(n_vectors)
    cdef Py_ssize_t panel, first, source, destination, count = 0
    cdef const double* column
    cdef double* best_arc = take_doubles(arena, n)  # from each source into this panel
    matrix.sources = <int32_t*>take(arena, n_panels * n, sizeof(int32_t))
    matrix.starts = <int32_t*>take(arena, n_panels + 1, sizeof(int32_t))
    if arena.failed:
        return False
    for panel in range(n_panels):
        matrix.starts[panel] = count
        first = panel_vector(panel, n_vectors) * columns.lanes
        for source in range(n):
            best_arc[source] = columns.background
        for destination in range(first, min(first + width, n)):
            column = columns.values + destination * columns.stride
            for source in range(n):
                best_arc[source] = max(best_arc[source], column[source])
        for source in range(n):
            if best_arc[source] > columns.background:
                matrix.sources[count] = source
                count += 1
    matrix.starts[n_panels] = count
    _describe(matrix, PANELS, columns, count * width)
    return True


cdef inline bint _fill_panels(Matrix* matrix, DenseColumns columns, Arena* arena) noexcept nogil:
    cdef Py_ssize_t panel, first, entry, offset, width = PANEL_VECTORS * columns.lanes
    matrix.values = take_doubles(arena, matrix.n_cells)
    if arena.failed:
        return False
    for panel in range(count_panels(matrix.n_vectors)):
        first = panel_vector(panel, matrix.n_vectors) * columns.lanes
        for entry in range(matrix.starts[panel], matrix.starts[panel + 1]):
            for offset in range(width):
                matrix.values[entry * width + offset] = _cell(
                    columns, matrix.sources[entry], first + offset
                )
    return True
