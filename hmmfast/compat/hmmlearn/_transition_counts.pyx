"""Expected transitions from a backward lattice, precise down to the smallest float64.

With `log_ahead` the log emissions plus log beta, of shape (n_steps, n_states):

    counts[i, j] = sum over t of weight[t, i] * transmat[i, j] * exp(log_ahead[t + 1, j])

The weight is alpha / P(X). It is also whatever makes the terms for i at t add up to that state's
posterior, and the terms into j add up to the next one, so the forward lattice isn't needed.
Each row of `log_ahead` is exponentiated once, which takes N exponentials and not N squared.
"""

import numpy as np

from libc.math cimport INFINITY, exp
from libc.stdint cimport int64_t

from hmmfast._support.interrupts cimport must_stop, raise_pending

# Terms that need a larger weight than this may have been lost to underflow.
cdef double LARGEST_SAFE_WEIGHT = 1e4


cdef inline double exponentiate(const double* logs, Py_ssize_t n, double* scaled) noexcept nogil:
    """Write exp(logs - their maximum), and return that maximum."""
    cdef double gap, largest = -INFINITY
    cdef Py_ssize_t i
    for i in range(n):
        largest = max(largest, logs[i])
    for i in range(n):
        gap = logs[i] - largest
        scaled[i] = 1 if gap == 0 else exp(gap) if gap > -746 else 0
    return largest


cdef inline double total(const double* values, Py_ssize_t n) noexcept nogil:
    cdef double result = 0
    cdef Py_ssize_t i
    for i in range(n):
        result += values[i]
    return result


def transition_counts(
    double[:, ::1] sources,
    const double[:, ::1] transmat,
    const double[:, ::1] log_ahead,
    const int64_t[::1] lengths,
    bint are_posteriors,
):
    """The counts of all the sequences, which lie end to end.

    `sources` is log(alpha / P(X)). With `are_posteriors`, it has the posteriors of each sequence's
    first step and zeros elsewhere, and the other posteriors are filled in.
    """
    cdef Py_ssize_t n = sources.shape[1], first = 0, unchecked = 0, index, t, i, j
    if not (
        log_ahead.shape[0] == sources.shape[0]
        and log_ahead.shape[1] == transmat.shape[0] == transmat.shape[1] == n > 0
    ):
        raise ValueError("the shapes of the lattices and of transmat_ don't agree")
    result = np.zeros((n, n))
    with np.errstate(divide="ignore"):
        logs = np.log(transmat)
    cdef const double[:, ::1] log_trans = logs
    cdef double[:, ::1] counts = result
    cdef double[::1] ahead = np.empty(n), terms = np.empty(n)
    cdef double source, top, weight
    with nogil:
        for index in range(lengths.shape[0]):
            if not 0 < lengths[index] <= sources.shape[0] - first:
                raise ValueError("the lengths don't fit the lattices")
            for t in range(first, first + lengths[index] - 1):
                if must_stop(&unchecked, n * (n + 20)):
                    with gil:
                        raise_pending()
                top = exponentiate(&log_ahead[t + 1, 0], n, &ahead[0])
                for i in range(n):
                    source = sources[t, i]
                    if source == (0 if are_posteriors else -INFINITY):
                        continue
                    for j in range(n):
                        terms[j] = transmat[i, j] * ahead[j]
                    weight = source / total(&terms[0], n) if are_posteriors else exp(source + top)
                    if not weight < LARGEST_SAFE_WEIGHT:
                        for j in range(n):
                            terms[j] = log_trans[i, j] + log_ahead[t + 1, j]
                        weight = exp(source + exponentiate(&terms[0], n, &terms[0]))
                        if are_posteriors:
                            weight = source / total(&terms[0], n)
                    for j in range(n):
                        counts[i, j] += weight * terms[j]
                    if are_posteriors:
                        for j in range(n):
                            sources[t + 1, j] += weight * terms[j]
            first += lengths[index]
    return result
