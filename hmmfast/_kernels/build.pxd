"""The table of kernels. Each `build_*.pyx` compiles it for one instruction set."""

from cpython.pycapsule cimport PyCapsule_New

from hmmfast._kernels.elementary cimport prepare_exp
from hmmfast._kernels.forward cimport forward
from hmmfast._kernels.job cimport Kernels
from hmmfast._kernels.posteriors cimport posteriors
from hmmfast._kernels.trellis cimport fill_trellis
from hmmfast._kernels.vector cimport LANES
from hmmfast._kernels.viterbi cimport viterbi
from hmmfast._kernels.weights cimport exponentiate


cdef inline object export(Kernels* table):
    prepare_exp()
    table[0] = Kernels(LANES, viterbi, fill_trellis, forward, posteriors, exponentiate)
    return PyCapsule_New(table, b"hmmfast.Kernels", NULL)
