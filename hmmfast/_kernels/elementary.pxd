"""The exponential and the logarithm of a vector, good to about 1e-15."""

from libc.math cimport INFINITY, M_SQRT2

from hmmfast._kernels.job cimport LN_2, LOG2_E
from hmmfast._kernels.vector cimport (
    ROUNDER, add, divide, exponent, scale, splat, subtract, times, times_plus, vec, where_less
)


cdef inline vec exp_of(vec x) noexcept nogil:
    """exp(x) for x from -700 to 700, as 2**k * exp(r) with r within log(2) / 2 of zero."""
    cdef vec rounded = times_plus(x, splat(LOG2_E), splat(ROUNDER))
    cdef vec r = times_plus(subtract(rounded, splat(ROUNDER)), splat(-LN_2), x)
    cdef vec r2 = times(r, r)
    # The Taylor series, economised to degree 10, as two chains that the CPU runs side by side.
    cdef vec even = splat(2.7626368812298976e-07), odd = splat(2.763265362096721e-06)
    even = times_plus(even, r2, splat(2.4801504318888373e-05))
    odd = times_plus(odd, r2, splat(0.0001984119061989548))
    even = times_plus(even, r2, splat(0.0013888888932511072))
    odd = times_plus(odd, r2, splat(0.008333333367329769))
    even = times_plus(even, r2, splat(0.04166666666657308))
    odd = times_plus(odd, r2, splat(0.1666666666661561))
    even = times_plus(even, r2, splat(0.5000000000000006))
    odd = times_plus(odd, r2, splat(1.0000000000000013))
    even = times_plus(even, r2, splat(1))
    return scale(times_plus(odd, r, even), rounded)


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
