"""The array kernels, for x86-64 with AVX-512."""

from hmmfast._kernels.build cimport export
from hmmfast._kernels.job cimport Kernels

cdef Kernels table
kernels = export(&table)
