"""Weights, exp(score), kept within the range of a double without losing exactness.

Emission and transition weights are at most 1, and the possible ones are raised to a floor of
2**-360. So while every incoming weight is 0 or at least SMALLEST_EXACT, no product underflows, a
0 always means impossible, and the floors add less than a rounding error.

An incoming weight below that belongs to a state that is far behind, or is reached only by a score
such as -1e4 for "forbidden". It is raised to SMALLEST_EXACT. The way back then shows whether that
mattered, since a state's returning weight is the relative change in the total for each unit added
to its incoming weight. If it did, or if there is no way back, the sequence is given up, and
`extended_range.pxd` does it again.
"""

from libc.math cimport INFINITY, log

from hmmfast._kernels.dense.padded_row cimport scale_row
from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport (
    LANES, larger, largest, less_bits, load, splat, store, vec, where_less
)
from hmmfast._native.vector_math cimport exp_of


cdef extern from *:
    const double LOG_WEIGHT_FLOOR "(-249.5)"  # 2**-360
    const double SMALLEST_EXACT "0x1p-280"
    const double HARMLESS_RETURN "0x1p220"  # times SMALLEST_EXACT, less than a rounding error
    const double SMALL_WEIGHT "0x1p-100"  # a row with a smaller weight goes through `rescale`
    const double RESCALE_BELOW "0x1p-30"  # which scales it up if all are smaller than this
    # Paths through a state with a smaller posterior are dropped on the way back. That keeps an
    # unreachable state from overflowing, and a hopeless one from turning subnormal.
    const double NEGLIGIBLE "0x1p-400"
    const double NEGLIGIBLE_IF_RAISED "0x1p-200"  # drops what only the raising put there


cdef enum:
    WEIGHT_VECTORS = 4


cdef inline specialised to_weights(int n_vectors, vec* x) noexcept nogil:
    """Replace up to eight vectors of scores of at most 0 with their weights."""
    cdef vec[8] weights
    cdef int v
    for v in range(n_vectors):
        weights[v] = larger(x[v], splat(LOG_WEIGHT_FLOOR))
    exp_of(n_vectors, weights)
    for v in range(n_vectors):
        x[v] = where_less(splat(-INFINITY), x[v], weights[v])


cdef inline void exponentiate(double* values, Py_ssize_t count) noexcept nogil:
    """`to_weights` for an array, rounding `count` up to whole vectors."""
    cdef Py_ssize_t i, n_vectors = (count + LANES - 1) // LANES
    for i in range(n_vectors // WEIGHT_VECTORS):
        _exponentiate(WEIGHT_VECTORS, values + i * WEIGHT_VECTORS * LANES)
    for i in range(n_vectors - n_vectors % WEIGHT_VECTORS, n_vectors):
        _exponentiate(1, values + i * LANES)


cdef inline specialised _exponentiate(int n_vectors, double* values) noexcept nogil:
    cdef vec[WEIGHT_VECTORS] x
    cdef int v
    for v in range(n_vectors):
        x[v] = load(values + v * LANES)
    to_weights(n_vectors, x)
    for v in range(n_vectors):
        store(values + v * LANES, x[v])


cdef inline vec weights_below(vec weights, double bound) noexcept nogil:
    """Above 0 in the lanes that are possible but below `bound`."""
    return where_less(weights, splat(bound), weights)


cdef inline bint any_lane(vec x) noexcept nogil:
    return less_bits(splat(0), x) != 0


cdef inline vec raised(vec weights) noexcept nogil:
    return larger(weights, where_less(splat(0), weights, splat(SMALLEST_EXACT)))


cdef inline double rescale(
    double* row, Py_ssize_t stride, double* log_scale, bint* was_raised
) noexcept nogil:
    """Raise a row's inexact weights, scale it up if all are small, and return the factor."""
    cdef Py_ssize_t v
    cdef vec weights, top = splat(0), inexact = splat(0)
    for v in range(stride // LANES):
        weights = load(row + v * LANES)
        inexact = larger(inexact, weights_below(weights, SMALLEST_EXACT))
        weights = raised(weights)
        top = larger(top, weights)
        store(row + v * LANES, weights)
    was_raised[0] |= any_lane(inexact)
    if less_bits(splat(RESCALE_BELOW), top):
        return 1
    cdef double factor = 1 / largest(top)
    log_scale[0] -= log(factor)
    scale_row(row, stride, factor)
    return factor
