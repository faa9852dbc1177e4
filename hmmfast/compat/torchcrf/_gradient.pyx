"""The gradient in the emissions, written in one pass and with no array in between."""

from cython cimport floating
from libc.stdint cimport int64_t


def write_gradient(
    const double[:, ::1] posteriors,
    const int64_t[::1] tags,
    const double[::1] weights,
    const int64_t[::1] positions,
    floating[:, ::1] out,
):
    """out[positions[t], j] = weights[t] * ((1 if j is tags[t] else 0) - posteriors[t, j])"""
    cdef Py_ssize_t t, j, n_steps = posteriors.shape[0], n_tags = posteriors.shape[1]
    cdef floating* row
    cdef double weight
    if not (tags.shape[0] == weights.shape[0] == positions.shape[0] == n_steps):
        raise ValueError("every step needs a tag, a weight and a position")
    with nogil:
        for t in range(n_steps):
            if not (0 <= positions[t] < out.shape[0] and 0 <= tags[t] < n_tags == out.shape[1]):
                raise ValueError("a tag or a position is out of range")
            row, weight = &out[positions[t], 0], weights[t]
            for j in range(n_tags):
                row[j] = <floating>(-weight * posteriors[t, j])
            row[tags[t]] = <floating>(weight * (1 - posteriors[t, tags[t]]))
