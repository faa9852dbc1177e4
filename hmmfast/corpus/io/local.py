"""Files and folders on this machine, and its standard streams."""

# With many small files, pathlib would take longer than the system does.
# ruff: noqa: PTH103, PTH110, PTH112, PTH113, PTH114, PTH116, PTH123, PTH207

import glob
import io
import os
import stat
import sys
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, BinaryIO, NoReturn, TypeVar, cast

from hmmfast._native.system import (
    change_time_ns,
    is_broken_pipe,
    start_writeback,
    sync_folder,
    with_slashes,
)
from hmmfast._support.atomic import Unbuffered, remove_partials, write_atomically
from hmmfast._support.threads import raise_if_stopped, run_in_order
from hmmfast.errors import InputError

Result = TypeVar("Result")

SECONDS_BETWEEN_SYNCS = 0.01

# Each file's size, or None where that is unknown. A name that ends in "/" is a folder.
Listing = dict[str, int | None]


class LocalPath:
    """What the pipeline does to a file or folder. Subclasses do the same elsewhere."""

    def __init__(self, location: str) -> None:
        self.location = location

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Lasts for a whole run over the files here, which may then share what is slow to open."""
        yield

    def is_folder(self) -> bool:
        return os.path.isdir(self.location)

    def exists(self) -> bool:
        return os.path.exists(self.location)

    def may_block(self) -> bool:
        """Whether writing can wait for good, as on a pipe or a network."""
        return self.exists() and self.size() is None

    def size(self) -> int | None:
        status = os.stat(self.location)
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    def files_under(self) -> Listing:
        """The files at any depth, but for hidden ones. A folder linked twice counts once."""
        sizes, seen = {}, set()
        for parent, folders, names in os.walk(self.location, onerror=_raise, followlinks=True):
            if (real := os.path.realpath(parent)) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            prefix = with_slashes(parent).rstrip("/")
            paths = (f"{prefix}/{name}" for name in names if not name.startswith("."))
            sizes.update({path: LocalPath(path).size() for path in paths})
        return sizes

    def matches(self) -> Listing:
        """The files and folders that the location matches as a glob."""
        found = glob.iglob(self.location, recursive=True)
        return {
            path.location.rstrip("/") + "/" * path.is_folder(): path.size()
            for path in map(LocalPath, map(with_slashes, found))
        }

    def identity(self, *, is_output: bool = False) -> object:
        """Equal for two names of one file. None where writing can destroy nothing."""
        try:
            return _regular_file_identity(os.stat(self.location))
        except FileNotFoundError:
            return os.path.normcase(os.path.realpath(self.location))

    def version(self) -> str | None:
        """Changes whenever the file does. None if there is no telling."""
        status = os.stat(self.location)
        if not stat.S_ISREG(status.st_mode):
            return None
        return f"{status.st_size} {status.st_mtime_ns} {change_time_ns(self.location)}"

    def output_version(self) -> tuple[str | None, int]:
        """What tells this output from another, yet is the same in every run; and its time.

        The time goes on the receipt file, not in it. Other storages may give 0.
        """
        status = os.stat(self.location)
        return str(status.st_size), status.st_mtime_ns

    def set_time(self, time_ns: int) -> None:
        with suppress(OSError):  # some network file systems keep their own times
            os.utime(self.location, ns=(time_ns, time_ns))

    def sync(self, locations: Collection[str]) -> None:
        """Make these files, which are in the same storage, survive a power cut."""
        files = [location for location in locations if os.path.isfile(location)]
        # Once all are on their way to the disk, waiting for each is little more than for one.
        for step in (partial(start_writeback, offset=0, size=0), os.fsync):
            for location in files:
                with _naming(location), open(location, "r+b", buffering=0) as file:
                    step(file.fileno())
        real_files = (os.path.realpath(file) if os.path.islink(file) else file for file in files)
        for folder in set(map(os.path.dirname, real_files)):
            sync_folder(folder)

    def syncing_meanwhile(self, file: BinaryIO, write: Callable[[], Result]) -> Result:
        """Call `write`, while another thread syncs what it has written to `file` so far."""
        results, is_written = [], threading.Event()

        def write_all() -> None:
            try:
                results.append(write())
            finally:
                is_written.set()

        def keep_syncing() -> None:
            while not is_written.wait(SECONDS_BETWEEN_SYNCS):
                raise_if_stopped()
                os.fsync(file.fileno())

        steps = [write_all] if self.may_block() else [write_all, keep_syncing]
        run_in_order(lambda step: step(), steps, None, threads=2)
        return results[0]

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        with open(self.location, "rb") as file, _unchanging(file, self.location):
            yield file

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        """A file that appears whole or not at all."""
        with _naming(self.location), write_atomically(self.location) as file:
            yield file

    def make_folder(self) -> None:
        os.makedirs(self.location, exist_ok=True)

    def tidy(self, locations: Iterable[str]) -> None:
        """Remove what a killed run left of these files, which are in the same storage."""
        remove_partials(locations)


class StandardStream(LocalPath):
    """Standard input when read, and standard output when written.

    The file objects are our own: Python aborts at exit if a blocked thread has locked one of its.
    """

    def is_folder(self) -> bool:
        return False

    def exists(self) -> bool:
        return True

    def size(self) -> int | None:
        return None

    def identity(self, *, is_output: bool = False) -> object:
        try:
            stream = sys.stdout if is_output else sys.stdin
            return _regular_file_identity(os.fstat(stream.fileno()))
        except (AttributeError, io.UnsupportedOperation):  # closed, or replaced by the program
            return None

    @contextmanager
    def open(self) -> Iterator[io.BufferedReader]:
        if sys.stdin is not sys.__stdin__:
            replacement = io.BufferedReader(cast(Any, sys.stdin.buffer))
            yield replacement
            replacement.detach()
            return
        with open(0, "rb", closefd=False) as file, _unchanging(file, "standard input"):
            yield file

    @contextmanager
    def create(self) -> Iterator[BinaryIO]:
        if not hasattr(sys.stdout, "buffer"):  # as in a notebook
            raise InputError("standard output is closed or takes no bytes; name an output file")
        sys.stdout.flush()
        with _naming("standard output"):
            if sys.stdout is not sys.__stdout__:
                yield sys.stdout.buffer
                sys.stdout.flush()
                return
            with open(1, "wb", buffering=0, closefd=False) as file:
                yield cast(BinaryIO, Unbuffered(file))

    def tidy(self, locations: Iterable[str]) -> None:
        pass


@contextmanager
def _unchanging(file: io.BufferedReader, name: str) -> Iterator[None]:
    """Raise if the file was cut short or rewritten during the block. It may grow, as a log does."""
    before = os.fstat(file.fileno())
    if not stat.S_ISREG(before.st_mode):
        yield
        return

    def read_old_ending() -> bytes:
        position, start = file.raw.tell(), max(before.st_size - 1024, 0)
        file.raw.seek(start, os.SEEK_SET)
        ending = os.read(file.fileno(), before.st_size - start)
        file.raw.seek(position, os.SEEK_SET)
        return ending

    ending = read_old_ending()
    yield
    if file.closed:  # by a library that has read it all
        return
    after = os.fstat(file.fileno())
    if (after.st_size, after.st_mtime_ns) == (before.st_size, before.st_mtime_ns):
        return
    if after.st_size <= before.st_size or read_old_ending() != ending:
        change = "shrank" if after.st_size < before.st_size else "changed"
        raise InputError(f"{name}: the file {change} while it was read; run again once it is whole")


def _raise(error: OSError) -> NoReturn:
    raise error


def _regular_file_identity(status: os.stat_result) -> object:
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


@contextmanager
def _naming(name: str) -> Iterator[None]:
    """A failed write doesn't say which file it was."""
    try:
        yield
    except OSError as error:
        if error.strerror and not error.filename and not is_broken_pipe(error):
            error.filename = name
        raise
