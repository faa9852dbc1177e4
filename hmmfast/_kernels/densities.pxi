# Emission densities and their statistics, for each row x of X (n_rows, n_features) and each state:
#
#     Gaussian:  -(constant + squared Mahalanobis distance from the mean) / 2
#     Poisson:   sum over features of (x * log(rate) - log(x!) - rate)
#     moments:   sums over rows of weight, weight * (x - origin) and weight * (x - origin)**2
#
# X is transposed a chunk of rows at a time, so that the compiler's vectors run along time however
# few the features are. `builds/densities_*.pyx` include this file, and all give the same bits.

import numpy as np

from hmmfast._support.interrupts cimport must_stop, raise_pending

cdef enum:
    CHUNK = 128  # rows; a chunk of 16 features and its scratch fit the first-level cache


cdef inline void transpose(
    const double* rows, Py_ssize_t n_rows, Py_ssize_t width, double* columns
) noexcept nogil:
    cdef Py_ssize_t t, d
    for d in range(width):
        for t in range(n_rows):
            columns[d * CHUNK + t] = rows[t * width + d]


cdef inline double dot(const double* a, const double* b) noexcept nogil:
    """Over a whole chunk, in an order that vectors of any width can follow."""
    cdef double[16] sums
    cdef int t, lane
    for lane in range(16):
        sums[lane] = a[lane] * b[lane]
    for t in range(1, CHUNK // 16):
        for lane in range(16):
            sums[lane] += a[16 * t + lane] * b[16 * t + lane]
    for lane in range(4):
        sums[lane] = (sums[lane] + sums[lane + 4]) + (sums[lane + 8] + sums[lane + 12])
    return (sums[0] + sums[2]) + (sums[1] + sums[3])


cdef inline void add_diagonal_distances(
    const double* columns, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* mean, const double* variances, double* distances,
) noexcept nogil:
    cdef Py_ssize_t t, d
    cdef double centre, variance, deviation
    for d in range(n_features):
        centre, variance = mean[d], variances[d]
        for t in range(n_rows):
            deviation = columns[d * CHUNK + t] - centre
            # hmmlearn divides too. A reciprocal would round differently, and change its ties.
            distances[t] += deviation * deviation / variance


cdef inline void add_full_distances(
    const double* columns, Py_ssize_t n_rows, Py_ssize_t n_features,
    const double* mean, const double* cholesky, double* whitened, double* distances,
) noexcept nogil:
    cdef Py_ssize_t t, d, e
    cdef double centre, factor
    cdef double[CHUNK] rest
    for d in range(n_features):
        centre = mean[d]
        for t in range(n_rows):
            rest[t] = columns[d * CHUNK + t] - centre
        for e in range(d):
            factor = cholesky[d * n_features + e]
            for t in range(n_rows):
                rest[t] -= factor * whitened[e * CHUNK + t]
        factor = 1 / cholesky[d * n_features + d]
        for t in range(n_rows):
            rest[t] *= factor
            whitened[d * CHUNK + t] = rest[t]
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
    cdef double[:, ::1] scratch = np.empty((2, n_features * CHUNK))
    cdef double* columns = &scratch[0, 0]
    cdef double[CHUNK] distances
    cdef Py_ssize_t first = 0, unchecked = 0, n_rows, state, t
    with nogil:
        while first < X.shape[0] and not must_stop(&unchecked, CHUNK * n_states * spreads.shape[1]):
            n_rows = min(<Py_ssize_t>CHUNK, X.shape[0] - first)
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
    raise_pending()
    return result


def poisson_log_masses(
    const double[:, ::1] X,
    const double[:, ::1] log_factorials,
    const double[:, ::1] rates,
    const double[:, ::1] log_rates,
):
    """The log probability of each row in each state. `log_factorials` are those of X."""
    cdef Py_ssize_t n_states = rates.shape[0], n_features = rates.shape[1]
    if not (
        X.shape[1] == log_factorials.shape[1] == log_rates.shape[1] == n_features > 0
        and log_factorials.shape[0] == X.shape[0]
        and log_rates.shape[0] == n_states
    ):
        raise ValueError("the shapes of X and the rates don't agree")
    result = np.empty((X.shape[0], n_states))
    cdef double[:, ::1] out = result
    cdef double[:, ::1] counts = np.empty((n_features, CHUNK))
    cdef double[:, ::1] factorials = np.empty((n_features, CHUNK))
    cdef double[CHUNK] sums
    cdef double rate, log_rate, count
    cdef Py_ssize_t first = 0, unchecked = 0, n_rows, state, t, d
    with nogil:
        while first < X.shape[0] and not must_stop(&unchecked, CHUNK * n_states * n_features):
            n_rows = min(<Py_ssize_t>CHUNK, X.shape[0] - first)
            transpose(&X[first, 0], n_rows, n_features, &counts[0, 0])
            transpose(&log_factorials[first, 0], n_rows, n_features, &factorials[0, 0])
            for state in range(n_states):
                for t in range(n_rows):
                    sums[t] = 0
                for d in range(n_features):
                    rate, log_rate = rates[state, d], log_rates[state, d]
                    for t in range(n_rows):
                        # A count of 0 is certain at a rate of 0, whose log is minus infinity.
                        count = counts[d, t]
                        sums[t] += count * (log_rate if count != 0 else 0) - factorials[d, t] - rate
                for t in range(n_rows):
                    out[first + t, state] = sums[t]
            first += n_rows
    raise_pending()
    return result


def weighted_moments(
    const double[:, ::1] X, const double[:, ::1] weights, const double[:, ::1] origins, bint full
):
    """Each state's three moments. With `full`, the square is an outer product."""
    cdef Py_ssize_t n_states = origins.shape[0], n_features = origins.shape[1]
    if not (
        X.shape[1] == n_features > 0
        and weights.shape[0] == X.shape[0]
        and weights.shape[1] == n_states
    ):
        raise ValueError("the shapes of X, the posteriors and the means don't agree")
    totals_array, sums_array = np.zeros(n_states), np.zeros((n_states, n_features))
    squares_array = np.zeros((n_states, n_features, n_features if full else 1))
    cdef double[::1] totals = totals_array
    cdef double[:, ::1] sums = sums_array
    cdef double[:, :, ::1] squares = squares_array
    cdef double[:, ::1] columns = np.zeros((n_features, CHUNK))
    cdef double[:, ::1] deviations = np.zeros((n_features, CHUNK))
    cdef double[CHUNK] weight, weighted, ones
    cdef double origin
    cdef double* deviation
    cdef Py_ssize_t first = 0, unchecked = 0, n_rows, state, t, d, e
    cdef Py_ssize_t chunk_work = CHUNK * n_states * n_features * squares.shape[2]
    for t in range(CHUNK):
        ones[t] = 1
    with nogil:
        while first < X.shape[0] and not must_stop(&unchecked, chunk_work):
            n_rows = min(<Py_ssize_t>CHUNK, X.shape[0] - first)
            transpose(&X[first, 0], n_rows, n_features, &columns[0, 0])
            for t in range(n_rows, CHUNK):
                weight[t] = 0  # so that what is left over in a short chunk adds nothing
            for state in range(n_states):
                for t in range(n_rows):
                    weight[t] = weights[first + t, state]
                totals[state] += dot(weight, ones)
                for d in range(n_features):
                    origin, deviation = origins[state, d], &deviations[d, 0]
                    for t in range(CHUNK):
                        deviation[t] = columns[d, t] - origin
                        weighted[t] = weight[t] * deviation[t]
                    sums[state, d] += dot(weight, deviation)
                    squares[state, d, d if full else 0] += dot(weighted, deviation)
                    for e in range(d if full else 0):
                        squares[state, d, e] += dot(weighted, &deviations[e, 0])
                        squares[state, e, d] = squares[state, d, e]
            first += n_rows
    raise_pending()
    return totals_array, sums_array, squares_array if full else squares_array[:, :, 0]
