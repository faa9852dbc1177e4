import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from math import exp, inf, log

import numpy as np
import pytest
from pytest import approx

from hmmfast import HMM, ImpossibleSequenceError, InputError, InputTypeError

INTEGER_TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", ">i4"]


def mirror(states, symbols=None):
    """A model whose path repeats its input."""
    n = len(states)
    return HMM([1 / n] * n, [[1 / n] * n] * n, np.eye(n), states, symbols or states)


@pytest.mark.parametrize("sequence", [[2], [0, 3, 1, 1], [1, None, 2, None], [None, None]])
def test_every_answer_agrees_with_enumeration(random_hmm, every_path, sequence):
    joint = every_path(random_hmm, sequence)
    total, ranked = sum(joint.values()), sorted(joint, key=joint.get, reverse=True)
    assert random_hmm.log_likelihood(sequence) == approx(log(total), abs=1e-12)
    assert random_hmm.decode(sequence) == (list(ranked[0]), approx(log(joint[ranked[0]])))
    assert [tuple(path) for path, _ in random_hmm.nbest(sequence, 3)] == ranked[:3]
    assert {path: exp(random_hmm.log_joint(sequence, path)) for path in joint} == approx(joint)
    expected = sum(np.eye(3)[list(path)] * share for path, share in joint.items()) / total
    assert random_hmm.posteriors(sequence).probabilities == approx(expected)


def test_a_forecast_is_the_filter_after_missing_steps(random_hmm):
    for steps in (0, 1, 2, 37):
        later = random_hmm.filter([1, 2, *[None] * steps]).probabilities[-1]
        assert random_hmm.forecast([1, 2], steps) == approx(later)
    assert random_hmm.forecast([]) == approx(random_hmm.start)
    assert random_hmm.forecast([1], 10**30) == approx(random_hmm.forecast([1], 1000))


def test_a_missing_step_counts_but_its_emission_does_not(boxes):
    either = [boxes.log_likelihood(["red", middle, "red"]) for middle in boxes.symbols]
    assert boxes.log_likelihood(["red", None, "red"]) == approx(np.logaddexp(*either))
    assert len(boxes.decode(["red", None, "red"]).path) == 3


def test_an_empty_sequence_changes_nothing_in_its_batch(boxes):
    pair = ["red", "white"]
    score = boxes.decode(pair).score
    assert boxes.decode([]) == ([], 0)
    assert boxes.log_likelihood([]) == boxes.log_joint([], []) == 0
    assert boxes.posteriors([]).probabilities.shape == (0, 3)
    assert boxes.decode_batch([pair, [], pair]).score.tolist() == [score, 0, score]
    assert boxes.log_likelihood_batch([pair, []]) == approx([boxes.log_likelihood(pair), 0])
    assert boxes.decode_batch([]) == []


@pytest.mark.parametrize("form", [list, np.array])
def test_batch_equals_single(random_hmm, form):
    random = np.random.default_rng(0)
    sequences = [form(random.integers(0, 4, n)) for n in random.integers(0, 40, 300)]
    singles = [random_hmm.decode(sequence) for sequence in sequences]
    batch = random_hmm.decode_batch(iter(sequences), threads=2)
    assert [(type(p), list(p), s) for p, s in batch] == [(type(p), list(p), s) for p, s in singles]
    assert list(map(list, batch.path)) == [list(path) for path, _ in singles]


@pytest.mark.parametrize(
    "labels",
    [[0, ""], [1, 0], [-1, 10**30], [5, 2**40], [(1, "a"), (1, "b")], [frozenset(), 1.5], "ab"],
)
def test_any_hashable_is_a_label_and_never_an_index(labels):
    sequence = [labels[1], labels[0], labels[0]]
    assert mirror(labels).decode(sequence).path == sequence
    assert mirror(labels).decode(np.fromiter(sequence, object)).path.tolist() == sequence


@pytest.mark.parametrize("dtype", INTEGER_TYPES)
def test_integer_arrays_of_every_type_and_stride(dtype):
    low, high = int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)
    hmm = mirror("abc", [high, 7, low])
    sequence = np.array([low, 0, high, 0, 7], dtype)[::-2]
    assert hmm.decode(sequence).path.tolist() == ["b", "a", "c"]


@pytest.mark.parametrize("value", [-1, -128, 3, 4])
@pytest.mark.parametrize("length", [3, 100_000])
def test_an_integer_outside_the_symbols_is_refused(value, length):
    sequence = np.zeros(length, np.int8)
    sequence[2] = value
    with pytest.raises(InputError, match=f"step 2: {value} is not one"):
        mirror(range(3)).decode(sequence)


def test_other_containers():
    hmm = mirror([0, 1])
    assert hmm.decode_batch(np.array([[0, 1], [1, 1]]))[1].path.tolist() == [1, 1]
    assert hmm.decode(range(2)).path == hmm.decode(b"\0\1").path == [0, 1]
    assert hmm.decode(np.array([0.0, 1.0])).path.tolist() == [0, 1]
    assert hmm.log_likelihood(np.ma.array([1, 9], mask=[0, 1])) == hmm.log_likelihood([1, None])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda h: h.decode(["red", "blue"]), InputError, "step 1: 'blue' is not one of"),
        (lambda h: h.decode_batch([[], ["blue"]]), InputError, "sequence 1, step 0: 'blue'"),
        (lambda h: h.decode([["red"]]), InputTypeError, "_batch"),
        (lambda h: h.decode(np.zeros((3, 1), int)), InputError, ".ravel()"),
        (lambda h: h.decode({"red"}), InputTypeError, "not set"),
        (lambda h: h.decode(None), InputTypeError, "not NoneType"),
        (lambda h: h.decode_batch("red"), InputTypeError, "list of sequences"),
        (lambda h: h.decode_batch([["red"], 3]), InputTypeError, "sequence 1: expected"),
        (lambda h: h.decode_batch(np.zeros((3, 1), int)), InputError, "3 sequences of one step"),
        (lambda h: h.log_joint(["red"], [0]), InputError, "0 is not one of the model's states"),
        (lambda h: h.log_joint(["red"], [1, 1]), InputError, "the path has 2"),
        (lambda h: h.forecast(["red"], -1), InputError, "steps must be at least 0"),
        (lambda h: h.sample(2.5), InputTypeError, "length must be an integer"),
    ],
)
def test_bad_input_is_named(boxes, call, error, message):
    with pytest.raises(error, match=re.escape(message)):
        call(boxes)


def test_a_symbol_of_another_type_is_not_taken_for_an_unknown_one():
    hmm = HMM.from_labelled([[("1", "a"), ("2", "b")]])
    with pytest.raises(InputError, match="symbol is '2', not 2"):
        hmm.decode([2])


def test_a_step_that_no_state_can_emit():
    hmm = HMM([0.5, 0.5], [[0.5, 0.5]] * 2, [[1, 0], [1, 0]], states=[5, -1])
    sequence = [0, 0, 1, 0]
    assert hmm.log_likelihood(sequence) == hmm.log_joint(sequence, [5] * 4) == -inf
    for method in (hmm.decode, hmm.posteriors, hmm.filter, hmm.forecast, hmm.explain):
        with pytest.raises(ImpossibleSequenceError, match="step 2"):
            method(sequence)
    with pytest.raises(ImpossibleSequenceError, match="sequence 1"):
        hmm.decode_batch([[0], sequence])
    for form in (list, np.array):
        good, bad = hmm.decode_batch([form([0]), form(sequence)], on_impossible="mark")
        assert (list(good.path), list(bad.path), bad.score) == ([5], [None] * 4, -inf)


def test_samples_follow_the_model(random_hmm, every_path):
    drawn = Counter(tuple(random_hmm.sample(2, seed).states) for seed in range(1500))
    joint = every_path(random_hmm, [None, None])
    for path, share in joint.items():
        assert drawn[path] / 1500 == approx(share / sum(joint.values()), abs=0.035)
    symbols, states = random_hmm.sample(20_000, seed=0)
    counts = np.histogram2d(states, symbols, (3, 4))[0]
    assert counts / counts.sum(axis=1, keepdims=True) == approx(random_hmm.emission, abs=0.035)


def test_samples_are_seeded_and_labelled(boxes):
    assert boxes.sample(50, seed=1) == boxes.sample(50, seed=1) != boxes.sample(50, seed=2)
    assert set(boxes.sample(50, seed=1).symbols) == {"red", "white"}
    assert boxes.sample(0) == ([], [])


def test_a_sample_ends_where_the_model_allows():
    hmm = HMM([1, 0], [[0, 1], [1, 0]], [[1], [1]], states="BE", end=[0, 1])
    assert hmm.sample(4).states == list("BEBE")
    with pytest.raises(InputError, match="exactly 3 steps"):
        hmm.sample(3)


def test_threads_share_a_model(random_hmm):
    sequences = np.random.default_rng(0).integers(0, 4, (64, 2000)).tolist()
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(random_hmm.decode, sequences)) == random_hmm.decode_batch(sequences)


def test_nbest_refuses_an_n_past_its_limit(boxes):
    with pytest.raises(InputError, match="at most"):
        boxes.nbest(["red", "white"], 10**9)
