import os
import subprocess
import sys

import pytest

import hmmfast

SHOW_BUILD = """
import hmmfast
from hmmfast.arrays import engine
nine_states = engine.Chain([0] * 9, [[0] * 9] * 9)
assert nine_states.stride == 8 + hmmfast.build_info().lanes
print(hmmfast.build_info().kernel)
"""


def with_kernel(name):
    environment = {**os.environ, "HMMFAST_KERNEL": name}
    command = [sys.executable, "-c", SHOW_BUILD]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("name", hmmfast.build_info().available)
def test_a_build_can_be_forced(name):
    assert with_kernel(name.upper()).stdout == f"{name}\n"


def test_the_widest_build_is_the_default():
    assert with_kernel("").stdout == f"{hmmfast.build_info().available[-1]}\n"


def test_an_unknown_build_is_refused():
    assert (
        "HMMFAST_KERNEL is 'mmx', but this machine can run only base" in with_kernel("mmx").stderr
    )
