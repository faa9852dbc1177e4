cimport cython

from hmmfast._native.buffer cimport Buffer
from hmmfast.text.bulk._scanner cimport Tokens


@cython.final
cdef class Lowercaser:
    cdef Tokens tokens
    cdef Buffer text, offsets

    # Valid until the next call; NULL when out of memory.
    cdef const Tokens* lowered(self, const Tokens* tokens) noexcept nogil
