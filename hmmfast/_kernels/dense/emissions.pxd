"""Finding each step's emission scores, whatever the layout of the caller's arrays.

    emit[position, state] = table[row_indices[position], columns[state]]

Either index may be absent. Kernels get a pointer to each step's N contiguous doubles: into the
caller's array if it has them, and otherwise into a small copy. No T x N array is ever built.
"""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from hmmfast._kernels.dense.interface cimport EmissionView
from hmmfast._kernels.dense.matrix cimport read_score


cdef inline uint64_t read_index(const void* indices, int size, Py_ssize_t position) noexcept nogil:
    """An index of `size` bytes, read as unsigned."""
    if size == 8:
        return (<const uint64_t*>indices)[position]
    if size == 4:
        return (<const uint32_t*>indices)[position]
    if size == 2:
        return (<const uint16_t*>indices)[position]
    return (<const uint8_t*>indices)[position]


cdef inline Py_ssize_t row_at(EmissionView view, Py_ssize_t position) noexcept nogil:
    if view.row_indices == NULL:
        return position
    # The indices were checked, but they are the caller's memory and could have changed since.
    return min(
        read_index(view.row_indices, view.row_index_bytes, position), <uint64_t>view.n_rows - 1
    )


cdef inline bint needs_converting(EmissionView view) noexcept nogil:
    return view.is_float32 or view.cell_bytes != sizeof(double) or view.cell_offsets != NULL


cdef inline void space_out(
    const double** pointers, Py_ssize_t count, const void* first, Py_ssize_t step_bytes
) noexcept nogil:
    """Point at `count` rows that lie `step_bytes` apart."""
    cdef Py_ssize_t t
    for t in range(count):
        pointers[t] = <const double*>first
        first = <const char*>first + step_bytes


cdef inline void _pick_cells(
    const char* row, EmissionView view, Py_ssize_t n_states, double* out
) noexcept nogil:
    cdef Py_ssize_t state
    if view.is_float32:
        for state in range(n_states):
            out[state] = read_score(row + view.cell_offsets[state], True)
    else:
        for state in range(n_states):
            out[state] = read_score(row + view.cell_offsets[state], False)


cdef inline void find_scores(
    EmissionView view,
    Py_ssize_t n_states,
    Py_ssize_t position,
    Py_ssize_t direction,
    Py_ssize_t count,
    const double** scores,
    double* converted,
) noexcept nogil:
    """Point `scores[t]` at the unpadded row of `position + t * direction`, for `count` steps.

    Rows that aren't contiguous float64 are first copied to `converted`.
    """
    cdef Py_ssize_t t, state, step_bytes = direction * view.row_bytes
    cdef const char* row
    if view.row_indices == NULL:
        space_out(scores, count, view.table + position * view.row_bytes, step_bytes)
    else:
        for t in range(count):
            row = view.table + row_at(view, position + t * direction) * view.row_bytes
            scores[t] = <const double*>row
    if not needs_converting(view):
        return

    cdef bint is_packed = view.is_float32 and view.cell_bytes == sizeof(float)
    if view.cell_offsets != NULL:
        for t in range(count):
            _pick_cells(<const char*>scores[t], view, n_states, converted + t * n_states)
    elif is_packed and view.row_indices == NULL and step_bytes == n_states * view.cell_bytes:
        for t in range(count * n_states):
            converted[t] = (<const float*>scores[0])[t]
    elif is_packed:
        for t in range(count):
            for state in range(n_states):
                converted[t * n_states + state] = (<const float*>scores[t])[state]
    else:
        for state in range(n_states):  # the order in which a Fortran array lies in memory
            for t in range(count):
                converted[t * n_states + state] = read_score(
                    <const char*>scores[t] + state * view.cell_bytes, view.is_float32
                )
    space_out(scores, count, converted, n_states * sizeof(double))


cdef inline double score_at(
    EmissionView view, Py_ssize_t position, Py_ssize_t state
) noexcept nogil:
    cdef const char* row = view.table + row_at(view, position) * view.row_bytes
    if view.cell_offsets != NULL:
        return read_score(row + view.cell_offsets[state], view.is_float32)
    return read_score(row + state * view.cell_bytes, view.is_float32)
