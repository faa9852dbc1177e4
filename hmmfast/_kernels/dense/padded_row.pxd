"""Small operations on one padded row."""

from libc.math cimport INFINITY

from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport (
    LANES, add, larger, largest, load, load_part, smaller, splat, store, store_part, subtract,
    times, vec,
)


cdef inline double row_max(const double* row, Py_ssize_t stride) noexcept nogil:
    cdef vec top = splat(-INFINITY)
    cdef Py_ssize_t v
    for v in range(stride // LANES):
        top = larger(top, load(row + v * LANES))
    return largest(top)


cdef inline double row_min(const double* values, Py_ssize_t count) noexcept nogil:
    """The smallest of `count` values, leaving out any padding."""
    cdef vec bottom = splat(INFINITY)
    cdef Py_ssize_t v
    for v in range((count + LANES - 1) // LANES):
        bottom = smaller(bottom, load_part(values + v * LANES, count - v * LANES, INFINITY))
    return -largest(subtract(splat(0), bottom))


cdef inline double row_sum(const double* values, Py_ssize_t count) noexcept nogil:
    """The sum of `count` values, which needn't be padded."""
    cdef vec sums = splat(0)
    cdef double[LANES] lanes
    cdef Py_ssize_t v
    for v in range((count + LANES - 1) // LANES):
        sums = add(sums, load_part(values + v * LANES, count - v * LANES, 0))
    store(lanes, sums)
    for v in range(1, LANES):
        lanes[0] += lanes[v]
    return lanes[0]


cdef inline void fill_row(double* row, Py_ssize_t n_states, double value) noexcept nogil:
    """Set every state to `value`, and the padding to 0."""
    cdef Py_ssize_t state
    store(row + (n_states - 1) // LANES * LANES, splat(0))
    for state in range(n_states):
        row[state] = value


cdef inline void scale_row(double* row, Py_ssize_t stride, double factor) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(stride // LANES):
        store(row + v * LANES, times(load(row + v * LANES), splat(factor)))


cdef inline void shift_row(double* row, Py_ssize_t stride, double term) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(stride // LANES):
        store(row + v * LANES, add(load(row + v * LANES), splat(term)))


cdef inline specialised load_row(int n_vectors, const double* source, vec* row) noexcept nogil:
    cdef int v
    for v in range(n_vectors):
        row[v] = load(source + v * LANES)


cdef inline specialised pad_row(
    const double* source, Py_ssize_t n_states, double fill, double* row
) noexcept nogil:
    cdef Py_ssize_t v
    for v in range((n_states + LANES - 1) // LANES):
        store(row + v * LANES, load_part(source + v * LANES, n_states - v * LANES, fill))


cdef inline specialised unpad_row(
    const double* row, Py_ssize_t n_states, double* target
) noexcept nogil:
    cdef Py_ssize_t v
    for v in range((n_states + LANES - 1) // LANES):
        store_part(target + v * LANES, n_states - v * LANES, load(row + v * LANES))
