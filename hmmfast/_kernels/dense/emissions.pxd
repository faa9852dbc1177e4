"""Finding each step's emission scores, whatever the layout of the caller's arrays."""

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from hmmfast._kernels.dense.interface cimport EmissionView


cdef inline uint64_t row_index(const void* rows, int size, Py_ssize_t position) noexcept nogil:
    """An index of `size` bytes, read as unsigned."""
    if size == 8:
        return (<const uint64_t*>rows)[position]
    if size == 4:
        return (<const uint32_t*>rows)[position]
    if size == 2:
        return (<const uint16_t*>rows)[position]
    return (<const uint8_t*>rows)[position]


cdef inline Py_ssize_t row_at(EmissionView emissions, Py_ssize_t position) noexcept nogil:
    if emissions.row_indices == NULL:
        return position
    # The indices were checked, but they are the caller's memory and could have changed since.
    return min(row_index(emissions.row_indices, emissions.row_index_bytes, position), <uint64_t>emissions.n_rows - 1)


cdef inline bint needs_converting(EmissionView emissions) noexcept nogil:
    return emissions.is_float32 or emissions.cell_bytes != sizeof(double)


cdef inline void space_out(
    const double** rows, Py_ssize_t count, const void* first, Py_ssize_t step_bytes
) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(count):
        rows[t] = <const double*>first
        first = <const char*>first + step_bytes


cdef inline void find_scores(
    EmissionView emissions,
    Py_ssize_t n_states,
    Py_ssize_t position,
    Py_ssize_t direction,
    Py_ssize_t count,
    const double** scores,
    double* converted,
) noexcept nogil:
    """Point `scores[t]` at the unpadded row of `position + t * direction`, for `count` steps.

    Rows that aren't contiguous float64 are first copied to `converted`. Such a table never
    comes with row indices.
    """
    cdef Py_ssize_t t, state, step_bytes = direction * emissions.row_bytes
    if emissions.row_indices != NULL:
        for t in range(count):
            scores[t] = <const double*>(
                emissions.table + row_at(emissions, position + t * direction) * emissions.row_bytes
            )
        return

    cdef const char* first = emissions.table + position * emissions.row_bytes
    if not needs_converting(emissions):
        space_out(scores, count, first, step_bytes)
        return
    space_out(scores, count, converted, n_states * sizeof(double))
    if emissions.is_float32 and emissions.cell_bytes == sizeof(float) and (
        step_bytes == n_states * emissions.cell_bytes
    ):
        for t in range(count * n_states):
            converted[t] = (<const float*>first)[t]
        return
    for state in range(n_states):
        if emissions.is_float32:
            for t in range(count):
                converted[t * n_states + state] = (<const float*>(first + t * step_bytes))[0]
        else:
            for t in range(count):
                converted[t * n_states + state] = (<const double*>(first + t * step_bytes))[0]
        first += emissions.cell_bytes


cdef inline double score_at(EmissionView emissions, Py_ssize_t position, Py_ssize_t state) noexcept nogil:
    cdef const char* cell = (
        emissions.table + row_at(emissions, position) * emissions.row_bytes + state * emissions.cell_bytes
    )
    return (<const float*>cell)[0] if emissions.is_float32 else (<const double*>cell)[0]
