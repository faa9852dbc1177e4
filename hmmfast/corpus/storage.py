"""Where files live: on this machine, or wherever an fsspec URL points."""

import glob
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NoReturn, TextIO, cast

from hmmfast._support.atomic import remove_partials, write_atomically

STANDARD_STREAM = "-"
URL = re.compile(r"[\w+.:-]+://")

PathLike = str | os.PathLike[str]


def as_location(path: PathLike) -> str:
    """A local path, a URL, or "-" for standard input or output."""
    return os.fspath(path).removeprefix("file://")


def absolute(location: str) -> str:
    """The same place from any working directory."""
    if location == STANDARD_STREAM or URL.match(location):
        return location
    return str(Path(location).absolute())


def storage_of(location: str) -> "Storage":
    if location == STANDARD_STREAM:
        return StandardStreams()
    if not URL.match(location):
        return Storage()
    from hmmfast.corpus.remote import RemoteStorage  # needs fsspec

    return RemoteStorage(location)


class Storage:
    """The local file system. Subclasses give the same operations elsewhere."""

    def is_folder(self, path: str) -> bool:
        return Path(path).is_dir()

    def exists(self, path: str) -> bool:
        return Path(path).exists()

    def size(self, path: str) -> int | None:
        """None for a pipe."""
        status = Path(path).stat()
        return status.st_size if stat.S_ISREG(status.st_mode) else None

    def files_under(self, folder: str) -> dict[str, int | None]:
        """Each file's size, at any depth."""
        sizes, seen = {}, set()
        for parent, folders, names in os.walk(folder, onerror=_raise, followlinks=True):
            if (real := Path(parent).resolve()) in seen:
                folders.clear()
                continue
            seen.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            paths = (f"{parent.rstrip('/')}/{name}" for name in names if not name.startswith("."))
            sizes.update({path: self.size(path) for path in paths})
        return sizes

    def files_matching(self, pattern: str) -> dict[str, int | None]:
        paths = glob.iglob(pattern, recursive=True)  # noqa: PTH207
        return {path: self.size(path) for path in paths if not self.is_folder(path)}

    def identity(self, path: str, *, is_output: bool = False) -> object:
        """Equal for two names of one file. None where writing can destroy nothing."""
        try:
            return _regular_file_identity(Path(path).stat())
        except FileNotFoundError:
            return os.path.realpath(path)

    def stamp(self, path: str) -> str:
        """Changes whenever the file does."""
        status = Path(path).stat()
        return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"

    def output_stamp(self, path: str, receipt: str | None = None) -> str:
        """Changes if the file is written again after `receipt`, yet is the same in every run."""
        status = Path(path).stat()
        is_newer = receipt is not None and status.st_mtime_ns > Path(receipt).stat().st_mtime_ns
        return f"{status.st_size} {is_newer}"

    @contextmanager
    def open(self, path: str) -> Iterator[io.BufferedReader]:
        with Path(path).open("rb") as file:
            yield file

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        """A file that appears whole or not at all."""
        with _naming(path), write_atomically(path) as file:
            yield file

    def make_folder(self, path: str) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)

    def tidy(self, paths: Iterable[str]) -> None:
        """Remove what a killed run left of these files."""
        remove_partials(paths)


class StandardStreams(Storage):
    def is_folder(self, path: str) -> bool:
        return False

    def exists(self, path: str) -> bool:
        return True

    def size(self, path: str) -> int | None:
        return None

    def identity(self, path: str, *, is_output: bool = False) -> object:
        try:
            stream = sys.stdout if is_output else sys.stdin
            return _regular_file_identity(os.fstat(stream.fileno()))
        except io.UnsupportedOperation:  # the program has replaced the stream
            return None

    @contextmanager
    def open(self, path: str) -> Iterator[io.BufferedReader]:
        yield io.BufferedReader(cast(io.RawIOBase, _unshared(sys.stdin, "rb", buffering=0)))

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        sys.stdout.flush()
        file = _unshared(sys.stdout, "wb")
        with _naming("standard output"):
            yield file
            file.flush()

    def tidy(self, paths: Iterable[str]) -> None:
        pass


def _raise(error: OSError) -> NoReturn:
    raise error


def _regular_file_identity(status: os.stat_result) -> object:
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _unshared(stream: TextIO, mode: str, buffering: int = -1) -> BinaryIO:
    """A file object of our own: Python aborts at exit if a blocked thread has locked its one."""
    if stream not in (sys.__stdin__, sys.__stdout__):
        return stream.buffer
    return cast(BinaryIO, open(stream.fileno(), mode, buffering, closefd=False))


@contextmanager
def _naming(path: str) -> Iterator[None]:
    """A failed write doesn't say which file it was."""
    try:
        yield
    except OSError as error:
        if error.strerror and not error.filename:
            error.filename = path
        raise
