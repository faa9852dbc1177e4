"""`mask`, `emit_columns` and changing transitions, in every function, against enumeration."""

from itertools import product

import array_references as reference
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hmmfast

pytestmark = pytest.mark.usefixtures("every_build")

MOVES = ["fixed", "indexed", "per step"]
MASKS = {
    "none": np.ones((4, 5), bool),
    "prefixes": np.arange(5) < np.c_[[5, 2, 0, 1]],
    "holes": np.array([[0, 1, 1, 0, 1], [1, 0, 0, 0, 0], [0, 0, 0, 0, 0], [1, 1, 0, 1, 1]], bool),
}


def enumerated(model, log_emit):
    """The paths from best to worst with their scores, the log-likelihood, and the counts."""
    scores = reference.every_path(model, log_emit)
    ranked = sorted(scores.items(), key=lambda item: -item[1])
    total = np.logaddexp.reduce(list(scores.values()))
    n_steps, n = log_emit.shape
    states, arcs = np.zeros((n_steps, n)), np.zeros((n_steps, n, n))
    for path, score in ranked:
        states[range(n_steps), path] += np.exp(score - total)
        arcs[range(1, n_steps), path[:-1], path[1:]] += np.exp(score - total)
    return ranked, total, states, arcs


@pytest.mark.parametrize(
    ("layout", "masking", "moves"),
    [*product(["padded", "ragged"], MASKS, MOVES), *product(["lone"], ["holes"], MOVES)],
)
@pytest.mark.parametrize("columns", [None, [3, 0, 3]])
def test_every_function_agrees_with_enumeration(rng, layout, masking, moves, columns):
    mask = MASKS[masking][: 1 if layout == "lone" else None]
    start, fixed, end = reference.random_model(rng, 3, "holes")
    stack = np.array([reference.random_model(rng, 3, "holes").log_trans for _ in range(20)])
    index = {
        "fixed": np.zeros(mask.shape, int),
        "indexed": rng.integers(0, 3, mask.shape),
        "per step": np.arange(mask.size).reshape(mask.shape),
    }[moves]
    given = reference.random_scores(rng, (*mask.shape, 4 if columns else 3)).astype(np.float32)
    log_emit = given[..., columns or slice(None)].astype(float)

    # What mustn't be read is made invalid.
    given[~mask] = np.nan
    if columns:
        given[..., 1] = np.nan
    is_move = mask & (mask.cumsum(1) > 1)
    shape = mask.shape if layout == "padded" else (-1,)
    options = {"log_end": end, "emit_columns": columns}
    options["mask"] = None if masking == "none" else mask.reshape(shape)
    if moves == "fixed":
        stack, log_trans = fixed[None], fixed
    elif moves == "indexed":
        stack = log_trans = stack[:3]
        options["trans_index"] = np.where(is_move, index, -1).reshape(shape)
    else:
        stack = stack[: mask.size]
        log_trans = np.where(is_move[..., None, None], stack[index], np.nan).reshape(*shape, 3, 3)
    lengths = [5] * 4 if layout == "ragged" else None
    arguments = start, log_trans, given.reshape(*shape, given.shape[-1]), lengths

    def by_sequence(result):
        return result.reshape(*mask.shape, -1)

    path, score = hmmfast.viterbi(*arguments, **options)
    assert_array_equal(hmmfast.beam_search(*arguments, **options, width=3).path, path)
    log_alpha = by_sequence(hmmfast.forward(*arguments, **options).log_alpha)
    log_beta = by_sequence(hmmfast.backward(*arguments, **options))
    probabilities = hmmfast.posteriors(*arguments, **options).probabilities
    log_likelihood = np.atleast_1d(hmmfast.log_likelihood(*arguments, **options))
    counts = hmmfast.expected_counts(*arguments, **options)
    nbest = hmmfast.nbest(*arguments, **options, n=3)
    drawn = hmmfast.sample_paths(*arguments, **options, n=2000, seed=1).reshape(-1, *mask.shape)
    assert (drawn[:, ~mask] == -1).all()
    assert_array_equal(counts.probabilities, probabilities)
    path, probabilities = path.reshape(mask.shape), by_sequence(probabilities)
    assert (path[~mask] == -1).all() and (probabilities[~mask] == 0).all()
    assert (log_alpha[~mask] == -np.inf).all() and (log_beta[~mask] == -np.inf).all()

    starts, ends, arc_counts = 0, 0, np.zeros_like(stack)
    for b, kept in enumerate(mask):
        if not kept.any():
            assert score[b] == log_likelihood[b] == 0
            continue
        model = reference.Model(start, stack[index[b, kept]], end)
        ranked, total, states, arcs = enumerated(model, log_emit[b, kept])
        assert (tuple(path[b, kept]), np.atleast_1d(score)[b]) == ranked[0]
        found = nbest if layout == "lone" else nbest[b]
        assert [(tuple(path[kept]), score) for path, score in found] == ranked[:3]
        assert log_likelihood[b] == pytest.approx(total, abs=1e-12)
        assert_allclose(probabilities[b, kept], states, atol=1e-12)
        assert_allclose(np.exp((log_alpha + log_beta)[b, kept] - total), states, atol=1e-12)
        for best_path, best_score in ranked[:5]:
            share = (drawn[:, b, kept] == best_path).all(1).mean()
            assert share == pytest.approx(np.exp(best_score - total), abs=0.05)
        assert (
            model.log_trans[
                range(1, kept.sum()), drawn[:, b, kept][:, :-1], drawn[:, b, kept][:, 1:]
            ]
            > -np.inf
        ).all()
        starts, ends = starts + states[0], ends + states[-1]
        np.add.at(arc_counts, index[b, kept], arcs)
    assert_allclose(counts.start, starts, atol=1e-12)
    assert_allclose(counts.end, ends, atol=1e-12)
    assert_allclose(counts.transitions, arc_counts.reshape(log_trans.shape), atol=1e-12)


def test_a_mask_and_lengths_both_apply():
    log_emit = np.tile([0.0, 1], (2, 4, 1))
    found = hmmfast.viterbi([0, 0], np.zeros((2, 2)), log_emit, [3, 4], mask=[[1, 0, 1, 1]] * 2)
    assert found.path.tolist() == [[1, -1, 1, -1], [1, -1, 1, 1]]


def test_an_impossible_step_is_numbered_as_it_was_given():
    log_emit = np.zeros((2, 5, 2))
    log_emit[1, 3] = -np.inf
    arguments, mask = ([0, 0], np.zeros((2, 2)), log_emit), [[0, 1, 0, 1, 1]] * 2
    with pytest.raises(hmmfast.ImpossibleSequenceError, match=r"sequence 1 .* at step 3"):
        hmmfast.posteriors(*arguments, mask=mask)
    marked = hmmfast.viterbi(*arguments, mask=mask, on_impossible="mark")
    assert marked.path.tolist() == [[-1, 0, -1, 0, 0], [-1] * 5]
