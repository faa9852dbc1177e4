import importlib.util
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hmmfast
from hmmfast._kernels.builds import load_build
from hmmfast.arrays._transitions import use_kernels

# The AVX-512 build's source with plain vector code, for the CPUs that can't run that build.
EIGHT_LANES = "eight lanes"
COMPILE_EIGHT_LANES = """
import sys
from Cython.Build import cythonize
from setuptools import Extension, setup
root = sys.argv[1]
extension = Extension(
    "eight_lanes", ["eight_lanes.pyx"], include_dirs=[root + "/hmmfast/_native"],
    extra_compile_args=["-O1", "-w", "-ffp-contract=off", "-DLANES=8"],
)
directives = {"language_level": 3, "cdivision": True}
modules = cythonize(extension, include_path=[root], compiler_directives=directives)
setup(ext_modules=modules, script_args=["-q", "build_ext", "--inplace"])
"""


@pytest.fixture(scope="session")
def eight_lane_kernels(tmp_path_factory):
    root, folder = Path(__file__).parents[2], tmp_path_factory.mktemp("eight_lanes")
    source = root / "hmmfast" / "_kernels" / "builds" / "dense_avx512.pyx"
    (folder / "eight_lanes.pyx").write_text(source.read_text())
    subprocess.run([sys.executable, "-c", COMPILE_EIGHT_LANES, root], cwd=folder, check=True)
    spec = importlib.util.spec_from_file_location("eight_lanes", next(folder.glob("*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@pytest.fixture(
    params=[*hmmfast.build_info().available, pytest.param(EIGHT_LANES, marks=pytest.mark.full)]
)
def every_build(request):
    """Runs a test once on each build that this CPU can run."""
    if request.param == EIGHT_LANES:
        use_kernels(request.getfixturevalue("eight_lane_kernels"))
    else:
        use_kernels(load_build("dense", request.param))
    yield
    use_kernels()


@pytest.fixture
def rng():
    return np.random.default_rng(0)
