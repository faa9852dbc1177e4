# Bytes that grow without the GIL, and that Python then reads in place.

cimport cython
from libc.string cimport memcpy

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast.text.bulk._scanner cimport PADDING


# Constant bytes, followed by `PADDING` more that may be read.
cdef struct Literal:
    const char* data
    size_t size


@cython.final
cdef class Literals:
    cdef Buffer memory
    cdef Literal* items
    cdef Py_ssize_t n_items
    cdef size_t longest
    cdef list owners


@cython.final
cdef class Output:
    cdef Buffer buffer
    cdef size_t size
    cdef Py_ssize_t n_readers

    # The same memory again, unless it is still being read.
    cdef Output emptied(self)


cdef inline char* put(char* at, Literal literal) noexcept nogil:
    # A copy of a fixed size is one instruction; what it writes too much is overwritten next.
    memcpy(at, literal.data, PADDING)
    if literal.size > PADDING:
        memcpy(at, literal.data, literal.size)
    return at + literal.size


cdef inline char* room(Output out, size_t size) noexcept nogil:
    """Where `size` more bytes can go; NULL when out of memory. Follow with `end_at`."""
    cdef char* data = <char*>reserve(&out.buffer, out.size + size + PADDING)
    return data + out.size if data != NULL else NULL


cdef inline void end_at(Output out, const char* end) noexcept nogil:
    out.size = end - out.buffer.data


cdef inline int append(Output out, const void* data, size_t size) noexcept nogil:
    cdef char* at = room(out, size)
    if at == NULL:
        return -1
    if size:
        memcpy(at, data, size)
    out.size += size
    return 0


cdef inline int append_literal(Output out, Literal literal) noexcept nogil:
    cdef char* at = room(out, literal.size)
    if at == NULL:
        return -1
    end_at(out, put(at, literal))
    return 0
