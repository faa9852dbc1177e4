"""Files that appear whole or not at all."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL_SUFFIX = ".hmmfast-partial"


@contextmanager
def write_atomically(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write to a hidden file beside `path`, which replaces it if the block ends without error.

    A symbolic link is followed, and an existing file keeps its permissions.
    """
    path = Path(path)
    mode = path.stat().st_mode if path.exists() else None
    if mode is not None and not stat.S_ISREG(mode):
        # A pipe or a device such as /dev/null must not be replaced.
        with path.open("wb") as file:
            yield file
        return

    target = path.resolve()
    partial = target.with_name(f"{_partial_stem(target)}-{os.urandom(6).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("xb") as file:
            if mode is not None:
                partial.chmod(stat.S_IMODE(mode))
            yield file
        partial.replace(target)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)
        raise
    finally:
        if partial.exists():
            partial.unlink()


def remove_partials(paths: Iterable[str | os.PathLike[str]]) -> None:
    """Delete what killed processes left while writing to any of `paths`."""
    stems_by_folder: dict[Path, set[str]] = {}
    for path in paths:
        target = Path(path).resolve()
        stems_by_folder.setdefault(target.parent, set()).add(_partial_stem(target))
    for folder, stems in stems_by_folder.items():
        for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
            if partial.name.removesuffix(PARTIAL_SUFFIX).rpartition("-")[0] in stems:
                partial.unlink(missing_ok=True)


def _partial_stem(target: Path) -> str:
    # 50 characters leave room for the rest within any file system's limit on names.
    return f".{target.name[:50]}.{zlib.crc32(os.fsencode(target.name)):08x}"
