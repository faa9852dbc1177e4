from hmmfast._kernels.lattice.layers cimport Layer
from hmmfast._native.buffer cimport Buffer


cdef class Lattice:
    cdef Buffer memory
    cdef Layer* layers
    cdef Py_ssize_t n_layers, n_nodes, n_arcs
    cdef list owners  # of what the layers point at

    cdef void* allocate(self, Py_ssize_t size) except NULL
    cdef int add_layer(self, Layer layer) except -1
