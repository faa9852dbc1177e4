"""The CPU check. It stands apart because merely importing a wide build needs a wide CPU."""

cdef extern from "cpu.h":
    bint cpu_runs_avx2()
    bint cpu_runs_avx512()


def runnable_builds():
    return ["baseline"] + ["avx2"] * cpu_runs_avx2() + ["avx512"] * cpu_runs_avx512()
