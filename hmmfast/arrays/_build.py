"""Choosing the build of the kernels that suits this CPU."""

import os
from importlib import import_module
from importlib.util import find_spec
from typing import NamedTuple

from hmmfast._native.cpu import runnable_builds
from hmmfast.errors import InputError

_LANES = {"baseline": 2, "avx2": 4, "avx512": 8}


class BuildInfo(NamedTuple):
    """The build of the array kernels that is in use."""

    kernel: str
    lanes: int
    """How many float64 values one vector holds."""
    available: tuple[str, ...]
    """The builds that are installed and that this CPU can run, narrowest first."""


def build_info() -> BuildInfo:
    """The build in use: the widest available, unless HMMFAST_KERNEL named another at import."""
    return _IN_USE


def load_kernels(name: str) -> object:
    """A capsule holding the build's table of kernels."""
    return import_module(_module_name(name)).kernels


def default_kernels() -> tuple[object, object]:
    """The build in use, and the one for tiny models: half-empty AVX-512 vectors lose to AVX2."""
    name = _IN_USE.kernel
    return load_kernels(name), load_kernels("avx2" if name == "avx512" else name)


def _module_name(build: str) -> str:
    return f"hmmfast._kernels.builds.dense_{build}"


def _choose() -> BuildInfo:
    available = tuple(name for name in runnable_builds() if find_spec(_module_name(name)))
    name = os.environ.get("HMMFAST_KERNEL", "").strip().lower() or available[-1]
    if name not in available:
        raise InputError(
            f"HMMFAST_KERNEL is {name!r}, but this machine can run only {', '.join(available)}"
        )
    return BuildInfo(name, _LANES[name], available)


_IN_USE = _choose()
