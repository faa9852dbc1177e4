"""The array kernels, for any CPU."""

from hmmfast._kernels.builds.dense cimport export
from hmmfast._kernels.dense.interface cimport Kernels

cdef Kernels table
kernels = export(&table)
