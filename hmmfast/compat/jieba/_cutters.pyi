"""For Cython code only; see `_cutters.pxd`."""
