"""Files that appear whole or not at all."""

import errno
import io
import os
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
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
    path = Path(path)
    descriptor = _named_descriptor(path)
    if descriptor is not None or (path.exists() and not path.is_file()):
        with io.FileIO(str(path) if descriptor is None else os.dup(descriptor), "wb") as stream:
            yield cast(BinaryIO, Unbuffered(stream))
        return

    target = path.resolve()
    is_replacing = target.exists()
    if is_replacing and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    try:
        with _partial_file(target, 0o600 if is_replacing else 0o666) as (partial, file):
            can_replace = not is_replacing or _take_on_permissions(partial, target)
            yield file
            file.close()
            if not (can_replace and _replace(partial, target)):
                _copy_in_place(partial, target)
    except OSError as error:
        if str(error.filename).endswith(PARTIAL_SUFFIX):
            error.filename = str(path)
        raise


def remove_partials(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Delete what killed processes left while writing to any of `paths`. Live ones hold a lock."""
    stems_by_folder: dict[Path, set[str]] = {}
    for path in paths:
        target = Path(path).resolve()
        stems_by_folder.setdefault(target.parent, set()).add(_partial_stem(target.name))
    for folder, stems in stems_by_folder.items():
        for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
            if partial.name.removesuffix(PARTIAL_SUFFIX).rpartition("-")[0] not in stems:
                continue
            with suppress(FileNotFoundError, PermissionError), ExitStack() as lock:
                with partial.open("rb") as file:
                    is_abandoned = lock.enter_context(locked(file.fileno(), shared=True))
                if is_abandoned:
                    partial.unlink()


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


@contextmanager
def _partial_file(target: Path, mode: int) -> Iterator[tuple[Path, BinaryIO]]:
    """A new file beside `target`, locked until the block ends and then deleted if still there."""
    while True:
        partial = target.with_name(partial_name(target.name))
        try:
            with (
                open(partial, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file,
                locked(file.fileno()) as is_ours,
            ):
                # Before it was locked, another run may have taken it for abandoned.
                if is_ours and partial.exists():
                    yield partial, file
                    return
        finally:
            if partial.exists():
                partial.unlink(missing_ok=True)


def _take_on_permissions(partial: Path, target: Path) -> bool:
    """Give `partial` the owner, group, mode and access lists of `target`, if this user may."""
    old, new = target.stat(), partial.stat()
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(partial, old.st_uid, old.st_gid)
    except OSError:
        return False
    with suppress(PermissionError):  # a file system without modes
        partial.chmod(stat.S_IMODE(old.st_mode))
    with suppress(AttributeError, OSError):  # a system without extended attributes
        if ACCESS_LIST in os.listxattr(target):
            os.setxattr(partial, ACCESS_LIST, os.getxattr(target, ACCESS_LIST))
    return True


def _replace(partial: Path, target: Path) -> bool:
    try:
        partial.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:  # a file that is mounted into a container
            raise
        return False
    return True


def _copy_in_place(partial: Path, target: Path) -> None:
    """The end goes first, so that a full disk stops the copy before any old byte has changed."""
    old_size, new_size = target.stat().st_size, partial.stat().st_size
    with partial.open("rb") as source, target.open("r+b", buffering=0) as raw:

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


def _named_descriptor(path: Path) -> int | None:
    """1 for /dev/stdout, and so on. Opening such a name anew would empty a redirected file."""
    for _ in range(MAX_LINKS):
        if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
            return int(path.name)
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None
