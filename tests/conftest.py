import os
import signal
from functools import partialmethod
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from hypothesis import HealthCheck, settings

# A background job ignores Ctrl-C, and so would the processes that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Have click 8.1, the lowest allowed, give the two streams both apart and together, as 8.2 does.
if hasattr(CliRunner(), "mix_stderr"):
    CliRunner.__init__ = partialmethod(CliRunner.__init__, mix_stderr=False)
    Result.output = property(lambda result: result.stdout + result.stderr)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "posix: needs what Windows lacks, such as fork or signals")


def pytest_runtest_setup(item):
    if os.name != "posix" and item.get_closest_marker("posix"):
        pytest.skip("needs a POSIX system")


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora that hmmfast/data/CREDITS.md describes."""
    if not (folder := os.environ.get("HMMFAST_DATA")):
        pytest.skip("set HMMFAST_DATA to the folder of public corpora")
    return Path(folder)
