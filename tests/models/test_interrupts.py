"""Ctrl-C ends calls that would otherwise run for many seconds."""

import signal
import threading
import time

import numpy as np
import pytest

from hmmfast import HMM, MarkovChain


def training():
    rows = np.random.default_rng(0).integers(9, size=(4, 50_000))
    return lambda: HMM.from_unlabelled(rows, 100, tolerance=0)


def stationary():
    return MarkovChain(np.eye(4000)[0], np.roll(np.eye(4000), 1, axis=0)).stationary


def gaussian_statistics():
    pytest.importorskip("hmmlearn")
    from hmmfast.compat.hmmlearn._densities import moments

    # Zeros that are only read take no memory.
    return lambda: moments(
        np.zeros((10**5, 24)), np.zeros((10**5, 1000)), np.ones((1000, 24)), True
    )


@pytest.mark.parametrize("prepare", [training, stationary, gaussian_statistics])
def test_ctrl_c(prepare):
    call, sent = prepare(), []

    def interrupt():
        sent.append(time.process_time())  # which a busy machine doesn't stretch
        signal.raise_signal(signal.SIGINT)

    threading.Timer(0.4, interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        call()
    assert time.process_time() - sent[0] < 1.5
