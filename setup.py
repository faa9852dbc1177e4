"""Compile every `.pyx` file in the package. Everything else is in `pyproject.toml`.

`HMMFAST_CHECKED=1` turns on bounds checks, AddressSanitizer and UBSan.
"""

import os
import shutil
import sys
import sysconfig
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup

CHECKED = os.environ.get("HMMFAST_CHECKED") == "1"
# cythonize doesn't notice a changed directive, and the C that it makes fits only the NumPy whose
# declarations it read, so each kind of build has its own folder.
BUILD = Path("build", f"{'checked' if CHECKED else 'release'}-numpy-{numpy.__version__}")

# Contraction into fused multiply-adds would make sums differ between instruction sets.
FLAGS = ["-ffp-contract=off", "-fno-math-errno", *(["-O1", "-g1"] if CHECKED else ["-O3", "-g0"])]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"] if CHECKED else []
AVX2_FLAGS = ["-mavx2", "-mfma", "-mbmi", "-mbmi2"]
# A module whose name ends like this is built for that instruction set, on x86-64 only.
WIDE_FLAGS = {
    "avx2": AVX2_FLAGS,
    "avx512": [*AVX2_FLAGS, "-mavx512f", "-mavx512dq", "-mavx512vl", "-mavx512bw"],
}
PLATFORM = sysconfig.get_platform()  # the target's, in a cross build
IS_X86_64 = PLATFORM.endswith(("x86_64", "amd64"))
IS_WINDOWS = PLATFORM.startswith("win")
PLATFORM_FLAGS, PLATFORM_LINK_FLAGS = [], []
if IS_WINDOWS:
    PLATFORM_FLAGS = [
        *("-DMS_WIN64=", "-DNDEBUG", "-O2", "-fwrapv"),  # Python records no flags for GCC here.
        # GCC spills AVX vectors with aligned moves, but doesn't align the stack (its bug 54412).
        "-Wa,-muse-unaligned-vector-move",
    ]
    PLATFORM_LINK_FLAGS = ["-static-libgcc"]

# MSVC lacks the vector extensions that the kernels are written in.
COMPILER = "mingw32" if sys.platform == "win32" else None
if COMPILER and not shutil.which(os.environ.get("CC", "gcc")):
    sys.exit("Compiling hmmfast on Windows needs MinGW-w64's gcc on PATH; see docs/installing.md")

# Cython's memoryview support is compiled once, here, and not into every module.
SHARED_RUNTIME = "hmmfast._native._cython_runtime"


def wide_flags(source: Path) -> list[str]:
    return WIDE_FLAGS.get(source.stem.rpartition("_")[2], [])


def extension(source: Path) -> Extension:
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=["hmmfast/_native", numpy.get_include()],
        define_macros=[("NPY_NO_DEPRECATED_API", "NPY_1_7_API_VERSION")],
        depends=[header.as_posix() for header in sorted(Path("hmmfast").rglob("*.h"))],
        extra_compile_args=PLATFORM_FLAGS + FLAGS + SANITIZERS + wide_flags(source),
        # Unless it is named, glibc supplies its oldest and slowest `exp` and `log`.
        libraries=[] if IS_WINDOWS else ["m"],
        extra_link_args=PLATFORM_LINK_FLAGS + SANITIZERS,
    )


BUILD.mkdir(parents=True, exist_ok=True)
sources = sorted(Path("hmmfast").rglob("*.pyx"))
extensions = [extension(source) for source in sources if IS_X86_64 or not wide_flags(source)]
runtime = Extension(
    SHARED_RUNTIME,
    [(BUILD / "_cython_runtime.c").as_posix()],
    extra_compile_args=[*PLATFORM_FLAGS, "-g0"],
    extra_link_args=PLATFORM_LINK_FLAGS,
)

setup(
    ext_modules=cythonize(
        [*extensions, runtime],
        build_dir=str(BUILD),
        shared_utility_qualified_name=SHARED_RUNTIME,
        compiler_directives={
            "language_level": 3,
            "boundscheck": CHECKED,
            "initializedcheck": CHECKED,
            "wraparound": False,
            "cdivision": True,
            "auto_pickle": False,
        },
    ),
    options={
        "build": {"build_base": str(BUILD)},
        "build_ext": {"parallel": os.cpu_count(), "compiler": COMPILER},
    },
)
