"""The CPU check. It stands apart because merely importing a wide build needs a wide CPU."""

from hmmfast._native.platform cimport cpu_runs_avx2, cpu_runs_avx512


def runnable_builds():
    return ["baseline"] + ["avx2"] * cpu_runs_avx2() + ["avx512"] * cpu_runs_avx512()
