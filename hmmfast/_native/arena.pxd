"""Memory that is taken piece by piece, checked once and released together."""

from libc.stdint cimport uintptr_t
from libc.stdlib cimport free, malloc

from hmmfast._native.platform cimport prefer_huge_pages


cdef enum:
    CACHE_LINE = 64


cdef struct Arena:
    void* newest  # each piece begins with the address of the one before it
    bint failed


cdef inline Arena new_arena() noexcept nogil:
    return Arena(NULL, False)


cdef inline void* take(Arena* arena, Py_ssize_t count, size_t item_size) noexcept nogil:
    """Room for `count` items, on a cache line's edge. Check `arena.failed` before using it."""
    cdef void** piece = <void**>malloc(count * item_size + CACHE_LINE)
    if piece == NULL:
        arena.failed = True
        return NULL
    prefer_huge_pages(piece, count * item_size + CACHE_LINE)
    piece[0] = arena.newest
    arena.newest = piece
    return <char*>piece + CACHE_LINE - <uintptr_t>piece % CACHE_LINE


cdef inline double* take_doubles(Arena* arena, Py_ssize_t count) noexcept nogil:
    return <double*>take(arena, count, sizeof(double))


cdef inline void release(Arena* arena) noexcept nogil:
    cdef void* piece
    while arena.newest != NULL:
        piece = arena.newest
        arena.newest = (<void**>piece)[0]
        free(piece)
