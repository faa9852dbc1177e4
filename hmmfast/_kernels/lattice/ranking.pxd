from libc.stdint cimport int16_t

from hmmfast._kernels.lattice.layers cimport Layer


cdef void fill_trellis(
    const Layer* layers, Py_ssize_t n_layers, double* scores, int16_t* back_pointers
) noexcept nogil

cdef list best_paths(
    const Layer* layers,
    Py_ssize_t n_layers,
    const double* scores,
    const int16_t* back_pointers,
    Py_ssize_t n_paths,
)
