"""The file format that every model shares: safetensors with a JSON header and a checksum.

Reading doesn't import NumPy, which takes longer than loading a model.
"""

import os
import struct
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import orjson
import safetensors

from hmmfast._support.atomic import write_atomically
from hmmfast.errors import InputError, InputTypeError, ModelFileError

FORMAT_VERSION = 2  # what is written; every earlier version is read too
MAX_FILE_BYTES = 4 << 30
BUNDLED_FOLDER = Path(__file__).parent.parent / "data"

# safetensors' names for the element types, and those of `struct` and `memoryview`.
_FORMATS = {
    **{"U8": "B", "U16": "H", "U32": "I", "U64": "Q"},
    **{"I8": "b", "I16": "h", "I32": "i", "I64": "q"},
    **{"F32": "f", "F64": "d"},
}

Value = TypeVar("Value")
Model = TypeVar("Model", bound="SavedModel")


class StoredModel:
    """The contents of a model file. Its checksum holds, but its tables still need checking."""

    def __init__(
        self, origin: str, version: int, settings: dict[str, Any], tensors: dict[str, Any]
    ) -> None:
        self.origin = origin
        self.version = version
        self.settings = settings
        self._tensors = tensors

    def damaged(self, reason: str) -> ModelFileError:
        """The error to raise for contents that make no sense."""
        return _damaged(self.origin, reason)

    def setting(self, name: str, kind: type[Value]) -> Value:
        """A setting that must be there, with this type."""
        value = self.settings.get(name)
        if not isinstance(value, kind):
            raise self.damaged(f"the setting {name!r} is missing or no {kind.__name__}")
        return value

    def strings(self, name: str) -> tuple[str, ...]:
        """A setting that must be a list of strings."""
        values = tuple(self.setting(name, list))
        if not all(isinstance(value, str) for value in values):
            raise self.damaged(f"the setting {name!r} holds something other than strings")
        return values

    def array(self, name: str, element: str, ndim: int = 1) -> memoryview:
        """A read-only array that must be there, with this `struct` element type and rank."""
        tensor = self._tensors.get(name)
        if not tensor or _FORMATS.get(tensor["dtype"]) != element or len(tensor["shape"]) != ndim:
            raise self.damaged(f"the array {name!r} is missing or of the wrong type")
        view: Any = memoryview(tensor["data"]).toreadonly()
        if ndim == 1:
            view = view.cast(element)
        elif view:
            view = view.cast(element, tensor["shape"])
        else:
            import numpy as np  # a memoryview can't be cast to an empty table

            view = np.empty(tensor["shape"], element).data
        return view  # type: ignore[no-any-return]


def pack(kind: str, settings: Mapping[str, Any], arrays: Mapping[str, Any]) -> bytes:
    """The bytes of a model file. `arrays` holds NumPy arrays, memoryviews or bytes."""
    import numpy as np
    from safetensors.numpy import save

    header = {"format": FORMAT_VERSION, "kind": kind, "settings": settings}
    arrays = {**arrays, "header": orjson.dumps(header, option=orjson.OPT_SORT_KEYS)}
    tables = {name: np.ascontiguousarray(memoryview(array)) for name, array in arrays.items()}
    checksum = _checksum(dict(safetensors.deserialize(save(tables))))
    return save({**tables, "checksum": np.frombuffer(checksum, np.uint8)})


def unpack(data: bytes, kind: str, origin: str = "<bytes>") -> StoredModel:
    """Check and open the bytes of a model file. `origin` names them in errors."""
    try:
        tensors = dict(safetensors.deserialize(data))
        intact = tensors.pop("checksum")["data"] == _checksum(tensors)
        header = orjson.loads(tensors.pop("header")["data"]) if intact else None
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise ModelFileError(f"{origin} is not an hmmfast model, or is damaged") from None
    if not intact:
        raise _damaged(origin, "its checksum is wrong")
    if not isinstance(header, dict) or not isinstance(header.get("settings"), dict):
        raise _damaged(origin, "its header has no settings")
    if header.get("format") not in range(1, FORMAT_VERSION + 1):
        raise ModelFileError(
            f"{origin} has format {header.get('format')!r}, and this release reads formats up"
            f" to {FORMAT_VERSION}; upgrade hmmfast"
        )
    if header.get("kind") != kind:
        raise ModelFileError(f"{origin} holds a {header.get('kind')!r} model, not a {kind!r} model")
    return StoredModel(origin, header["format"], header["settings"], tensors)


def locate(name_or_path: str | os.PathLike[str], kind: str) -> Path:
    """The file of a bundled model's name, or else the path. A `Path` is always a file."""
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputTypeError(f"expected a model's name or path, not {type(name_or_path).__name__}")
    bundled = {
        path.stem.removeprefix(f"{kind}-"): path for path in BUNDLED_FOLDER.glob(f"{kind}-*.hmm")
    }
    if isinstance(name_or_path, str) and name_or_path in bundled:
        return bundled[name_or_path]
    path = Path(name_or_path)
    if not path.exists():
        hint = f" (bundled: {', '.join(sorted(bundled))})" if bundled else ""
        raise FileNotFoundError(2, f"No such model{hint}", str(path))
    return path


def read(name_or_path: str | os.PathLike[str], kind: str) -> StoredModel:
    """Open a bundled model by name, or a model file."""
    path = locate(name_or_path, kind)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ModelFileError(f"{path} is over the limit of {MAX_FILE_BYTES >> 30} GiB for a model")
    return unpack(path.read_bytes(), kind, str(path))


class SavedModel(ABC):
    """Saving, loading and pickling for a model that can list its settings and arrays."""

    __slots__ = ()
    _file_kind: ClassVar[str]

    @abstractmethod
    def _to_stored(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        """The settings (JSON) and arrays that define this model."""

    @classmethod
    @abstractmethod
    def _from_stored(cls: type[Model], stored: StoredModel) -> Model:
        """Rebuild a model, raising `InputError` for any table that kernels can't trust."""

    @classmethod
    def load(cls: type[Model], name_or_path: str | os.PathLike[str]) -> Model:
        """Load a bundled model by name, or a file written by `save`."""
        return cls._restore(read(name_or_path, cls._file_kind))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this model to a file, whole or not at all."""
        data = self.to_bytes()
        with write_atomically(path) as file:
            file.write(data)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return pack(self._file_kind, *self._to_stored())

    @classmethod
    def from_bytes(cls: type[Model], data: bytes) -> Model:
        """The model that `to_bytes` came from."""
        return cls._restore(unpack(data, cls._file_kind))

    @classmethod
    def _restore(cls: type[Model], stored: StoredModel) -> Model:
        try:
            return cls._from_stored(stored)
        except ModelFileError:
            raise
        except (InputError, InputTypeError) as error:
            raise stored.damaged(str(error)) from None

    def __reduce__(self: Model) -> tuple[Callable[[bytes], Model], tuple[bytes]]:
        return type(self).from_bytes, (self.to_bytes(),)


def _checksum(tensors: dict[str, Any]) -> bytes:
    crc = 0
    for name, tensor in sorted(tensors.items()):
        crc = zlib.crc32(orjson.dumps([name, tensor["dtype"], tensor["shape"]]), crc)
        crc = zlib.crc32(tensor["data"], crc)
    return struct.pack("<I", crc)


def _damaged(origin: str, reason: str) -> ModelFileError:
    return ModelFileError(f"{origin} is damaged: {reason}")
