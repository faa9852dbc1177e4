import pickle

import array_references as reference
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hmmfast
from hmmfast.arrays import OnlineFilter, Transitions

STAY = [[0, -np.inf], [-np.inf, 0]]


def count_certain(model, log_emit):
    """How many steps the best paths to all possible last states have in common."""
    ends = np.where(np.eye(model.n_states), 0, -np.inf)
    decoded = [reference.viterbi(model._replace(log_end=end), log_emit) for end in ends]
    paths = np.array([path for path, score in decoded if score > -np.inf])
    return (paths == paths[0]).all(0).sum()


@given(
    seed=st.integers(0, 1000),
    n=st.sampled_from([1, 2, 3, 5, 11]),
    structure=st.sampled_from(["dense", "holes", "scattered"]),
    chunks=st.lists(st.integers(0, 6), min_size=1, max_size=6).filter(any),
    ties=st.booleans(),
)
def test_gives_each_state_as_soon_as_it_is_certain(seed, n, structure, chunks, ties):
    rng = np.random.default_rng(seed)
    model = reference.random_model(rng, n, structure, ties)
    log_emit = reference.random_scores(rng, (sum(chunks), n), ties)
    log_emit[:, 1:][rng.random((sum(chunks), n - 1)) < 0.2] = -np.inf
    decoder, path = hmmfast.OnlineViterbi(*model[:2]), []
    for count, end in zip(chunks, np.cumsum(chunks), strict=True):
        path.extend(decoder.push(log_emit[end - count : end]))
        assert len(path) == (end and count_certain(model, log_emit[:end]))
    path.extend(decoder.finish(model.log_end))
    expected, score = reference.viterbi(model, log_emit)
    assert (path, decoder.score) == (expected.tolist(), score)


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize("structure", reference.STRUCTURES)
def test_a_long_stream_twice(rng, structure):
    model = reference.random_model(rng, 70, structure)
    log_emit = reference.random_scores(rng, (900, 70))
    decoder = hmmfast.OnlineViterbi(*model[:2])
    for pieces in list(log_emit), np.split(log_emit, [300, 301, 700]):
        path = np.concatenate([*map(decoder.push, pieces), decoder.finish()])
        assert path.tolist() == hmmfast.viterbi(*model[:2], log_emit).path.tolist()


def test_paths_that_never_meet():
    decoder = hmmfast.OnlineViterbi([0, 0], STAY)
    assert not any(len(decoder.push(np.zeros((100, 2)))) for _ in range(1000))
    assert decoder.push([-np.inf, 0]).tolist() == [1] * 100_001
    assert decoder.finish().tolist() == []


def test_a_refused_call_changes_nothing():
    decoder = hmmfast.OnlineViterbi([0, 0], STAY)
    decoder.push([[0, -1]])
    with pytest.raises(hmmfast.ImpossibleSequenceError, match="at step 2"):
        decoder.push([[0, -np.inf], [-np.inf, 0]])
    with pytest.raises(hmmfast.InputError, match=r"log_emit\[1, 0\] is nan"):
        decoder.push([[0, -9], [np.nan, 0]])
    with pytest.raises(hmmfast.InputError, match="2 states"):
        decoder.push([0, 0, 0])
    with pytest.raises(hmmfast.InputError, match="one sequence"):
        decoder.push(np.zeros((1, 1, 2)))
    with pytest.raises(hmmfast.InputError, match=r"log_end\[1\] is nan"):
        decoder.finish([0, np.nan])
    with pytest.raises(hmmfast.ImpossibleSequenceError, match="may end it"):
        decoder.finish([-np.inf, -np.inf])
    decoder.push([-3, 0])
    assert (decoder.finish().tolist(), decoder.score) == ([1, 1], -1)
    assert (decoder.finish().tolist(), decoder.score) == ([], 0)


@pytest.mark.usefixtures("every_build")
@pytest.mark.parametrize(("n", "structure"), [(3, "holes"), (30, "banded")])
@pytest.mark.parametrize("scale", [1, 400])
def test_streams_go_on_after_pickling(rng, n, structure, scale):
    start, trans, _ = reference.random_model(rng, n, structure)
    log_emit = scale * reference.random_scores(rng, (400, n))
    streams = hmmfast.OnlineViterbi(start, trans), OnlineFilter(start, Transitions(trans))
    states, rows = [], []
    for chunk in log_emit[0], log_emit[1:1], log_emit[1:300], log_emit[300], log_emit[301:]:
        streams = pickle.loads(pickle.dumps(streams))
        states.append(streams[0].push(chunk))
        rows.append(streams[1].push(chunk))
        assert rows[-1].shape == chunk.shape
    path = hmmfast.viterbi(start, trans, log_emit).path
    assert np.concatenate([*states, streams[0].finish()]).tolist() == path.tolist()
    log_alpha, total = hmmfast.forward(start, trans, log_emit)
    filtered = np.exp(log_alpha - np.logaddexp.reduce(log_alpha, 1)[:, None])
    np.testing.assert_allclose(np.vstack(rows), filtered, atol=1e-9)
    assert streams[1].log_likelihood == pytest.approx(total, rel=1e-12)


def test_a_filter_keeps_a_state_that_is_far_behind_and_survives_errors():
    tracker = OnlineFilter([0, 0], [[0, -np.inf], [-np.inf, 0]])
    assert tracker.push([0, -5000]) == pytest.approx([1, 0])
    with pytest.raises(hmmfast.ImpossibleSequenceError, match="step 2"):
        tracker.push([[0, 0], [-np.inf, -np.inf]])
    with pytest.raises(hmmfast.InputError, match=r"log_emit\[0, 1\] is nan"):
        tracker.push([[0, np.nan]])
    assert tracker.push([-5000, 0]) == pytest.approx([0.5, 0.5])
