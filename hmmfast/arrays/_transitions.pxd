from hmmfast._kernels.dense.interface cimport Kernels, TransitionLayouts
from hmmfast._kernels.dense.matrix cimport Matrix, RawMatrix
from hmmfast._native.arena cimport Arena


cdef const Kernels* kernels_for(Py_ssize_t n_states) noexcept
cdef int check_memory(Arena* arena) except -1


cdef class Transitions:
    cdef readonly Py_ssize_t n_states
    cdef Py_ssize_t stride
    cdef const Kernels* kernels
    cdef Arena arena
    cdef TransitionLayouts layouts
    # The weights from which those of `layouts` are laid out.
    cdef double* weight_columns  # like `log_columns`
    cdef Matrix weight_arcs, reverse_weight_arcs
    cdef Matrix arcs_above_lowest  # what `layouts.scores` holds if most scores are the lowest

    # Each of these lays out a part of `layouts`, the first time that it is called. They never
    # release the GIL, so no other thread can see a part half made.
    cdef int need_scores(self) except -1
    cdef int need_weights(self, bint reverse) except -1
    cdef int need_arcs(self) except -1

    cdef int _set_size(self, tuple shape, Py_ssize_t most) except -1
    cdef int _read_dense(self, object log_trans) except -1
    cdef int _read_sparse(self, object log_trans) except -1
    cdef int _check_arcs(self) except -1
    cdef int _exponentiate(self) except -1
    cdef Matrix _blank(self, double impossible) noexcept
    cdef RawMatrix _by_source(self, const double* columns) noexcept
