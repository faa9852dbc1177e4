"""The emission densities, for any CPU."""

include "../densities.pxi"
