import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# A background job ignores Ctrl-C, and so would the processes that tests send it to.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora that hmmfast/data/CREDITS.md describes."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("HMMFAST_DATA", default))
    if not folder.is_dir():
        pytest.skip("set HMMFAST_DATA to the folder of public corpora")
    return folder
