"""Where files live: on this machine, or wherever an fsspec URL points."""

import errno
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
from hmmfast._support.extras import require
from hmmfast.errors import HmmfastError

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
    return RemoteStorage(location) if URL.match(location) else Storage()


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


class RemoteStorage(Storage):
    def __init__(self, url: str) -> None:
        self._url_to_fs = require("fsspec.core", "cloud").url_to_fs
        with _as_os_error(url):
            self.system = self._url_to_fs(url, use_listings_cache=False)[0]

    def _inner(self, url: str) -> str:
        return str(self._url_to_fs(url, use_listings_cache=False)[1])

    def is_folder(self, path: str) -> bool:
        with _as_os_error(path):
            return bool(self.system.isdir(self._inner(path)))

    def exists(self, path: str) -> bool:
        with _as_os_error(path):
            return bool(self.system.exists(self._inner(path)))

    def size(self, path: str) -> int | None:
        with _as_os_error(path):
            return cast("int | None", self.system.size(self._inner(path)))

    def files_under(self, folder: str) -> dict[str, int | None]:
        with _as_os_error(folder):
            return self._sizes(folder, self.system.find(self._inner(folder), detail=True))

    def files_matching(self, pattern: str) -> dict[str, int | None]:
        with _as_os_error(pattern):
            return self._sizes(pattern, self.system.glob(self._inner(pattern), detail=True))

    def _sizes(self, url: str, listing: dict[str, dict[str, object]]) -> dict[str, int | None]:
        # Spelled as the user spelled `url`, with any host name that fsspec leaves out.
        prefix = url.rstrip("/").removesuffix(self._inner(url).strip("/"))
        return {
            name if URL.match(name) else prefix + name.lstrip("/"): cast("int | None", info["size"])
            for name, info in listing.items()
            if info["type"] == "file" and not name.endswith("/")
        }

    def identity(self, path: str, *, is_output: bool = False) -> object:
        return self.system.unstrip_protocol(self._inner(path))

    def stamp(self, path: str) -> str:
        with _as_os_error(path):
            return str(self.system.ukey(self._inner(path)))

    def output_stamp(self, path: str, receipt: str | None = None) -> str:
        return self.stamp(path)

    @contextmanager
    def open(self, path: str) -> Iterator[io.BufferedReader]:
        with _as_os_error(path):
            file = self.system.open(self._inner(path), "rb")
        with io.BufferedReader(file) as buffered:
            yield buffered

    @contextmanager
    def create(self, path: str) -> Iterator[BinaryIO]:
        with _as_os_error(path):
            file = self.system.open(self._inner(path), "wb", autocommit=False)
            try:
                with file:
                    yield file
            except BaseException:
                file.discard()
                raise
            file.commit()

    def make_folder(self, path: str) -> None:
        # Object stores have no folders, and asking for one would create a mistyped bucket.
        if not self.system.async_impl:
            with _as_os_error(path):
                self.system.makedirs(self._inner(path), exist_ok=True)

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


@contextmanager
def _as_os_error(url: str) -> Iterator[None]:
    """Each back end has errors of its own."""
    try:
        yield
    except Exception as error:
        if isinstance(error, HmmfastError) or getattr(error, "filename", None):
            raise
        if isinstance(error, FileNotFoundError):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), url) from error
        raise OSError(errno.EIO, " ".join(str(error).split()), url) from error
