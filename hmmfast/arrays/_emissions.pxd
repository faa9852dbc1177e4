cimport numpy as cnp
from libc.stdint cimport int64_t

from hmmfast._kernels.dense.interface cimport EmissionView


cdef class EmissionTable:
    cdef readonly cnp.ndarray log_scores
    cdef cnp.ndarray weights  # None until first needed

    cdef const double* find_weights(self) except NULL


cdef class Emissions:
    cdef EmissionView view
    cdef readonly Py_ssize_t n_states  # -1 for an empty list, which fits any model
    cdef readonly Py_ssize_t n_steps  # without padding
    cdef readonly Py_ssize_t n_sequences
    cdef readonly tuple shape
    cdef readonly bint is_batch
    cdef readonly bint has_padding
    cdef readonly cnp.ndarray row_indices

    # These keep alive what `view` points to.
    cdef EmissionTable table
    cdef cnp.ndarray scores
    cdef cnp.ndarray spans  # each sequence's first position, then each one's length
    cdef int64_t[2] only_span  # the same for a lone sequence

    cdef int _set_rows(self, object rows) except -1
    cdef int _set_lengths(self, object lengths) except -1
    cdef int64_t* _take_spans(self, Py_ssize_t count) except NULL
