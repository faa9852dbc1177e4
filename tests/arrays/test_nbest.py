import array_references as reference
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hmmfast


@given(
    seed=st.integers(0, 1000),
    n_states=st.integers(1, 4),
    n_steps=st.integers(1, 5),
    n=st.sampled_from([1, 2, 5, 30, 10**6]),
    ties=st.booleans(),
)
def test_agrees_with_enumeration(seed, n_states, n_steps, n, ties):
    rng = np.random.default_rng(seed)
    model = reference.random_model(rng, n_states, "holes", ties)
    log_emit = reference.random_scores(rng, (n_steps, n_states), ties)
    scores = reference.every_path(model, log_emit)
    best = sorted((score for score in scores.values() if score > -np.inf), reverse=True)[:n]

    ranked = hmmfast.nbest(*model[:2], log_emit, n=n, log_end=model.log_end)
    assert [score for _, score in ranked] == best
    assert [scores[tuple(path)] for path, _ in ranked] == best
    assert len({tuple(path) for path, _ in ranked}) == len(best)
    assert ranked[0].path.tolist() == reference.viterbi(model, log_emit)[0].tolist()


@pytest.mark.parametrize("structure", ["dense", "banded", "floored"])
def test_agrees_with_keeping_n_scores_in_every_cell(rng, structure):
    model = reference.random_model(rng, 40, structure)
    log_emit = reference.random_scores(rng, (300, 40))
    cells = np.full((8, 40), -np.inf)
    cells[0] = model.log_start + log_emit[0]
    for emission in log_emit[1:]:
        arcs = (cells[:, :, None] + model.log_trans).reshape(-1, 40)
        cells = np.sort(arcs, 0)[-8:] + emission
    ranked = hmmfast.nbest(*model[:2], log_emit, n=8)
    assert [score for _, score in ranked] == sorted(cells.flat, reverse=True)[:8]


def test_three_boxes():
    trans = [[0.2, 0.3, 0.5], [0.4, 0.4, 0.2], [0.3, 0.3, 0.4]]
    red, white = [0.5, 0.4, 0.7], [0.5, 0.6, 0.3]
    arguments = np.log([1 / 3] * 3), np.log(trans), np.log([red, white, red])
    ranked = hmmfast.nbest(*arguments, n=3)
    assert [(path + 1).tolist() for path, _ in ranked] == [[3, 1, 3], [2, 1, 3], [3, 2, 1]]
    assert np.exp([score for _, score in ranked]) == pytest.approx([0.01225, 0.028 / 3, 0.0084])
    assert np.exp(hmmfast.log_likelihood(*arguments)) == pytest.approx(0.1302)


def test_a_batch_has_a_list_for_each_sequence():
    batch = hmmfast.nbest([0, -1], np.zeros((2, 2)), np.zeros((3, 2)), [1, 0, 2], n=3)
    assert [[score for _, score in ranked] for ranked in batch] == [[0, -1], [0], [0, 0, -1]]
    assert batch[1][0].path.tolist() == []


def test_too_many_paths_are_refused_at_once():
    model = np.zeros(4), np.zeros((4, 4))
    with pytest.raises(hmmfast.InputError, match="n must be at most 1,000,000"):
        hmmfast.nbest(*model, np.zeros((50, 4)), n=10**9)
    with pytest.raises(hmmfast.InputError, match="10,000,000,000 steps in all"):
        hmmfast.nbest(*model, np.zeros((10**5, 4)), n=10**5)
