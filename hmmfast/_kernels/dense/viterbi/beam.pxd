"""Beam search: before each Viterbi step, a row of N scores is cut down to its best states.

    row[i] = row[i] if it is among the `width` best, else minus infinity

The trick: the cutoff is found by selection, in O(N), and not by sorting.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t
from libc.string cimport memcpy


cdef inline Py_ssize_t prune(
    double* row, Py_ssize_t n_states, Py_ssize_t width, int32_t* states, double* spare
) noexcept nogil:
    """Keep the `width` best states, the lowest among equals.

    Lists them in `states` and returns their count. `spare` has room for two rows.
    """
    cdef Py_ssize_t state, count = 0, room_for_ties = width
    memcpy(spare, row, n_states * sizeof(double))
    cdef double cutoff = _select(spare, spare + n_states, n_states, width)
    for state in range(n_states):
        room_for_ties -= row[state] > cutoff
    for state in range(n_states):
        if row[state] == cutoff and cutoff > -INFINITY and room_for_ties > 0:
            room_for_ties -= 1
        elif not row[state] > cutoff:
            row[state] = -INFINITY
            continue
        states[count] = state
        count += 1
    return count


cdef inline double _select(
    double* values, double* spare, Py_ssize_t count, Py_ssize_t rank
) noexcept nogil:
    """The `rank`-th largest of `values`, by a quickselect with no branch in its inner loop."""
    cdef Py_ssize_t i, n_above, n_below
    cdef double pivot, value
    while count > 0:
        pivot = values[count // 2]
        n_above = n_below = 0
        for i in range(count):
            value = values[i]
            spare[n_above] = value
            values[n_below] = value
            n_above += value > pivot
            n_below += value < pivot
        if rank <= n_above:
            values, spare, count = spare, values, n_above
        elif rank <= count - n_below:
            return pivot
        else:
            rank -= count - n_below
            count = n_below
    return -INFINITY
