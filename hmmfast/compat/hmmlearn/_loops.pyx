"""The inner loops of hmmlearn's models that are not recursions.

The emission loops transpose X (n_rows, n_features) a block of rows at a time, so that the
compiler's vectors run along time however few the features are.
"""

import numpy as np

from libc.math cimport INFINITY, exp, log

cdef enum:
    BLOCK = 128  # rows; a block of 16 features and its scratch fit the first-level cache

# A step whose scaled sum needs a factor beyond exp(this) may have lost terms to underflow.
cdef double LARGEST_SAFE_SHIFT = 30


cdef inline void transpose(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t width, double* columns
) noexcept nogil:
    cdef Py_ssize_t t, d
    for d in range(width):
        for t in range(n_rows):
            columns[d * BLOCK + t] = rows[t * width + d]


cdef inline double dot(const double* a, const double* b, Py_ssize_t n) noexcept nogil:
    cdef double[8] sums = [0, 0, 0, 0, 0, 0, 0, 0]
    cdef Py_ssize_t t, lane
    for t in range(n // 8):
        for lane in range(8):
            sums[lane] += a[8 * t + lane] * b[8 * t + lane]
    for t in range(n - n % 8, n):
        sums[0] += a[t] * b[t]
    return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7]


cdef inline void add_diagonal_distances(
    const double* columns, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* mean, const double* variances, double* distances,
) noexcept nogil:
    cdef Py_ssize_t t, d
    cdef double centre, variance, deviation
    for d in range(n_features):
        centre, variance = mean[d], variances[d]
        for t in range(n_rows):
            deviation = columns[d * BLOCK + t] - centre
            # Dividing, as hmmlearn does, keeps its bits and so its ties.
            distances[t] += deviation * deviation / variance


cdef inline void add_full_distances(
    const double* columns, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* mean, const double* cholesky, double* whitened, double* distances,
) noexcept nogil:
    cdef Py_ssize_t t, d, e
    cdef double centre, factor
    cdef double[BLOCK] rest
    for d in range(n_features):
        centre = mean[d]
        for t in range(n_rows):
            rest[t] = columns[d * BLOCK + t] - centre
        for e in range(d):
            factor = cholesky[d * n_features + e]
            for t in range(n_rows):
                rest[t] -= factor * whitened[e * BLOCK + t]
        factor = 1 / cholesky[d * n_features + d]
        for t in range(n_rows):
            rest[t] *= factor
            whitened[d * BLOCK + t] = rest[t]
            distances[t] += rest[t] * rest[t]


def gaussian_log_densities(
    const double[:, ::1] X,
    const double[:, ::1] means,
    const double[:, ::1] spreads,
    const double[::1] constants,
    bint full,
):
    """-(constant + squared Mahalanobis distance) / 2, for each row and state.

    A row of `spreads` holds a state's variances or, if `full`, its flattened Cholesky factor.
    """
    cdef Py_ssize_t n_states = means.shape[0], n_features = means.shape[1]
    if not (
        X.shape[1] == n_features > 0
        and spreads.shape[0] == constants.shape[0] == n_states
        and spreads.shape[1] == n_features * (n_features if full else 1)
    ):
        raise ValueError("the shapes of X, the means and the covariances don't agree")
    result = np.empty((X.shape[0], n_states))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] scratch = np.empty((2, n_features * BLOCK))
    cdef double* columns = &scratch[0, 0]
    cdef double[BLOCK] distances
    cdef Py_ssize_t first = 0, n_rows, state, t
    with nogil:
        while first < X.shape[0]:
            n_rows = min(<Py_ssize_t>BLOCK, X.shape[0] - first)
            transpose(&X[first, 0], n_rows, n_features, columns)
            for state in range(n_states):
                for t in range(n_rows):
                    distances[t] = 0
                if full:
                    add_full_distances(
                        columns, n_rows, n_features,
                        &means[state, 0], &spreads[state, 0], &scratch[1, 0], distances,
                    )
                else:
                    add_diagonal_distances(
                        columns, n_rows, n_features,
                        &means[state, 0], &spreads[state, 0], distances,
                    )
                for t in range(n_rows):
                    out[first + t, state] = -0.5 * (constants[state] + distances[t])
            first += n_rows
    return result


def weighted_moments(
    const double[:, ::1] X, const double[:, ::1] weights, const double[:, ::1] origins, bint full
):
    """Each state's weighted sums of (x - origin) and of its square or, if `full`, outer product."""
    cdef Py_ssize_t n_states = origins.shape[0], n_features = origins.shape[1]
    if not (
        X.shape[1] == n_features > 0
        and weights.shape[0] == X.shape[0]
        and weights.shape[1] == n_states
    ):
        raise ValueError("the shapes of X, the posteriors and the means don't agree")
    sums_array = np.zeros((n_states, n_features))
    squares_array = np.zeros((n_states, n_features, n_features if full else 1))
    cdef double[:, ::1] sums = sums_array
    cdef double[:, :, ::1] squares = squares_array
    cdef double[:, ::1] columns = np.empty((n_features, BLOCK))
    cdef double[:, ::1] deviations = np.empty((n_features, BLOCK))
    cdef double[BLOCK] weight, weighted
    cdef double origin
    cdef double* deviation
    cdef Py_ssize_t first = 0, n_rows, state, t, d, e
    with nogil:
        while first < X.shape[0]:
            n_rows = min(<Py_ssize_t>BLOCK, X.shape[0] - first)
            transpose(&X[first, 0], n_rows, n_features, &columns[0, 0])
            for state in range(n_states):
                for t in range(n_rows):
                    weight[t] = weights[first + t, state]
                for d in range(n_features):
                    origin, deviation = origins[state, d], &deviations[d, 0]
                    for t in range(n_rows):
                        deviation[t] = columns[d, t] - origin
                        weighted[t] = weight[t] * deviation[t]
                    sums[state, d] += dot(weight, deviation, n_rows)
                    squares[state, d, d if full else 0] += dot(weighted, deviation, n_rows)
                    for e in range(d if full else 0):
                        squares[state, d, e] += dot(weighted, &deviations[e, 0], n_rows)
                        squares[state, e, d] = squares[state, d, e]
            first += n_rows
    return sums_array, squares_array if full else squares_array[:, :, 0]


cdef inline double exponentiate(const double* logs, Py_ssize_t n, double* scaled) noexcept nogil:
    """Write exp(logs - their maximum), and return that maximum."""
    cdef double largest = -INFINITY
    cdef Py_ssize_t i
    for i in range(n):
        largest = max(largest, logs[i])
    for i in range(n):
        scaled[i] = exp(logs[i] - largest)
    return largest


def transition_counts(
    const double[:, ::1] log_alpha, const double[:, ::1] transmat, const double[:, ::1] log_ahead
):
    """Expected transitions in one sequence, from lattices that a subclass has had in its hands.

    `log_ahead` is the log emissions plus the backward lattice.
    """
    cdef Py_ssize_t n_steps = log_alpha.shape[0], n = log_alpha.shape[1], t, i, j
    if not (
        log_ahead.shape[0] == n_steps > 0
        and log_ahead.shape[1] == transmat.shape[0] == transmat.shape[1] == n > 0
    ):
        raise ValueError("the shapes of the lattices and of transmat_ don't agree")
    result = np.zeros((n, n))
    cdef double[:, ::1] counts = result
    cdef double[::1] scratch = np.empty(2 * n)
    cdef double* behind = &scratch[0]
    cdef double* ahead = &scratch[n]
    cdef double log_likelihood, shift, scale, total = 0
    with nogil:
        log_likelihood = exponentiate(&log_alpha[n_steps - 1, 0], n, behind)
        for i in range(n):
            total += behind[i]
        log_likelihood += log(total)
        for t in range(n_steps - 1):
            shift = exponentiate(&log_alpha[t, 0], n, behind) - log_likelihood
            shift += exponentiate(&log_ahead[t + 1, 0], n, ahead)
            if shift < LARGEST_SAFE_SHIFT:
                scale = exp(shift)
                for i in range(n):
                    for j in range(n):
                        counts[i, j] += scale * behind[i] * transmat[i, j] * ahead[j]
            else:
                for i in range(n):
                    shift = log_alpha[t, i] - log_likelihood
                    for j in range(n):
                        counts[i, j] += exp(shift + log(transmat[i, j]) + log_ahead[t + 1, j])
    return result
