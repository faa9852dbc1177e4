"""The emission densities, for x86-64 with AVX2."""

include "../densities.pxi"
