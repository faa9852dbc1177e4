"""The text passes are compiled for each instruction set, as `_name_avx2.pyx` and so on."""

from importlib import import_module
from typing import Any

from hmmfast._kernels.builds import build_info


def load_text_build(module: str) -> Any:
    """The build of `module` that goes with the kernels in use."""
    return import_module(f"{module}_{build_info().kernel}")
