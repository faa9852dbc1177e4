"""The recursions, in Cython over contiguous float64. They check nothing."""
