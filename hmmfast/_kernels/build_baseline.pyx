"""The array kernels, for any CPU."""

from hmmfast._kernels.build cimport export
from hmmfast._kernels.job cimport Kernels

cdef Kernels table
kernels = export(&table)
