from hmmfast._kernels.dense.interface cimport ChainView, Kernels
from hmmfast._kernels.dense.matrix cimport DenseColumns
from hmmfast._native.arena cimport Arena


cdef const Kernels* current_kernels() noexcept


cdef class Chain:
    cdef ChainView view
    cdef const Kernels* kernels
    cdef Arena arena
    cdef double lowest  # of the transition scores

    # Each of these lays out a part of `view`, the first time that it is called. They never
    # release the GIL, so no other thread can see a part half made.
    cdef int need_scores(self) except -1
    cdef int need_weights(self, bint reverse) except -1
    cdef int need_arcs(self, bint reverse) except -1

    cdef int _exponentiate(self) except -1
    cdef DenseColumns _columns(self, const double* values, double impossible) noexcept
