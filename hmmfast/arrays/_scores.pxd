"""The short way from an argument to an array of scores."""

cimport numpy as cnp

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


cdef inline tuple shape_of(cnp.ndarray array):
    return (<object>array).shape
