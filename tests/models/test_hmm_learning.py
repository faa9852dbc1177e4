import re
import tracemalloc
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx

import hmmfast
from hmmfast import HMM, ImpossibleSequenceError, InputError
from hmmfast.models import encoded_corpus

TAGGED = [
    [("the", "D"), ("dog", "N"), ("runs", "V")],
    [("the", "D"), ("cat", "N"), ("runs", "V")],
    [],
    [("dog", "N")],
]
CASINO = HMM([0.5, 0.5], [[0.95, 0.05], [0.1, 0.9]], [[1 / 6] * 6, [0.04] * 5 + [0.8]])


def test_counts_without_smoothing():
    hmm = HMM.from_labelled(iter(TAGGED), smoothing=0)
    assert (hmm.states, hmm.symbols) == (("D", "N", "V"), ("cat", "dog", "runs", "the"))
    assert hmm.start == approx([2 / 3, 1 / 3, 0])
    # V is only ever last, so nothing is known of its row.
    assert hmm.transition == approx(np.array([[0, 1, 0], [0, 0, 1], [1 / 3] * 3]))
    assert hmm.emission[1] == approx([1 / 3, 2 / 3, 0, 0])


@pytest.mark.parametrize("batch_steps", [1, 1000])
def test_counts_with_smoothing_and_an_end(batch_steps, monkeypatch):
    monkeypatch.setattr(encoded_corpus, "BATCH_STEPS", batch_steps)
    hmm = HMM.from_labelled(TAGGED, smoothing=1, end=True)
    assert hmm.start == approx(np.array([3, 2, 1]) / 6)
    assert [*hmm.transition[1], hmm.end[1]] == approx(np.array([1, 1, 3, 2]) / 7)
    assert hmm.emission[1] == approx(np.array([2, 3, 1, 1]) / 7)


@pytest.mark.parametrize("smoothing", [0, 0.01])
def test_an_unseen_symbol_leaves_later_states_unharmed(smoothing):
    hmm = HMM.from_labelled(TAGGED, smoothing=smoothing)
    assert hmm.decode(["the", "yak", "runs"]).path == ["D", "N", "V"]
    assert hmm.unknown.argmax() == 1  # Only N emitted a symbol that was seen once.


def test_zero_the_empty_string_and_missing_symbols_in_counting():
    hmm = HMM.from_labelled([[("", 0), (None, ""), (0, "")], [("", 0), (0, "")]], smoothing=0)
    assert (hmm.states, hmm.symbols) == ((0, ""), ("", 0))
    assert hmm.decode(["", 0, 0]).path == [0, "", ""]


@pytest.mark.parametrize(
    ("train", "message"),
    [
        (lambda: HMM.from_labelled([]), "nothing to learn"),
        (lambda: HMM.from_labelled([("an", "DT")]), "sequence 0 must be a list of"),
        (lambda: HMM.from_labelled([[("a", 1)], [("a", 1, 2)]]), "sequence 1 must be"),
        (lambda: HMM.from_labelled([[("a", 1), ("b", None)]]), "step 1: a state can't be None"),
        (lambda: HMM.from_labelled(TAGGED, smoothing=-1), "smoothing"),
        (lambda: HMM.from_unlabelled([[], []]), "nothing to learn"),
        (lambda: HMM.from_unlabelled([[None]]), "every observation is missing"),
        (lambda: HMM.from_unlabelled([0, 1, 1]), "put a single one in a list"),
        (lambda: HMM.from_labelled([[], [(1, 1), (2, np.nan)]]), "sequence 1, step 1: a state"),
        (lambda: HMM.from_unlabelled([[0, 1]], n_states=0), "n_states must be at least 1"),
        (lambda: HMM.from_unlabelled([[0, 1]], n_states=10**9), "over the limit"),
        (lambda: CASINO.refine([[0, 1]], frozen="emissions"), "not 'emissions'"),
        (lambda: CASINO.refine([[0, 6]]), "6 is not one of the model's symbols"),
    ],
)
def test_bad_training_input_is_named(train, message):
    with pytest.raises(hmmfast.HmmfastError, match=re.escape(message)):
        train()


def test_an_update_agrees_with_enumeration(random_hmm, every_path):
    sequences = [[0, 1, 3, 2], [], [2, None, 1], [3]]
    start, moves, emitted = np.zeros(3), np.zeros((3, 4)), np.zeros((3, 4))
    for sequence in filter(None, sequences):
        joint = every_path(random_hmm, sequence)
        for path, weight in joint.items():
            share = weight / sum(joint.values())
            start[path[0]] += share
            np.add.at(moves, (list(path), [*path[1:], 3]), share)
            for state, symbol in zip(path, sequence, strict=True):
                if symbol is not None:
                    emitted[state, symbol] += share
    hmm = random_hmm.refine(sequences, max_iterations=1)
    if random_hmm.transition.sum() == approx(3):
        moves[:, 3] = 0
        assert np.array_equal(hmm.end, random_hmm.end)
    else:
        assert hmm.end == approx(moves[:, 3] / moves.sum(axis=1))
    assert hmm.start == approx(start / 3)
    assert hmm.transition == approx(moves[:, :3] / moves.sum(axis=1, keepdims=True))
    assert hmm.emission == approx(emitted / emitted.sum(axis=1, keepdims=True))
    scores = [model.log_likelihood_batch(sequences).sum() for model in (random_hmm, hmm)]
    assert hmm.training.history == approx(scores)


@pytest.mark.parametrize("frozen", ["start", "transition", "emission", "end"])
def test_frozen_tables_stay_and_the_likelihood_still_rises(random_hmm, frozen):
    sequences = np.random.default_rng(0).integers(0, 4, (30, 7))
    hmm = random_hmm.refine(sequences, frozen=frozen, max_iterations=15)
    assert np.array_equal(getattr(hmm, frozen), getattr(random_hmm, frozen))
    assert all(later > earlier for earlier, later in pairwise(hmm.training.history))


def test_the_hidden_model_is_found():
    sequences = [CASINO.sample(500, seed).symbols for seed in range(20)]
    hmm = HMM.from_unlabelled(sequences, n_states=2, seed=0)
    order = np.argsort(hmm.emission[:, 5])
    assert hmm.symbols == CASINO.symbols
    assert hmm.emission[order] == approx(CASINO.emission, abs=0.03)
    assert hmm.transition[order][:, order] == approx(CASINO.transition, abs=0.03)
    assert hmm.training.converged and hmm.training.reason.startswith("converged")
    assert hmm.training.history[-1] == approx(hmm.log_likelihood_batch(sequences).sum())
    with_unseen, with_missing = ([0, 1, gap, 2, 5, 5, 5, 5] for gap in ("?", None))
    assert hmm.decode(with_unseen).path == hmm.decode(with_missing).path


def test_a_seed_fixes_the_model_at_any_thread_count():
    sequences = np.random.default_rng(0).integers(0, 5, (3000, 30))

    def train(seed, threads):
        options = {"restarts": 2, "max_iterations": 3, "threads": threads}
        return HMM.from_unlabelled(sequences, 4, seed, **options).to_bytes()

    assert train(1, threads=1) == train(1, threads=2) != train(2, threads=1)


@pytest.mark.parametrize("end", [False, True])
def test_lists_of_unequal_length(end):
    hmm = HMM.from_unlabelled([[0, 1, 1], [1, 0]], n_states=2, end=end)
    assert hmm.emission.sum(axis=1) == approx([1, 1])
    assert hmm.log_likelihood([0, 0, 0, 1, 0]) > -np.inf  # Training rules nothing out.


def test_the_iteration_limit_is_not_convergence():
    training = CASINO.refine([[0, 1, 5, 5, 2] * 9], max_iterations=2).training
    assert not training.converged and len(training.history) == 3
    assert "limit of 2 iterations" in training.reason


@pytest.mark.parametrize("smoothing", [0, 1e-12, 1])
def test_zeros_stay_zero_and_unvisited_states_keep_their_rows(smoothing):
    # State 1 comes only last, and state 2 never.
    transition = [[0.5, 0.5, 0], [0.3, 0.3, 0.4], [0.2, 0, 0.8]]
    old = HMM([1, 0, 0], transition, [[1, 0, 0], [0, 1, 0], [0, 0.1, 0.9]])
    new = old.refine([[0, 0, 0, 1]], smoothing=smoothing)
    for name in ("start", "transition", "emission"):
        assert np.array_equal(getattr(new, name) == 0, getattr(old, name) == 0)
    assert new.transition[1:] == approx(old.transition[1:])
    assert new.emission[2] == approx(old.emission[2])


def test_a_corpus_on_disk_gives_the_same_model_in_flat_memory(monkeypatch):
    def corpus():
        random = np.random.default_rng(0)
        return (random.integers(0, 6, 1000) for _ in range(1500))

    expected = CASINO.refine(corpus(), max_iterations=2)
    monkeypatch.setattr(encoded_corpus, "BATCH_STEPS", 10_000)
    monkeypatch.setattr(encoded_corpus, "MEMORY_BYTES", 50_000)
    tracemalloc.start()
    hmm = CASINO.refine(corpus(), max_iterations=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 750_000  # Half a byte a step.
    assert hmm.emission == approx(expected.emission, rel=1e-9)


def test_errors_number_sequences_within_the_whole_corpus(monkeypatch):
    monkeypatch.setattr(encoded_corpus, "BATCH_STEPS", 25)
    hmm = HMM([1], [[1]], [[1, 0]])
    with pytest.raises(ImpossibleSequenceError, match=r"sequence 7: .*step 1"):
        hmm.refine([[0, 0]] * 7 + [[0, 1]])
    with pytest.raises(InputError, match="sequence 7, step 1: 2"):
        hmm.refine([[0, 0]] * 7 + [[0, 2]])


def test_the_progress_bar_shows_only_when_asked_or_on_a_terminal(capsys):
    CASINO.refine([[0, 5]], max_iterations=2)
    assert capsys.readouterr() == ("", "")
    CASINO.refine([[0, 5]], max_iterations=2, progress=True)
    assert "Baum-Welch" in capsys.readouterr().err
