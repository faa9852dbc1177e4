"""The short way from an argument to an array of scores."""

cimport numpy as cnp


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


cdef inline double read_score(cnp.ndarray scores, Py_ssize_t offset) noexcept:
    """The score `offset` bytes into an array that `score_array` returned."""
    cdef const char* cell = cnp.PyArray_BYTES(scores) + offset
    if cnp.PyArray_TYPE(scores) == cnp.NPY_FLOAT32:
        return (<const float*>cell)[0]
    return (<const double*>cell)[0]


cdef inline tuple shape_of(cnp.ndarray array):
    return (<object>array).shape
