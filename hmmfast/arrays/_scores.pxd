"""Arrays of scores: the short way to one from an argument, and small look-ups in it."""

cimport numpy as cnp
from libc.math cimport INFINITY

from hmmfast._kernels.dense.matrix cimport RawMatrix


cdef inline cnp.ndarray score_array(object value, str name):
    """`_checks.as_scores`, without the cost of calling it for an array that is fine as it is."""
    if (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_TYPE(value) in (cnp.NPY_FLOAT64, cnp.NPY_FLOAT32)
        and cnp.PyArray_ISBEHAVED_RO(value)
    ):
        return value
    from hmmfast.arrays._checks import as_scores
    return as_scores(value, name)


cdef inline RawMatrix raw_view(cnp.ndarray scores) noexcept:
    """The last two axes of an array that `score_array` returned."""
    return RawMatrix(
        cnp.PyArray_BYTES(scores),
        scores.strides[scores.ndim - 2],
        scores.strides[scores.ndim - 1],
        cnp.PyArray_TYPE(scores) == cnp.NPY_FLOAT32,
    )


cdef inline double largest_of(const double* values, Py_ssize_t count) noexcept:
    cdef double top = -INFINITY
    cdef Py_ssize_t i
    for i in range(count):
        top = max(top, values[i])
    return top


cdef inline tuple shape_of(cnp.ndarray array):
    return (<object>array).shape
