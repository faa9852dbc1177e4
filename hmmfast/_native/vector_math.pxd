"""The exponential and the logarithm of a vector, good to about 1e-15."""

from libc.math cimport INFINITY, M_SQRT2, exp2

from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport (
    N_ROOTS, ROUNDER, add, divide, exponent, power_of_two, roots_of_two, scale, splat, subtract,
    times, times_plus, vec, where_less,
)


cdef extern from *:
    const double LN_2 "0.6931471805599453"
    const double LOG2_E "1.4426950408889634"


cdef enum:
    EXP_VECTORS = 8


cdef inline void prepare_exp() noexcept nogil:
    cdef int i
    for i in range(N_ROOTS):
        roots_of_two[i] = exp2(<double>i / <double>N_ROOTS)


cdef inline specialised exp_of(int n_vectors, vec* x) noexcept nogil:
    """Replace up to EXP_VECTORS vectors, from -700 to 700, with their exponentials.

    Each is 2**(k / N_ROOTS) * exp(r), with r so small that a short Taylor series will do. Taking
    several through each stage together gives the CPU work to do while it waits for a result.
    """
    cdef double[7] series = [1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720]
    cdef int v, term, degree = 4 if N_ROOTS >= 256 else 6
    cdef vec[EXP_VECTORS] k, r
    for v in range(n_vectors):
        k[v] = times_plus(x[v], splat(LOG2_E * <double>N_ROOTS), splat(ROUNDER))
    for v in range(n_vectors):
        r[v] = times_plus(subtract(k[v], splat(ROUNDER)), splat(-LN_2 / <double>N_ROOTS), x[v])
        x[v] = splat(series[degree])
    for term in range(degree):
        for v in range(n_vectors):
            x[v] = times_plus(x[v], r[v], splat(series[degree - 1 - term]))
    for v in range(n_vectors):
        x[v] = times(x[v], power_of_two(k[v]))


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
