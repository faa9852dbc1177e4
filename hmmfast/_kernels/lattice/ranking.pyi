"""Only Cython code calls this module: see ranking.pxd."""
