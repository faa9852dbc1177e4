cimport numpy as cnp

from hmmfast._kernels.dense.interface cimport ChainView, Kernels
from hmmfast._native.arena cimport Arena
from hmmfast.arrays._emissions cimport Emissions
from hmmfast.arrays._transitions cimport Transitions


cdef class Chain:
    cdef ChainView view
    cdef const Kernels* kernels
    cdef Arena arena
    cdef readonly Py_ssize_t step_work
    cdef Transitions transitions  # None if they change with the step; then:
    cdef readonly cnp.ndarray stack
    cdef readonly tuple stack_shape
    cdef cnp.ndarray stack_indices
    cdef Emissions emissions

    cdef int _set_stack(self, cnp.ndarray given, object trans_index) except -1
    cdef int _set_indices(self, object trans_index) except -1
