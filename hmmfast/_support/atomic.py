"""Files that appear whole or not at all."""

# With many small files, pathlib would take longer than the system does.
# ruff: noqa: PTH101, PTH105, PTH108, PTH109, PTH110, PTH114, PTH115, PTH116, PTH117, PTH118
# ruff: noqa: PTH123, PTH202, PTH208

import errno
import io
import os
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, BinaryIO, cast

from hmmfast._native.system import locked

PARTIAL_SUFFIX = ".hmmfast-partial"
ACCESS_LIST = "system.posix_acl_access"
NO_WILDCARDS = str.maketrans("*?[", "___")  # fsspec would take them for a glob
MAX_LINKS = 40


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write to a hidden file beside `path`, which replaces it if the block ends without error.

    A symbolic link is followed. An existing file must be writable, and keeps its owner, group and
    permissions. A pipe, a device or an open descriptor such as /dev/stdout is written directly.
    """
    target, descriptor = _follow_links(os.fspath(path))
    old = _status(path) if descriptor is None else None
    if descriptor is not None or (old and not stat.S_ISREG(old.st_mode)):
        with io.FileIO(os.fspath(path) if descriptor is None else os.dup(descriptor), "wb") as raw:
            yield cast(BinaryIO, Unbuffered(raw))
        return

    if old:  # Renaming would ask nobody's leave, and on Windows would fail only at the end.
        os.close(os.open(path, os.O_WRONLY))
    try:
        with _partial_file(target, 0o600 if old else 0o666) as (partial, file):
            can_replace = not old or _take_on_permissions(partial, target, old)
            yield file
            file.close()
            if not (can_replace and _replace(partial, target)):
                _copy_in_place(partial, target)
    except OSError as error:
        if str(error.filename).endswith(PARTIAL_SUFFIX):
            error.filename = os.fspath(path)
        raise


def remove_partials(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Delete what killed processes left while writing to any of `paths`. Live ones hold a lock."""
    stems_by_folder: dict[str, set[str]] = {}
    for path in paths:
        folder, name = os.path.split(_follow_links(os.fspath(path))[0])
        stems_by_folder.setdefault(folder, set()).add(_partial_stem(name))
    for folder, stems in stems_by_folder.items():
        names = []
        with suppress(OSError):  # which writing there will report, if it matters
            names = os.listdir(folder)
        for name in names:
            if name.endswith(PARTIAL_SUFFIX) and name.rsplit("-", 2)[0] in stems:
                _remove_if_abandoned(os.path.join(folder, name))


def partial_name(name: str) -> str:
    """A new hidden name for a file that is to be called `name` once it is whole."""
    return f"{_partial_stem(name)}-{os.urandom(6).hex()}{PARTIAL_SUFFIX}"


class Unbuffered(io.RawIOBase):
    """Hands each write on at once and in full. It has no lock that a blocked thread could hold."""

    def __init__(self, raw: io.RawIOBase) -> None:
        self._raw = raw

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        left = whole = memoryview(data).cast("B")
        while left:
            if (n_written := self._raw.write(left)) is None:  # a full pipe that doesn't block
                time.sleep(0.001)
            left = left[n_written:]
        return len(whole)

    def writelines(self, lines: Iterable[Any]) -> None:
        self.write(b"".join(lines))


def _partial_stem(name: str) -> str:
    # 50 characters leave room for the rest within any file system's limit on names.
    return f".{name[:50].translate(NO_WILDCARDS)}.{zlib.crc32(os.fsencode(name)):08x}"


def _status(path: str | os.PathLike[str]) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        return None


def _follow_links(path: str) -> tuple[str, int | None]:
    """The file that `path` leads to, and the descriptor if there is one on the way.

    /dev/stdout leads to /dev/fd/1. Opening such a name anew would empty a redirected file.
    """
    path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    for _ in range(MAX_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return path, int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return path, None


@contextmanager
def _partial_file(target: str, mode: int) -> Iterator[tuple[str, BinaryIO]]:
    """A new file beside `target`, locked until the block ends and then deleted if still there."""
    folder, name = os.path.split(target)
    while True:
        partial = os.path.join(folder, partial_name(name))
        try:
            with (
                open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
                locked(file.fileno()) as is_ours,
            ):
                # Before it was locked, another run may have taken it for abandoned.
                if is_ours and os.path.exists(partial):
                    yield partial, file
                    return
        finally:
            with suppress(OSError):
                os.unlink(partial)


def _remove_if_abandoned(partial: str) -> None:
    with suppress(FileNotFoundError, PermissionError), ExitStack() as lock:
        with open(partial, "rb") as file:
            is_abandoned = lock.enter_context(locked(file.fileno(), shared=True))
        if is_abandoned:
            os.unlink(partial)


def _take_on_permissions(partial: str, target: str, old: os.stat_result) -> bool:
    """Give `partial` the owner, group, mode and access list of `target`, if this user may."""
    new = os.stat(partial)
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(partial, old.st_uid, old.st_gid)
    except OSError:
        return False
    with suppress(PermissionError):  # a file system without modes
        os.chmod(partial, stat.S_IMODE(old.st_mode))
    with suppress(AttributeError, OSError):  # a system without extended attributes
        if ACCESS_LIST in os.listxattr(target):
            os.setxattr(partial, ACCESS_LIST, os.getxattr(target, ACCESS_LIST))
    return True


def _replace(partial: str, target: str) -> bool:
    try:
        os.replace(partial, target)
    except OSError as error:
        if error.errno != errno.EBUSY:  # a file that is mounted into a container
            raise
        return False
    return True


def _copy_in_place(partial: str, target: str) -> None:
    """The end goes first, so that a full disk stops the copy before any old byte has changed."""
    old_size, new_size = os.path.getsize(target), os.path.getsize(partial)
    with open(partial, "rb") as source, open(target, "r+b", buffering=0) as raw:

        def copy(start: int, stop: int) -> None:
            source.seek(raw.seek(start))
            while (left := stop - source.tell()) > 0:
                Unbuffered(raw).write(source.read(min(left, 1 << 20)))

        try:
            copy(old_size, new_size)
        except BaseException:
            raw.truncate(old_size)
            raise
        copy(0, min(old_size, new_size))
        raw.truncate(new_size)
