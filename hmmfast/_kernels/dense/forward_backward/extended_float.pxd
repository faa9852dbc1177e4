"""A weight of any size, to full precision: mantissa * 2**exponent."""

from libc.math cimport INFINITY, exp, log, rint
from libc.stdint cimport int64_t

from hmmfast._native.vector_math cimport LN_2, LOG2_E


cdef extern from *:
    # log(2) in two parts. The first has so few bits that multiples of it are exact.
    const double LN_2_HIGH "0x1.62e42feep-1"
    const double LN_2_LOW "0x1.a39ef35793c76p-33"


cdef struct Extended:
    double mantissa  # near 1, or 0
    double exponent  # a whole number, or minus infinity for 0


cdef union DoubleBits:
    double value
    int64_t bits


cdef inline Extended from_log(double score) noexcept nogil:
    cdef double exponent = rint(score * LOG2_E)
    if exponent == -INFINITY:
        return Extended(0, -INFINITY)
    # Of a score like -1e30, nothing is left but rounding error.
    cdef double rest = score - exponent * LN_2_HIGH - exponent * LN_2_LOW
    return Extended(exp(rest) if -1 < rest < 1 else 1, exponent)


cdef inline double to_log(Extended x, double extra_exponent) noexcept nogil:
    return log(x.mantissa) + (x.exponent + extra_exponent) * LN_2


cdef inline Extended product(Extended a, Extended b) noexcept nogil:
    return Extended(a.mantissa * b.mantissa, a.exponent + b.exponent)


cdef inline double to_double(Extended x, double exponent) noexcept nogil:
    """x / 2**exponent, which must not be huge. 0 if it is too small for a double."""
    cdef double difference = x.exponent - exponent
    cdef DoubleBits power
    power.bits = <int64_t>(difference if difference > -1023 else -1023) + 1023 << 52
    return x.mantissa * power.value


cdef inline double ratio(Extended part, Extended whole) noexcept nogil:
    return to_double(part, whole.exponent) / whole.mantissa


cdef inline Extended normalised(double value, double exponent) noexcept nogil:
    """value * 2**exponent, with a mantissa from 1 to 2."""
    if value == 0:
        return Extended(0, -INFINITY)
    cdef DoubleBits mantissa
    mantissa.value = value
    cdef int64_t shift = (mantissa.bits >> 52) - 1023
    mantissa.bits -= shift * (<int64_t>1 << 52)
    return Extended(mantissa.value, exponent + shift)
