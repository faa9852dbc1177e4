import array_references as reference
import numpy as np
import pytest


@pytest.mark.parametrize("structure", ["dense", "holes"])
@pytest.mark.parametrize(("n_states", "n_steps"), [(1, 3), (2, 7), (3, 1), (4, 4)])
def test_references_agree_with_enumeration(rng, structure, n_states, n_steps):
    model = reference.random_model(rng, n_states, structure)
    log_emit = reference.random_scores(rng, (n_steps, n_states))
    scores = reference.every_path(model, log_emit)

    path, score = reference.viterbi(model, log_emit)
    assert score == scores[tuple(path)] == max(scores.values())

    total = sum(np.exp(score) for score in scores.values())
    posteriors, counts = np.zeros((n_steps, n_states)), np.zeros((n_states, n_states))
    for path, score in scores.items():
        posteriors[range(n_steps), path] += np.exp(score) / total
        np.add.at(counts, (list(path[:-1]), list(path[1:])), np.exp(score) / total)
    smoothed = reference.forward_backward(model, log_emit)
    assert smoothed.log_likelihood == pytest.approx(np.log(total), abs=1e-12)
    np.testing.assert_allclose(smoothed.posteriors, posteriors, atol=1e-12)
    np.testing.assert_allclose(smoothed.transition_counts, counts, atol=1e-12)
