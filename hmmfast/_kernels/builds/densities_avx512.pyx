"""The emission densities, for x86-64 with AVX-512."""

include "../densities.pxi"
