"""The exponential and the logarithm of a vector, good to about 1e-15."""

from libc.math cimport INFINITY, M_SQRT2

from hmmfast._kernels.job cimport LN_2, LOG2_E
from hmmfast._kernels.vector cimport (
    ROUNDER, add, divide, exponent, scale, specialised, splat, subtract, times, times_plus, vec,
    where_less,
)


cdef enum:
    EXP_VECTORS = 4


cdef inline specialised exp_of(int n_vectors, vec* x) noexcept nogil:
    """Replace up to EXP_VECTORS vectors, from -700 to 700, with their exponentials.

    Each is 2**k * exp(r), with r within log(2) / 2 of zero. Taking several through each stage
    together gives the CPU work to do while it waits for a result.
    """
    # The Taylor series, economised to degree 10.
    cdef double[11] series = [
        2.7626368812298976e-07, 2.763265362096721e-06, 2.4801504318888373e-05,
        0.0001984119061989548, 0.0013888888932511072, 0.008333333367329769, 0.04166666666657308,
        0.1666666666661561, 0.5000000000000006, 1.0000000000000013, 1,
    ]
    cdef vec[EXP_VECTORS] k, r
    cdef int v, term
    for v in range(n_vectors):
        k[v] = times_plus(x[v], splat(LOG2_E), splat(ROUNDER))
    for v in range(n_vectors):
        r[v] = times_plus(subtract(k[v], splat(ROUNDER)), splat(-LN_2), x[v])
        x[v] = splat(series[0])
    for term in range(1, 11):
        for v in range(n_vectors):
            x[v] = times_plus(x[v], r[v], splat(series[term]))
    for v in range(n_vectors):
        x[v] = scale(x[v], k[v])


cdef inline vec log_of(vec x) noexcept nogil:
    """log(x) for a normal number or 0, as k * log(2) + log(m) with m within sqrt(2) of one."""
    cdef vec k = exponent(times(x, splat(M_SQRT2)))
    cdef vec m = scale(x, subtract(splat(ROUNDER), k))
    # log(m) = 2 * (s + s**3 / 3 + s**5 / 5 + ...)
    cdef vec s = divide(subtract(m, splat(1)), add(m, splat(1)))
    cdef vec s2 = times(s, s), series = splat(2.0 / 19)
    cdef int term
    for term in range(9):
        series = times_plus(series, s2, splat(2.0 / (17 - 2 * term)))
    return add(
        times_plus(k, splat(LN_2), times(series, s)),
        where_less(x, splat(1e-308), splat(-INFINITY)),
    )
