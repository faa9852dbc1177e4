"""The machine under a race: its threads, its memory and its description."""

import ctypes
import os
import platform
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import metadata
from pathlib import Path

LIBRARIES = (
    "HMMFAST",
    "OMP_NUM",
    "OPENBLAS_NUM",
    "MKL_NUM",
    "NUMBA_NUM",
    "RAYON_NUM",
    "POLARS_MAX",
)
ONE_THREAD = {
    **{f"{library}_THREADS": "1" for library in LIBRARIES},
    "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1",
    "JAX_ENABLE_X64": "1",
    "JAX_PLATFORMS": "cpu",
}
PACKAGES = """numpy jieba rjieba spacy-pkuseg python-crfsuite nltk hmmlearn dynamax jax librosa
numba torch pytorch-crf pyarrow"""
IS_LINUX = platform.system() == "Linux"


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if IS_LINUX else os.cpu_count() or 1


@contextmanager
def on_cores(count: int) -> Iterator[None]:
    """Hold this process and its children to `count` cores, since not every peer obeys a setting."""
    if not IS_LINUX:
        yield
        return

    def allow(cores: list[int]) -> None:
        for thread in Path("/proc/self/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)

    allowed = sorted(os.sched_getaffinity(0))
    allow(allowed[-count:])
    try:
        yield
    finally:
        allow(allowed)


def watch_memory() -> Callable[[], int | None]:
    """Return a function that says by how many bytes resident memory has peaked since now."""

    def peak() -> int:
        return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])

    try:
        ctypes.CDLL(None).malloc_trim(0)  # Or pages freed earlier would hide new use.
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    except (AttributeError, OSError):
        return lambda: None
    before = peak()
    return lambda: max(0, peak() - before)


def hardware() -> str:
    """Enough to tell two machines apart: a cloud's CPUs of several generations share a name."""
    import cpuinfo

    import hmmfast

    cpu = cpuinfo.get_cpu_info()
    name = cpu.get("brand_raw", platform.machine())
    return (
        f"{name} (family {cpu.get('family', 0)}, model {cpu.get('model', 0)}), "
        f"{core_count()} cores, {platform.system()}, the {hmmfast.build_info().kernel} build"
    )


def versions() -> list[str]:
    import hmmfast

    found = [f"hmmfast {hmmfast.__version__}", f"Python {platform.python_version()}"]
    for package in PACKAGES.split():
        with suppress(metadata.PackageNotFoundError):
            found.append(f"{package} {metadata.version(package)}")
    return found
