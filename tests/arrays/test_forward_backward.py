import array_references as reference
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hmmfast
from hmmfast.arrays import _pieces, engine
from hmmfast.arrays._call import Call

pytestmark = pytest.mark.usefixtures("every_build")

STATE_COUNTS = [*range(1, 11), 15, 16, 17, 23, 25, 31, 33, 45, 56, 64, 65]
STAY = np.array([[0, -np.inf], [-np.inf, 0]])


def assert_agrees_with_the_reference(model, table, lengths, rows=None, dtype=np.longdouble):
    """Checks every output, on scores given step by step and as a table with `rows`."""
    rows = np.arange(len(table)) if rows is None else rows
    log_emit = table[rows]
    sequences = np.split(log_emit, np.cumsum(lengths)[:-1])
    each = [reference.forward_backward(model, sequence, dtype) for sequence in sequences]
    log_alpha = np.vstack([one.log_alpha for one in each])
    posteriors = np.vstack([one.posteriors for one in each])
    emission_counts = np.zeros_like(table)
    np.add.at(emission_counts, rows, posteriors)
    filtered = np.exp(log_alpha - np.logaddexp.reduce(log_alpha, 1)[:, None])

    def close(actual, expected):
        assert_allclose(actual, expected, rtol=1e-11, atol=1e-9, equal_nan=False)

    chain = engine.Chain(*model)
    close(engine.last_filtered(chain, engine.Emissions(sequences[-1])), filtered[-1])
    for emissions in (
        engine.Emissions(log_emit, None, lengths),
        engine.Emissions(table, rows, lengths),
    ):
        log_likelihood = engine.log_likelihood(chain, emissions)
        close(log_likelihood, [one.log_likelihood for one in each])
        close(engine.forward(chain, emissions).log_alpha, log_alpha)
        close(engine.backward(chain, emissions), np.vstack([one.log_beta for one in each]))
        close(engine.posteriors(chain, emissions).probabilities, posteriors)
        close(engine.filtered(chain, emissions).probabilities, filtered)
        counts = engine.expected_counts(chain, emissions)
        close(counts.start, sum(one.posteriors[0] for one in each))
        close(counts.end, sum(one.posteriors[-1] for one in each))
        close(counts.transition, sum(one.transition_counts for one in each))
        close(counts.emission, posteriors if emissions.row_indices is None else emission_counts)
        assert_array_equal(counts.log_likelihood, log_likelihood)


@pytest.mark.parametrize("n", STATE_COUNTS)
def test_any_number_of_states(rng, n):
    model = reference.random_model(rng, n, "holes")
    table, lengths = reference.random_scores(rng, (7, n)), [5, 1, 6, 6, 2, 4]
    assert_agrees_with_the_reference(model, table, lengths, rng.integers(0, 7, 24), float)


@pytest.mark.parametrize("structure", ["banded", "scattered", "floored"])
@pytest.mark.parametrize("n", [17, 70, 101])
def test_sparse_transitions(rng, n, structure):
    model = reference.random_model(rng, n, structure)
    table = reference.random_scores(rng, (21, n))
    assert_agrees_with_the_reference(model, table, [4, 2, 4, 6, 5], dtype=float)


@pytest.mark.parametrize("n", [2, 4, 7, 12])
def test_sequences_of_many_blocks(rng, n):
    lengths = [128, 700, 129, 256, 3]
    table = reference.random_scores(rng, (30, n))
    rows = rng.integers(0, 30, sum(lengths))
    assert_agrees_with_the_reference(reference.random_model(rng, n), table, lengths, rows)


@pytest.mark.parametrize("scale", [20, 100, 5e3])
@pytest.mark.parametrize("structure", ["dense", "holes", "scattered"])
@pytest.mark.parametrize("n", [3, 11])
def test_huge_scores(rng, n, structure, scale):
    model = reference.random_model(rng, n, structure)
    table = scale * reference.random_scores(rng, (75, n))
    # Some sequences are mild, so that exact and given-up sequences share a group.
    table[:20] /= scale
    for transition_scale in 1, scale:
        scaled = reference.Model(*(transition_scale * scores for scores in model))
        assert_agrees_with_the_reference(scaled, table, [12, 8, 1, 30, 2, 22])


@pytest.mark.parametrize("n", [2, 10])
@pytest.mark.parametrize("lead", [50, 190, 200, 260, 750, 5000])
def test_a_state_that_trails_and_then_wins(n, lead):
    model = reference.Model(np.zeros(n), np.where(np.eye(n), 0, -np.inf), np.zeros(n))
    log_emit = np.zeros((600, n))
    log_emit[:300, 1:] = -lead / 300
    log_emit[300:, 0] = -(lead + 1) / 300
    assert_agrees_with_the_reference(model, log_emit, [600])


@pytest.mark.parametrize("far", [-300, -800, -1e4])
def test_start_and_end_scores_far_behind(far):
    for start, end in [([0, far], [far - 1, 0]), ([0, -np.inf], [far, 0]), ([far, 0], [0, 0])]:
        model = reference.Model(np.array(start), STAY, np.array(end))
        assert_agrees_with_the_reference(model, np.zeros((4, 2)), [1, 3])


def test_an_unreachable_state_that_would_fit_far_better():
    model = reference.Model(np.array([0, -np.inf]), STAY, np.zeros(2))
    assert_agrees_with_the_reference(model, np.tile([-3.0, 0], (600, 1)), [600])


@pytest.mark.parametrize("mask", [-1e30, -3.14e100, np.finfo(float).min])
@pytest.mark.parametrize("structure", ["dense", "scattered"])
def test_a_huge_negative_number_acts_as_minus_infinity(rng, structure, mask):
    model = reference.random_model(rng, 6, structure)
    log_emit = reference.random_scores(rng, (40, 6))
    log_emit[:, 1:][rng.random((40, 5)) < 0.3] = -np.inf
    expected = hmmfast.posteriors(*model[:2], log_emit)
    masked = [np.nan_to_num(scores, neginf=mask) for scores in (*model[:2], log_emit)]
    actual = hmmfast.posteriors(*masked)
    assert_allclose(actual.probabilities, expected.probabilities, atol=1e-12)
    assert actual.log_likelihood == pytest.approx(expected.log_likelihood, rel=1e-12)


def test_a_million_steps_without_memory(rng):
    # When every row of the matrix is the same, each step is a problem of its own.
    log_start = reference.random_scores(rng, 3)
    log_emit = reference.random_scores(rng, (1_000_000, 3)) + 1e4
    joint = np.exp(log_emit - 1e4 + log_start)
    probabilities, log_likelihood = hmmfast.posteriors(log_start, [log_start] * 3, log_emit)
    assert log_likelihood == pytest.approx(np.log(joint.sum(1)).sum() + 1e10, rel=1e-13)
    assert abs(probabilities - joint / joint.sum(1, keepdims=True)).max() < 1e-12


@pytest.mark.parametrize("swing", [0.3, 1e4 / 3])
def test_a_million_steps_with_perfect_memory(swing):
    # Each state is as far behind in one half as the other is in the other half.
    log_emit = np.zeros((1_000_000, 2))
    log_emit[:500_000, 0] = log_emit[500_000:, 1] = -swing
    probabilities, log_likelihood = hmmfast.posteriors(np.log([0.3, 0.7]), STAY, log_emit)
    assert log_likelihood == pytest.approx(-500_000 * swing, rel=1e-12)
    assert abs(probabilities - [0.3, 0.7]).max() < 1e-9


@pytest.mark.parametrize("n", [4, 11])
def test_a_large_penalty_is_exact_whether_or_not_it_must_be_paid(rng, n):
    model = reference.random_model(rng, n)
    model.log_trans[:, 0] = model.log_trans[1, 2] = model.log_start[0] = -1e4
    table = reference.random_scores(rng, (700, n))
    table[:, 2:][rng.random((700, n - 2)) < 0.3] = -1e4
    table[450, 1:] = -2e4  # early in the last sequence, so its later windows are counted first
    assert_agrees_with_the_reference(model, table, [20, 380, 300])
    assert not hmmfast.posteriors(*model[:2], table[:400]).probabilities[:, 0].any()


@pytest.mark.parametrize(
    ("n", "kind"),
    [*((n, "dense") for n in range(2, 9)), (3, "sticky"), (3, "apart"), (4, "forbidden")],
)
def test_a_long_sequence_in_pieces_equals_the_whole(rng, monkeypatch, n, kind):
    model = reference.random_model(rng, n, "holes" if n > 4 else "dense")
    table = reference.random_scores(rng, (9, n))
    if kind == "forbidden":
        model.log_trans[:, 0] = -1e4
    elif kind != "dense":
        model = model._replace(log_trans=np.where(np.eye(n), 0, -2.5 if kind == "sticky" else -30))
        table /= 5 if kind == "sticky" else 500
    lengths = [140_003, 5, 16_400]
    rows = rng.integers(0, 9, sum(lengths))
    chain = engine.Chain(*model)
    batches = engine.Emissions(table, rows, lengths), engine.Emissions(table[rows], None, lengths)

    def results(threads):
        return [
            (
                *engine.expected_counts(chain, b, True, threads=threads),
                engine.log_likelihood(chain, b),
            )
            for b in batches
        ]

    call = Call(chain, batches[0])
    assert (_pieces.sum_in_pieces(call, 1, None, 11 + n) is None) == (kind == "apart")
    monkeypatch.setattr(_pieces, "RANGE_STEPS", 1 << 15)
    in_pieces = results(1)
    np.testing.assert_equal(results(2), in_pieces)
    monkeypatch.setattr(_pieces, "MIN_STEPS", 10**9)
    for parts, wholes in zip(in_pieces, results(1), strict=True):
        for part, whole in zip(parts, wholes, strict=True):
            assert np.allclose(part, whole, rtol=1e-10, atol=1e-11)


def test_faults_in_a_long_sequence_are_named():
    log_emit = np.zeros((20_000, 2))
    log_emit[15_000] = -np.inf
    with pytest.raises(hmmfast.ImpossibleSequenceError, match="step 15000"):
        hmmfast.posteriors([0, 0], np.zeros((2, 2)), log_emit)
    log_emit[15_000] = 0, np.nan
    with pytest.raises(hmmfast.InputError, match=r"log_emit\[15000, 1\] is nan"):
        hmmfast.log_likelihood([0, 0], np.zeros((2, 2)), log_emit)
