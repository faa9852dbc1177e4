import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import array_references as reference
import numpy as np
import pytest

import hmmfast
from hmmfast.arrays import _shares, engine


@pytest.fixture
def small_shares(monkeypatch):
    monkeypatch.setattr(_shares, "SHARE_WORK", 50_000)


def as_bytes(result):
    if isinstance(result, tuple | list):
        return [as_bytes(part) for part in result]
    return None if result is None else np.asarray(result).tobytes()


@pytest.mark.usefixtures("small_shares")
@pytest.mark.parametrize(("n", "structure"), [(4, "holes"), (17, "dense"), (110, "banded")])
def test_any_thread_count_gives_the_same_bytes(rng, n, structure):
    chain = engine.Chain(*reference.random_model(rng, n, structure))
    lengths = rng.integers(0, 60, 120)
    table = reference.random_scores(rng, (9, n))
    table[8] *= 1000
    rows = rng.integers(0, 8, lengths.sum())
    rows[::500] = 8
    emissions = engine.Emissions(table, rows, lengths)

    def everything(threads):
        functions = engine.viterbi, engine.posteriors, engine.expected_counts, engine.backward
        results = [function(chain, emissions, threads=threads) for function in functions]
        results.append(engine.beam_search(chain, emissions, 3, threads=threads))
        results.append(engine.nbest(chain, emissions, 2, threads=threads))
        results.append(engine.sample_paths(chain, emissions, 2, seed=0, threads=threads))
        return as_bytes(results)

    assert everything(1) == everything(2) == everything(7) == everything(None)


@pytest.mark.usefixtures("small_shares")
def test_keywords_on_threads(rng):
    log_emit, stack = reference.random_scores(rng, (60, 40, 3)), rng.normal(size=(3, 5, 5))
    index = rng.integers(0, 3, (60, 40))
    options = {"mask": rng.random((60, 40)) < 0.8, "emit_columns": [0, 1, 2, 0, 1]}
    for function in hmmfast.viterbi, hmmfast.expected_counts:
        for log_trans, trans_index in (stack, index), (stack[index], None):
            call = partial(function, np.zeros(5), log_trans, log_emit, trans_index=trans_index)
            assert as_bytes(call(**options, threads=1)) == as_bytes(call(**options, threads=3))


def test_threads_share_prepared_inputs(rng):
    model = reference.random_model(rng, 40, "banded")
    table, rows = 300 * reference.random_scores(rng, (5, 40)), rng.integers(0, 5, 200)
    expected = engine.expected_counts(engine.Chain(*model), engine.Emissions(table, rows))
    shared = engine.Chain(*model), engine.Emissions(table, rows)
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda _: as_bytes(engine.expected_counts(*shared)), range(8))
        assert list(results) == [as_bytes(expected)] * 8


@pytest.mark.usefixtures("small_shares")
def test_errors_come_out_of_threads():
    log_emit = np.zeros((100, 50, 2))
    log_emit[70, 3] = -np.inf
    with pytest.raises(hmmfast.ImpossibleSequenceError, match=r"sequence 70 .* step 3"):
        hmmfast.viterbi([0, 0], np.zeros((2, 2)), log_emit, threads=3)
    log_emit[90, 4, 1] = np.nan
    with pytest.raises(hmmfast.InputError, match=r"log_emit\[90, 4, 1\] is nan"):
        hmmfast.posteriors([0, 0], np.zeros((2, 2)), log_emit, threads=3)


# Each call would take from minutes to hours. A broadcast array takes no memory.
ENDLESS_CALLS = """
import signal, threading, time
import numpy as np, hmmfast
from hmmfast.arrays import engine

def emissions(n, n_steps, lengths=None):
    return engine.Emissions(np.broadcast_to(-10.0 * np.arange(n), (n_steps, n)), None, lengths)

few, many = (engine.Chain(np.zeros(n), -np.eye(n)) for n in (4, 1000))
apart = engine.Chain(np.zeros(4), np.where(np.eye(4), 0, -np.inf))
for call in [
    lambda: engine.log_likelihood(few, emissions(4, 10**11)),
    lambda: engine.log_likelihood(apart, emissions(4, 10**9)),
    lambda: engine.nbest(few, emissions(4, 500), 10**6),
    lambda: engine.viterbi(many, emissions(1000, 10**6)),
    lambda: engine.viterbi(many, emissions(1000, 2 * 10**6, [10**6] * 2), threads=2),
    lambda: engine.expected_counts(many, engine.Emissions(-np.eye(1000), np.zeros(10**6, "u1"))),
]:
    started = time.process_time()
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    try:
        call()
    except KeyboardInterrupt:
        print(time.process_time() - started < 3)
"""


def test_ctrl_c_ends_a_long_call():
    command = [sys.executable, "-c", ENDLESS_CALLS]
    assert subprocess.check_output(command, text=True, timeout=300).split() == ["True"] * 6
