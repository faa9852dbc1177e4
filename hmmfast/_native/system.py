"""Everything in Python that differs between operating systems."""

import errno
import io
import mmap
import os
import re
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

IS_WINDOWS = sys.platform == "win32"
HUGE_PAGE = 2 << 20

# What a shell reports of a program that SIGPIPE ended. Windows has no such signal.
BROKEN_PIPE_EXIT = 141
# The signals, besides Ctrl-C, that ask a program to stop. SIGBREAK is Windows' Ctrl-Break.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGBREAK") if hasattr(signal, name)]


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def with_slashes(path: str) -> str:
    """A local path with "/" between its parts, as in a URL: `C:\\a\\b` becomes `C:/a/b`."""
    if not IS_WINDOWS:
        return path
    path = path.replace("\\", "/")
    path = re.sub("^//[?]/UNC/", "//", path)
    # Before a drive, a file: URL leaves "/", and the long form of a path has "//?/".
    return re.sub("^(/|//[?]/)(?=[A-Za-z]:)", "", path)


def expand_wildcards(arguments: Iterable[str]) -> list[str]:
    """File names from the command line as a Unix shell passes them. Windows' shells don't."""
    if not IS_WINDOWS:
        return list(arguments)
    from glob import glob  # slow to import

    def matches(argument: str) -> list[str]:
        return [] if os.path.lexists(argument) else sorted(glob(argument))  # noqa: PTH207

    return [path for argument in arguments for path in matches(argument) or [argument]]


def change_time_ns(path: str) -> int:
    """When a file last changed. Unlike the time of modification, a copy doesn't set it back."""
    if sys.platform == "win32":  # where st_ctime is the time of creation
        import ctypes
        import msvcrt

        basic_info = (ctypes.c_int64 * 5)()  # FILE_BASIC_INFO: four times, then attributes
        kernel = ctypes.WinDLL("kernel32", use_last_error=True)
        with Path(path).open("rb") as file:
            handle = ctypes.c_void_p(msvcrt.get_osfhandle(file.fileno()))
            if not kernel.GetFileInformationByHandleEx(handle, 0, basic_info, 40):
                raise ctypes.WinError(ctypes.get_last_error())
        return 100 * basic_info[3]
    return Path(path).stat().st_ctime_ns


def sync_folder(folder: str | os.PathLike[str]) -> None:
    """Make the names in `folder` survive a power cut, where the system has a way to ask."""
    if IS_WINDOWS:
        return
    try:
        descriptor = os.open(folder, os.O_RDONLY)
    except PermissionError:  # a drop box: writable, but not readable
        return
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems
            raise
    finally:
        os.close(descriptor)


def start_writeback(descriptor: int, offset: int, size: int) -> None:
    """Start writing part of a file to the disk, so that a later sync has less to wait for."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):
            os.posix_fadvise(descriptor, offset, size, os.POSIX_FADV_DONTNEED)


@contextmanager
def locked(descriptor: int, *, shared: bool = False) -> Iterator[bool]:
    """Lock an open file until the block ends, even if it is closed sooner.

    Yields False if another holds the lock. Windows needs none: an open file can't be deleted there.
    """
    if sys.platform == "win32":
        yield True
        return
    import fcntl

    copy, is_ours = os.dup(descriptor), True
    try:
        try:
            fcntl.flock(copy, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except OSError as error:  # some file systems have no locks
            is_ours = not isinstance(error, BlockingIOError)
        yield is_ours
    finally:
        os.close(copy)


def is_broken_pipe(error: OSError) -> bool:
    """Whether a write failed because nobody reads the pipe any more."""
    # Windows' C library says "invalid argument". A bad name would come with a Windows error code
    # or with the name.
    is_vague = error.errno == errno.EINVAL and not getattr(error, "winerror", None)
    return isinstance(error, BrokenPipeError) or (IS_WINDOWS and is_vague and not error.filename)


def use_utf8_streams() -> None:
    """Make the standard text streams UTF-8. In a pipe, Windows would use its code page."""
    if IS_WINDOWS:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors=stream.errors)


def zeroed_memory(size: int) -> memoryview:
    """`size` writable bytes, on huge pages if they are large enough and the system has them.

    In a large table that is read at random, small pages would cost a TLB miss per look-up.
    """
    if size < HUGE_PAGE or not hasattr(mmap, "MADV_HUGEPAGE"):
        return memoryview(bytearray(size))
    import ctypes  # slow to import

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


def expect_temporaries(n_bytes: int) -> None:
    """Keep glibc from unmapping this much freed memory, only to fault it in again in a loop.

    It keeps twice the largest mapped block that was freed, for blocks of up to 32 MiB.
    """
    bytes(min(n_bytes, 30 << 20))  # Zeros that are never read take no pages.
