"""Files that appear whole or not at all."""

import os
import stat
from collections.abc import Iterator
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
    # 50 characters leave room for the suffix within any file system's limit on names.
    partial = target.with_name(f".{target.name[:50]}.{os.urandom(6).hex()}{PARTIAL_SUFFIX}")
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
