"""For Cython code only; see `_strings.pxd`."""
