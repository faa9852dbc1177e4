"""The table of kernels. Each `dense_*.pyx` compiles it for one instruction set."""

from cpython.pycapsule cimport PyCapsule_New

from hmmfast._kernels.dense.forward_backward.forward cimport forward
from hmmfast._kernels.dense.forward_backward.pieces cimport sum_pieces
from hmmfast._kernels.dense.forward_backward.posteriors cimport posteriors
from hmmfast._kernels.dense.forward_backward.scaling cimport exponentiate
from hmmfast._kernels.dense.interface cimport Kernels
from hmmfast._kernels.dense.viterbi.any_states cimport viterbi
from hmmfast._kernels.dense.viterbi.trellis cimport fill_trellis
from hmmfast._native.vector cimport LANES
from hmmfast._native.vector_math cimport prepare_exp


cdef inline object export(Kernels* table):
    prepare_exp()
    table[0] = Kernels(LANES, viterbi, fill_trellis, forward, posteriors, sum_pieces, exponentiate)
    return PyCapsule_New(table, b"hmmfast.Kernels", NULL)
