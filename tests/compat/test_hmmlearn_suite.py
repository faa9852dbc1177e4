import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import hmmfast

pytest.importorskip("hmmlearn")


def test_hmmlearns_own_suite_passes_on_our_kernels(tmp_path):
    paths = [Path(__file__).parents[1], Path(hmmfast.__file__).parents[1]]
    environment = os.environ | {
        "HMMLEARN_SEED": "0",
        "OMP_NUM_THREADS": "1",
        "PYTHONPATH": os.pathsep.join(map(str, paths)),
    }
    options = ["-q", "-p", "hmmlearn_suite_plugin", "-p", "no:cacheprovider", "--disable-warnings"]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "--pyargs", "hmmlearn.tests", *options],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr

    report = json.loads((tmp_path / "report.json").read_text())
    outcomes, calls = report["outcomes"], report["calls"]
    # What hmmlearn 0.3.3 gives alone.
    assert outcomes["passed"] == 294
    assert outcomes["xfailed"] + outcomes["xpassed"] == 26
    assert "peer" not in calls
    assert calls.keys() == {
        "viterbi",
        "log_likelihood",
        "posteriors",
        "expected_counts",
        "gaussian_log_densities",
        "poisson_log_masses",
        "weighted_moments",
    }
