"""Prepared, sparse and changing transitions, at sizes that reach every layout."""

import pickle

import array_references as reference
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hmmfast
from hmmfast import InputError

sparse = pytest.importorskip("scipy.sparse")
pytestmark = pytest.mark.usefixtures("every_build")


def assert_agrees_with_the_reference(model, log_emit, log_trans, **options):
    """Returns the counts of the transitions, and the reference's."""
    arguments, options = (model.log_start, log_trans, log_emit), {"log_end": model[2], **options}
    if (columns := options.get("emit_columns")) is not None:
        log_emit = log_emit[:, columns]
    path, score = reference.viterbi(model, log_emit)
    for found in hmmfast.viterbi(*arguments, **options), hmmfast.nbest(*arguments, **options)[0]:
        assert_array_equal(found.path, path)
        assert found.score == score
    expected = reference.forward_backward(model, log_emit, float)
    counts = hmmfast.expected_counts(*arguments, **options)
    for actual, wanted in [
        (hmmfast.forward(*arguments, **options).log_alpha, expected.log_alpha),
        (hmmfast.backward(*arguments, **options), expected.log_beta),
        (hmmfast.log_likelihood(*arguments, **options), expected.log_likelihood),
        (counts.probabilities, expected.posteriors),
    ]:
        assert_allclose(actual, wanted, rtol=1e-10, atol=1e-8)
    return counts.transitions, expected.transition_counts


def as_sparse(log_trans):
    arcs = np.nonzero(log_trans > -np.inf)
    return sparse.coo_array((log_trans[arcs], arcs), shape=log_trans.shape)


@pytest.mark.parametrize("structure", ["holes", "banded", "scattered", "diagonals"])
@pytest.mark.parametrize("n", [3, 30, 131])
@pytest.mark.parametrize("few_possible", [False, True])
def test_sparse_and_prepared_matrices(rng, n, structure, few_possible):
    model = reference.random_model(rng, n, structure, ties=True)
    log_emit = reference.random_scores(rng, (9, n), ties=True)
    if few_possible:
        log_emit[:7, 1:][rng.random((7, n - 1)) > 0.03] = -np.inf
    for given in model.log_trans, as_sparse(model.log_trans):
        prepared = pickle.loads(pickle.dumps(hmmfast.Transitions(given)))
        assert_allclose(*assert_agrees_with_the_reference(model, log_emit, prepared), atol=1e-9)


@pytest.mark.parametrize("kind", ["coo", "csr", "csc", "dia"])
def test_a_stored_zero_is_an_arc(kind):
    onward = sparse.dia_array((np.zeros((1, 4)), [1]), shape=(4, 4))
    if kind != "dia":
        onward = sparse.coo_array((np.zeros(3), ([0, 1, 2], [1, 2, 3])), (4, 4)).asformat(kind)
    assert hmmfast.viterbi(np.zeros(4), onward, np.zeros((4, 4))).path.tolist() == [0, 1, 2, 3]


def test_a_sparse_matrix_may_be_too_large_to_hold_densely():
    n = 200_000
    onward = sparse.dia_array((np.zeros((1, n)), [5]), shape=(n, n))
    log_emit = np.zeros((3, n))
    log_emit[2, n - 1] = 1
    assert hmmfast.viterbi(np.zeros(n), onward, log_emit).path.tolist() == [n - 11, n - 6, n - 1]


@pytest.mark.parametrize("ties", [False, True])
def test_alignment_over_many_windows(rng, ties):
    """The end forces a path that no window's best state lies on."""
    n, n_steps = 201, 330
    log_trans = np.where(
        np.eye(n) + np.eye(n, k=1) + np.eye(n, k=2) * (np.arange(n) % 2), 0, -np.inf
    )
    start, end = (np.where(np.arange(n) == state, 0, -np.inf) for state in (0, n - 1))
    log_emit = reference.random_scores(rng, (n_steps, 7), ties)
    columns = rng.integers(0, 7, n)
    path, score = reference.viterbi(reference.Model(start, log_trans, end), log_emit[:, columns])
    for scores, given in (log_emit, columns), (np.asfortranarray(log_emit[:, columns]), None):
        found = hmmfast.viterbi(start, log_trans, scores, log_end=end, emit_columns=given)
        assert_array_equal(found.path, path)
        assert found.score == score


@pytest.mark.parametrize("scale", [1, 500])
@pytest.mark.parametrize(("n", "n_steps"), [(2, 400), (5, 300), (8, 300), (13, 270), (60, 9)])
def test_changing_transitions(rng, n, n_steps, scale):
    start, _, end = reference.random_model(rng, n)
    stack = scale * np.array([reference.random_model(rng, n, "holes")[1] for _ in range(3)])
    stack = stack.astype(np.float32 if n % 2 else float)
    index = rng.integers(0, 3, n_steps).astype(np.uint8)
    model = reference.Model(start, stack[index], end)
    log_emit = scale * reference.random_scores(rng, (n_steps, n))
    assert_allclose(*assert_agrees_with_the_reference(model, log_emit, stack[index]), atol=1e-8)
    counts, by_step = assert_agrees_with_the_reference(model, log_emit, stack, trans_index=index)
    assert_allclose(counts, [by_step[index == k].sum(0) for k in range(3)], atol=1e-7)


NAN_INTO_STEP_2 = np.where(np.arange(16).reshape(4, 2, 2) % 9 == 0, np.nan, 0)


@pytest.mark.parametrize(
    ("log_trans", "options", "message"),
    [
        (NAN_INTO_STEP_2, {}, r"log_trans\[2, 0, 1\] is nan"),
        (NAN_INTO_STEP_2, {"mask": [0, 1, 1, 0]}, r"log_trans\[2, 0, 1\] is nan"),
        (NAN_INTO_STEP_2, {"trans_index": [1] * 4}, r"log_trans\[0, 0, 0\] is nan"),
        (np.zeros((3, 2, 2)), {}, r"must be \(4, 2, 2\); to choose .* trans_index"),
        (np.zeros((2, 2)), {"trans_index": [0] * 4}, "n_matrices, n_states, n_states"),
        (np.zeros((3, 2, 2)), {"trans_index": [0] * 3}, r"trans_index must have shape \(4,\)"),
        (np.zeros((3, 2, 2)), {"trans_index": [9, 0, 3, 0]}, r"trans_index\[2\] is 3, .* 0 to 2"),
        (
            np.zeros((3, 2, 2)),
            {"trans_index": [9, 9, 9, -1], "mask": [0, 1, 0, 1]},
            r"trans_index\[3\] is -1",
        ),
        (sparse.coo_array([[0, np.nan], [1, 1]]), {}, r"log_trans\[0, 1\] is nan"),
        (sparse.coo_array(([1, 1], ([1, 1], [0, 0])), (2, 2)), {}, r"\[1, 0\] is stored twice"),
        (sparse.coo_array((2, 3)), {}, r"its shape is \(2, 3\)"),
    ],
)
def test_bad_transitions(log_trans, options, message):
    for function in hmmfast.viterbi, hmmfast.backward, hmmfast.nbest, hmmfast.expected_counts:
        with pytest.raises(InputError, match=message):
            function([0, 0], log_trans, np.zeros((4, 2)), **options)
