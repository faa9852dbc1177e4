"""The array kernels, for x86-64 with AVX-512."""

from hmmfast._kernels.builds.dense cimport export
from hmmfast._kernels.dense.interface cimport Kernels

cdef Kernels table
kernels = export(&table)
