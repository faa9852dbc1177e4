"""Huge pages for large blocks from `malloc`, where the system has them."""

from posix.mman cimport MADV_HUGEPAGE, madvise


cdef extern from *:
    """
    #include <sys/mman.h>
    #ifndef MADV_HUGEPAGE
    #define MADV_HUGEPAGE MADV_NORMAL
    #endif
    """

cdef enum:
    PAGE_SIZE = 1 << 12
    # From here on, faulting small pages in would take about as long as filling them.
    HUGE_BLOCK_SIZE = 1 << 22


cdef inline void prefer_huge_pages(void* block, size_t size) noexcept nogil:
    cdef size_t into_page = <size_t>block % PAGE_SIZE
    if size >= HUGE_BLOCK_SIZE:
        madvise(<char*>block - into_page, size + into_page, MADV_HUGEPAGE)
