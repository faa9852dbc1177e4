"""A pytest plugin for hmmlearn's own tests: it calls `install()` and notes whose kernels ran."""

import json
from collections import Counter
from pathlib import Path

import hmmlearn.base

from hmmfast.arrays import engine
from hmmfast.compat import hmmlearn as drop_in
from hmmfast.compat.hmmlearn._densities import kernels

calls = Counter()


def count_calls(module, name):
    function = getattr(module, name)

    def counted(*args, **kwargs):
        calls[name] += 1
        return function(*args, **kwargs)

    setattr(module, name, counted)


class PeerKernels:
    """Stands where hmmlearn's models look for their C++ kernels."""

    def __getattr__(self, name):
        calls["peer"] += 1
        return getattr(hmmlearn._hmmc, name)


def pytest_configure():
    drop_in.install()
    hmmlearn.base._hmmc = PeerKernels()
    for name in ("viterbi", "log_likelihood", "posteriors", "expected_counts"):
        count_calls(engine, name)
    for name in ("gaussian_log_densities", "poisson_log_masses", "weighted_moments"):
        count_calls(kernels, name)


def pytest_terminal_summary(terminalreporter):
    outcomes = {outcome: len(reports) for outcome, reports in terminalreporter.stats.items()}
    Path("report.json").write_text(json.dumps({"outcomes": outcomes, "calls": calls}))
