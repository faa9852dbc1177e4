"""Expected transitions from log lattices of shape (n_steps, n_states):

    counts[i, j] = sum over t of exp(log_alpha[t, i] + log_ahead[t + 1, j]) * transmat[i, j] / P(X)

where `log_ahead` is the log emissions plus log beta. Each row is exponentiated once, relative to
its maximum, which takes 2N exponentials a step instead of N squared.
"""

import numpy as np

from libc.math cimport INFINITY, exp, log
from libc.stdint cimport int64_t

from hmmfast._support.interrupts cimport must_stop, raise_pending

# A step whose scaled sum needs a factor beyond exp(this) may have lost terms to underflow.
cdef double LARGEST_SAFE_SHIFT = 30


cdef inline double exponentiate(const double* logs, Py_ssize_t n, double* scaled) noexcept nogil:
    """Write exp(logs - their maximum), and return that maximum."""
    cdef double largest = -INFINITY
    cdef Py_ssize_t i
    for i in range(n):
        largest = max(largest, logs[i])
    for i in range(n):
        scaled[i] = 1 if logs[i] == largest else exp(logs[i] - largest)
    return largest


def transition_counts(
    const double[:, ::1] log_alpha,
    const double[:, ::1] transmat,
    const double[:, ::1] log_ahead,
    const int64_t[::1] lengths,
):
    """The counts of all the sequences, which lie end to end."""
    cdef Py_ssize_t n = log_alpha.shape[1], first = 0, unchecked = 0, index, last, t, i, j
    if not (
        log_ahead.shape[0] == log_alpha.shape[0]
        and log_ahead.shape[1] == transmat.shape[0] == transmat.shape[1] == n > 0
    ):
        raise ValueError("the shapes of the lattices and of transmat_ don't agree")
    result = np.zeros((n, n))
    cdef double[:, ::1] counts = result
    cdef double[::1] scratch = np.empty(2 * n)
    cdef double* behind = &scratch[0]
    cdef double* ahead = &scratch[n]
    cdef double log_likelihood, shift, scale, total
    with nogil:
        for index in range(lengths.shape[0]):
            if not 0 < lengths[index] <= log_alpha.shape[0] - first:
                raise ValueError("the lengths don't fit the lattices")
            last, total = first + lengths[index] - 1, 0
            log_likelihood = exponentiate(&log_alpha[last, 0], n, behind)
            for i in range(n):
                total += behind[i]
            log_likelihood += log(total)
            for t in range(first, last):
                if must_stop(&unchecked, n * (n + 20)):
                    with gil:
                        raise_pending()
                shift = exponentiate(&log_alpha[t, 0], n, behind) - log_likelihood
                shift += exponentiate(&log_ahead[t + 1, 0], n, ahead)
                if shift < LARGEST_SAFE_SHIFT:
                    scale = exp(shift)
                    for i in range(n):
                        for j in range(n):
                            counts[i, j] += scale * behind[i] * ahead[j] * transmat[i, j]
                    continue
                for i in range(n):
                    shift = log_alpha[t, i] - log_likelihood
                    for j in range(n):
                        counts[i, j] += exp(shift + log(transmat[i, j]) + log_ahead[t + 1, j])
            first = last + 1
    return result
