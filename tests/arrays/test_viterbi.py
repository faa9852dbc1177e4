import array_references as reference
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import hmmfast
from hmmfast.arrays import engine

pytestmark = pytest.mark.usefixtures("every_build")

# Each side of every vector width, tile width and 64-state word.
STATE_COUNTS = [*range(1, 11), 15, 16, 17, 23, 25, 31, 33, 45, 56, 63, 64, 65, 72, 130]


def assert_decodes_like_the_reference(model, log_emit, lengths, highest_predecessor=False):
    chain = engine.Chain(*model, highest_predecessor=highest_predecessor)
    paths, scores = engine.viterbi(chain, engine.Emissions(log_emit, lengths=lengths))
    ends = np.cumsum(lengths)
    for length, end, score in zip(lengths, ends, scores, strict=True):
        steps = slice(end - length, end)
        expected = reference.viterbi(model, log_emit[steps], highest_predecessor)
        assert_array_equal(paths[steps], expected[0])
        assert score == expected[1]


@pytest.mark.parametrize("n", STATE_COUNTS)
def test_any_number_of_states_and_either_tie_rule(rng, n):
    lengths = [5, 1, 9, 9, 2, 12]
    for ties, highest_predecessor in [(False, False), (True, False), (True, True)]:
        model = reference.random_model(rng, n, "holes", ties)
        log_emit = reference.random_scores(rng, (sum(lengths), n), ties)
        assert_decodes_like_the_reference(model, log_emit, lengths, highest_predecessor)


@pytest.mark.parametrize("structure", ["banded", "scattered", "floored", "diagonals"])
@pytest.mark.parametrize("n", [17, 70, 101, 200])
def test_sparse_transitions(rng, n, structure):
    lengths = [8, 3, 8, 8, 11]
    for ties, highest_predecessor in [(False, False), (True, False), (True, True)]:
        model = reference.random_model(rng, n, structure, ties)
        log_emit = 5 * reference.random_scores(rng, (sum(lengths), n), ties)
        assert_decodes_like_the_reference(model, log_emit, lengths, highest_predecessor)


@pytest.mark.parametrize("sharpness", [0, 0.05, 0.3, 10])
@pytest.mark.parametrize("n", [59, 100, 261])
def test_skipping_hopeless_states_changes_nothing(rng, n, sharpness):
    lengths = [130, 4, 4, 5, 3]
    for ties, highest_predecessor in [(False, False), (True, False), (True, True)]:
        model = reference.random_model(rng, n, "dense", ties)
        log_emit = sharpness * reference.random_scores(rng, (sum(lengths), n), ties)
        log_emit[3, 1:] = log_emit[8, : n - 1] = -np.inf
        assert_decodes_like_the_reference(model, log_emit, lengths, highest_predecessor)


@pytest.mark.parametrize("n", [3, 8, 12, 70])
def test_sequences_of_many_blocks(rng, n):
    lengths = [127, 700, 128, 129, 256, 257]
    model = reference.random_model(rng, n)
    log_emit = reference.random_scores(rng, (sum(lengths), n))
    assert_decodes_like_the_reference(model, log_emit, lengths)


@pytest.mark.parametrize("switch", [-np.inf, -30])
@pytest.mark.parametrize("n", [4, 12])
def test_the_last_step_can_change_the_whole_path(rng, n, switch):
    log_trans = np.where(np.eye(n), 0, switch)
    model = reference.Model(np.zeros(n), log_trans, np.zeros(n))
    lengths = [900, 1500, 40]
    log_emit = reference.random_scores(rng, (sum(lengths), n)) / 20
    log_emit[np.cumsum(lengths) - 1, 2] = 25
    assert_decodes_like_the_reference(model, log_emit, lengths)


def test_agrees_with_enumeration(rng):
    model = reference.random_model(rng, 3, "holes")
    log_emit = reference.random_scores(rng, (6, 3))
    scores = reference.every_path(model, log_emit)
    path, score = hmmfast.viterbi(*model[:2], log_emit, log_end=model.log_end)
    assert score == scores[tuple(path)] == max(scores.values())


def test_ties_between_equal_states():
    equal = np.zeros(3), np.zeros((3, 3))
    assert hmmfast.viterbi(*equal, np.zeros((4, 3))).path.tolist() == [0, 0, 0, 0]
    like_hmmlearn = engine.Chain(*equal, highest_predecessor=True)
    path, _ = engine.viterbi(like_hmmlearn, engine.Emissions(np.zeros((4, 3))))
    assert path.tolist() == [2, 2, 2, 0]


@pytest.mark.parametrize("structure", ["holes", "banded", "floored"])
@pytest.mark.parametrize("n", [3, 20, 90])
def test_trellis(rng, n, structure):
    model = reference.random_model(rng, n, structure, ties=True)
    log_emit = reference.random_scores(rng, (300, n), ties=True)
    log_emit[5, 1] = -np.inf
    scores, pointers = engine.trellis(engine.Chain(*model), engine.Emissions(log_emit))
    arcs = scores[:-1, :, None] + model.log_trans
    assert_array_equal(scores, np.vstack([model.log_start, arcs.max(1)]) + log_emit)
    assert_array_equal(pointers[1:], np.where(scores[1:] > -np.inf, arcs.argmax(1), -1))
    assert (pointers[0] == -1).all()


@pytest.mark.parametrize("structure", ["dense", "banded", "floored"])
@pytest.mark.parametrize("n", [2, 7, 33, 90])
def test_beam_search(rng, n, structure):
    for ties, width in [(False, 1), (False, 5), (True, 3), (False, n)]:
        model = reference.random_model(rng, n, structure, ties)
        log_emit = reference.random_scores(rng, (2, 280, n), ties)
        found = hmmfast.beam_search(*model[:2], log_emit, width=width, log_end=model.log_end)
        path, score = reference.beam_search(model, log_emit[1], width)
        assert_array_equal(found.path[1], path)
        assert found.score[1] == score
    assert score == reference.viterbi(model, log_emit[1])[1]


def test_a_beam_that_loses_every_path_says_so():
    arguments = [0, -1], [[0, -np.inf], [-np.inf, 0]], [[0, 0], [-np.inf, 0]]
    with pytest.raises(hmmfast.ImpossibleSequenceError, match=r"width 1 .* step 1\. A wider beam"):
        hmmfast.beam_search(*arguments, width=1)
    assert hmmfast.beam_search(*arguments, width=2).path.tolist() == [1, 1]
