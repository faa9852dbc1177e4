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
    cdef readonly cnp.ndarray columns
    cdef readonly cnp.ndarray mask
    cdef readonly cnp.ndarray kept  # the flat places of the steps read, if the mask has holes
    cdef readonly cnp.ndarray scores
    cdef readonly EmissionTable table

    cdef cnp.ndarray cell_offsets
    cdef cnp.ndarray spans  # each sequence's first position, then each one's length
    cdef cnp.ndarray given_spans  # the same before the mask
    cdef int64_t[2] only_span  # what `view` reads for a lone sequence

    cdef cnp.ndarray _new_output(self, Py_ssize_t n_states, int dtype, double padding)
    cdef int _set_rows(self, cnp.ndarray indices) except -1
    cdef int _set_lengths(self, object lengths) except -1
    cdef int _set_spans(self, cnp.ndarray spans) except -1
    cdef int _set_mask(self, object mask) except -1
    cdef int _set_columns(self, object columns) except -1


cdef cnp.ndarray integer_array(object value, str name)
cdef Py_ssize_t find_stray_index(
    cnp.ndarray indices, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t limit
) except -2
