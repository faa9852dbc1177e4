# Memory that grows on demand and is reused from one text to the next.

from libc.stdlib cimport realloc
from posix.mman cimport MADV_HUGEPAGE, madvise


cdef extern from * nogil:
    """
    #include <sys/mman.h>
    #ifndef MADV_HUGEPAGE
    #define MADV_HUGEPAGE MADV_NORMAL
    #endif
    """
    bint usually "likely" (bint condition)

cdef enum:
    PAGE_SIZE = 1 << 12
    # From here on, faulting small pages in would take about as long as filling them.
    HUGE_CAPACITY = 1 << 22

# All zeros is empty. Its owner frees `data`.
cdef struct Buffer:
    char* data
    size_t capacity


cdef inline void* reserve(Buffer* buffer, size_t size) noexcept nogil:
    """At least `size` bytes, with the old contents kept; NULL when out of memory."""
    return <void*>buffer.data if usually(size < buffer.capacity) else _grow(buffer, size)


cdef inline void* _grow(Buffer* buffer, size_t size) noexcept nogil:
    cdef size_t into_page, capacity = size + size // 4 + 256
    cdef char* data = <char*>realloc(buffer.data, capacity)
    if data == NULL:
        return NULL
    buffer.data, buffer.capacity = data, capacity
    if capacity >= HUGE_CAPACITY:
        into_page = <size_t>data % PAGE_SIZE
        madvise(data - into_page, capacity + into_page, MADV_HUGEPAGE)
    return data
