"""The text passes are compiled twice: `_name_baseline.pyx`, and `_name_avx2.pyx` for wider CPUs."""

from importlib import import_module
from typing import Any

from hmmfast._kernels.builds import build_info


def load_text_build(module: str) -> Any:
    """The build of `module` that goes with the kernels in use. AVX-512 machines run AVX2's."""
    return import_module(f"{module}_{'baseline' if build_info().kernel == 'baseline' else 'avx2'}")
