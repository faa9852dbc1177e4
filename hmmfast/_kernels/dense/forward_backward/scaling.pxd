"""Keeping the forward recursion's weights within the range of a double, and exact.

Emission and transition weights are at most 1, and the possible ones are raised to a floor of
about 2**-360. While every incoming weight is either 0 or above SMALLEST_EXACT, no product
underflows, so a 0 always means impossible, and the floors add less than a rounding error.

A weight below that is a state so far behind that its share can't be trusted, though it may yet
win. Its sequence is then given up here, and `extended_range.pxd` does it again.
"""

from libc.math cimport NAN, log

from hmmfast._kernels.dense.padded_row cimport row_max, scale_row
from hmmfast._native.vector cimport LANES, less_bits, load, splat, vec, where_less


cdef extern from *:
    const double RESCALE_BELOW "0x1p-100"
    const double SMALLEST_EXACT "0x1p-280"


cdef inline vec small_weights(vec weights) noexcept nogil:
    """Above 0 in the lanes that call for `rescale`."""
    return where_less(weights, splat(RESCALE_BELOW), weights)


cdef inline double rescale(double* row, Py_ssize_t stride, double* log_scale) noexcept nogil:
    """Multiply `row` so that its largest weight is 1, and return the factor.

    If a weight is no longer exact, the row becomes 0 and `log_scale` NaN.
    """
    cdef Py_ssize_t v
    cdef vec weights
    cdef double factor = 1 / row_max(row, stride)
    log_scale[0] -= log(factor)
    for v in range(stride // LANES):
        weights = load(row + v * LANES)
        if less_bits(splat(0), where_less(weights, splat(SMALLEST_EXACT), weights)):
            factor, log_scale[0] = 0, NAN
    scale_row(row, stride, factor)
    return factor
