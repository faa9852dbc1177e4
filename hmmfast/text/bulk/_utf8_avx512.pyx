"""`read_utf8`, for x86-64 with AVX-512."""

from cpython.pycapsule cimport PyCapsule_New

from hmmfast.text.bulk._utf8 cimport read_utf8

reader = PyCapsule_New(<void*>read_utf8, NULL, NULL)
