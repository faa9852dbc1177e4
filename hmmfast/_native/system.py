"""Memory for large tables that are read at random, where small pages cost a TLB miss a look-up."""

import ctypes
import mmap
from contextlib import suppress

HUGE_PAGE = 2 << 20


def zeroed_memory(size: int) -> memoryview:
    """`size` writable bytes, on huge pages if they are large enough and the system has them."""
    if size < HUGE_PAGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return memoryview(bytearray(size))
    memory = mmap.mmap(-1, size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    with suppress(OSError):  # a kernel built without them
        memory.madvise(mmap.MADV_HUGEPAGE)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(memory)) % HUGE_PAGE
    return memoryview(memory)[start : start + size]


def copy_to_huge_pages(table: memoryview) -> memoryview:
    """The bytes of a contiguous `table`."""
    copy = zeroed_memory(table.nbytes)
    copy[:] = table.cast("B")
    return copy
