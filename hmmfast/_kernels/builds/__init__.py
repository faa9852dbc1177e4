"""One tiny module per family of kernels and instruction set, and the choice among them.

`dense_avx2.pyx` is the family `dense` in the build `avx2`. Every family comes in every build.
The text passes are families too, and lie beside their sources.
"""

import os
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import NamedTuple

from hmmfast._native.cpu import runnable_builds
from hmmfast.errors import InputError

_LANES = {"baseline": 2, "avx2": 4, "avx512": 8}


class BuildInfo(NamedTuple):
    """The build of the kernels that is in use."""

    kernel: str
    lanes: int
    """How many float64 values one vector holds."""
    available: tuple[str, ...]
    """The builds that are installed and that this CPU can run, narrowest first."""


def build_info() -> BuildInfo:
    """The build in use: the widest available, unless HMMFAST_KERNEL named another at import."""
    return _IN_USE


def load_build(family: str, build: str | None = None, package: str = __name__) -> ModuleType:
    """A family's module in `package`, in the build in use or in another of the available ones."""
    return import_module(f"{package}.{family}_{build or _IN_USE.kernel}")


def _choose() -> BuildInfo:
    available = tuple(name for name in runnable_builds() if find_spec(f"{__name__}.dense_{name}"))
    name = os.environ.get("HMMFAST_KERNEL", "").strip().lower() or available[-1]
    if name not in available:
        raise InputError(
            f"HMMFAST_KERNEL is {name!r}, but this machine can run only {', '.join(available)}"
        )
    return BuildInfo(name, _LANES[name], available)


_IN_USE = _choose()
