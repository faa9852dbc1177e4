# Memory that grows on demand and is reused from one text to the next.

from libc.stdlib cimport realloc

from hmmfast._native.platform cimport prefer_huge_pages, usually


# All zeros is empty. Its owner frees `data`.
cdef struct Buffer:
    char* data
    size_t capacity


cdef inline void* reserve(Buffer* buffer, size_t size) noexcept nogil:
    """At least `size` bytes, with the old contents kept; NULL when out of memory."""
    return <void*>buffer.data if usually(size < buffer.capacity) else _grow(buffer, size)


cdef inline void* _grow(Buffer* buffer, size_t size) noexcept nogil:
    cdef size_t capacity = size + size // 4 + 256
    cdef char* data = <char*>realloc(buffer.data, capacity)
    if data == NULL:
        return NULL
    buffer.data, buffer.capacity = data, capacity
    prefer_huge_pages(data, capacity)
    return data
