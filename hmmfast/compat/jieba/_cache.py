"""Compiled tables in the user's cache folder, under a hash of the files they came from."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from platformdirs import user_cache_path

from hmmfast._support import model_file
from hmmfast._support.atomic import write_atomically
from hmmfast.errors import ModelFileError

LAYOUT = 2
"""Raised whenever the same sources would compile to other tables."""
MAX_CACHE_BYTES = 256 << 20

SettingsAndArrays = tuple[Mapping[str, Any], Mapping[str, Any]]
"""The settings and the arrays of a model file."""
Compiled = TypeVar("Compiled")

_FOLDER_ERRORS = OSError, RuntimeError  # the latter for a user without a home folder
_in_use: "WeakValueDictionary[str, Any]" = WeakValueDictionary()
_in_use_lock = Lock()


def load_compiled(
    kind: str,
    sources: Sequence[bytes],
    compile_tables: Callable[..., SettingsAndArrays],
    check: Callable[[model_file.StoredModel], Compiled],
    folder: str | None = None,
) -> Compiled:
    """What `check` makes of `compile_tables(*sources)`. A cache that fails only costs time."""
    digests = b"".join(hashlib.sha256(source).digest() for source in sources)
    # The name is stored as the file's kind too, so another file under this name is refused.
    name = f"jieba-{kind}-{LAYOUT}-{hashlib.sha256(digests).hexdigest()[:32]}"
    with _in_use_lock:
        compiled: Compiled | None = _in_use.get(name)
    if compiled is None:
        try:
            compiled = check(model_file.read(_path(folder, name), name))
        except (*_FOLDER_ERRORS, ModelFileError):
            data = model_file.pack(name, *compile_tables(*sources))
            compiled = check(model_file.unpack(data, name))
            with suppress(*_FOLDER_ERRORS):
                _store(_path(folder, name), data)
        with _in_use_lock:
            _in_use[name] = compiled
    return compiled


def _path(folder: str | None, name: str) -> Path:
    return Path(folder or user_cache_path("hmmfast"), f"{name}.hmm")


def _store(path: Path, data: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(data)
    # Every version of a custom dictionary leaves a file, so the oldest have to go.
    others = {other: other.stat() for other in path.parent.glob("jieba-*.hmm") if other != path}
    size = len(data)
    for other in sorted(others, key=lambda other: others[other].st_mtime, reverse=True):
        size += others[other].st_size
        if size > MAX_CACHE_BYTES:
            other.unlink()
