"""Expected counts that are precise however small they are, if that can matter to the M-step."""

from typing import Any, NamedTuple

import numpy as np
from hmmlearn import base, hmm

from hmmfast.arrays import engine
from hmmfast.compat._arrays import FAINT, Floats, as_floats, how_many
from hmmfast.compat.hmmlearn._batch import ScoredBatch, total
from hmmfast.compat.hmmlearn._peer import Estimator
from hmmfast.compat.hmmlearn._transition_counts import transition_counts

_FIRST_STEPS = 128


class BatchCounts(NamedTuple):
    """`emitted` has the observed rows' posteriors or, in a categorical model, sums by symbol."""

    start: Floats
    moves: Floats
    emitted: Floats
    log_likelihood: float


def expected_counts(model: Estimator, batch: ScoredBatch) -> BatchCounts:
    """The engine's quick counts, unless one that the model learns from is faint."""
    # A variational model's priors drown any tiny count.
    learnt = model.params if isinstance(model, base.BaseHMM) else ""
    if "t" in learnt and _has_faint(batch.transmat, model.transmat_prior, batch.log_trans):
        return precise_counts(batch)  # A faint probability seldom gets a count that isn't.
    counts = engine.expected_counts(batch.chain, batch.emissions)
    start, moves = counts.start, counts.transition
    emitted = counts.emission if batch.is_observed is None else counts.emission[:-1]
    if (
        ("t" in learnt and _has_faint(moves, model.transmat_prior, batch.log_trans))
        or _has_faint_state(batch, start + moves.sum(axis=0))
        or _has_faint_emission(model, learnt, batch, emitted)
    ):
        return precise_counts(batch)
    if "s" in learnt and _has_faint(start, model.startprob_prior, batch.log_start):
        start = _precise_start_counts(batch)
    return BatchCounts(start, moves, emitted, total(counts.log_likelihood))


def precise_counts(batch: ScoredBatch) -> BatchCounts:
    log_ahead = engine.backward(batch.chain, batch.emissions)
    firsts, log_likelihood = _first_posteriors(batch, log_ahead)
    log_ahead += batch.log_emissions()
    posteriors = np.zeros_like(log_ahead)
    posteriors[batch.first_steps()] = firsts
    moves = transition_counts(posteriors, batch.transmat, log_ahead, batch.nonempty_lengths(), True)
    if batch.symbols is None or batch.rows is None:
        emitted = batch.observed(posteriors)
    else:
        sums = [np.bincount(batch.rows, column, len(batch.table)) for column in posteriors.T]
        emitted = as_floats(sums).T[: len(batch.symbols)]
    return BatchCounts(firsts.sum(axis=0), moves, emitted, log_likelihood)


def _precise_start_counts(batch: ScoredBatch) -> Floats:
    """From the first steps alone, if the chain has forgotten its start by then.

    The true posteriors lie between those given each state at the last of these steps.
    """
    n, lengths = len(batch.log_start), batch.nonempty_lengths()
    if lengths.min() > 4 * n * _FIRST_STEPS:
        steps = batch.first_steps()[:, np.newaxis] + np.arange(_FIRST_STEPS)
        copies = batch.log_emissions(steps.repeat(n, axis=0))  # (sequence and last state, step, n)
        copies[:, -1] = np.tile(np.where(np.eye(n), 0, -np.inf), (len(lengths), 1))
        log_beta = engine.backward(batch.chain, engine.Emissions(copies))
        logs = (batch.log_start + copies[:, 0] + log_beta[:, 0]).reshape(-1, n, n)
        with np.errstate(under="ignore", invalid="ignore"):  # NaN for an impossible last state
            given = np.exp(logs - np.logaddexp.reduce(logs, axis=2, keepdims=True))
            least, most = np.fmin.reduce(given, axis=1), np.fmax.reduce(given, axis=1)
            if (most <= least * (1 + 1e-10)).all():
                return as_floats(most.sum(axis=0))
    log_beta = engine.backward(batch.chain, batch.emissions)
    return as_floats(_first_posteriors(batch, log_beta)[0].sum(axis=0))


def _first_posteriors(batch: ScoredBatch, log_beta: Floats) -> tuple[Floats, float]:
    """Those of each sequence's first step, and the log-likelihood."""
    firsts = batch.first_steps()
    logs = batch.log_start + batch.log_emissions(firsts) + log_beta[firsts]
    largest = logs.max(axis=1, keepdims=True)
    if largest.min() == -np.inf:
        engine.posteriors(batch.chain, batch.emissions)  # raises, naming the sequence and the step
    with np.errstate(under="ignore"):
        weights = np.exp(logs - largest)
        sums = weights.sum(axis=1, keepdims=True)
        return weights / sums, float((largest + np.log(sums)).sum())


def _has_faint(counts: Floats, prior: Any, log_probabilities: Floats) -> bool:
    """Whether a possible event has a tiny count that no prior drowns."""
    is_faint = (counts < FAINT) & (log_probabilities > -np.inf)
    return bool(how_many(is_faint) and how_many(is_faint & np.less_equal(prior, 1)))


def _has_faint_state(batch: ScoredBatch, visits: Floats) -> bool:
    """Whether a state that can be entered has hardly any weight."""
    if not how_many(visits < FAINT):
        return False
    arrivals = batch.transmat - np.diag(batch.transmat.diagonal())
    return bool(((visits < FAINT) & (arrivals.any(axis=0) | (batch.log_start > -np.inf))).any())


def _has_faint_emission(model: Estimator, learnt: str, batch: ScoredBatch, emitted: Floats) -> bool:
    """For the families that count: whether a state has a tiny share of something that occurs."""
    if batch.symbols is not None and "e" in learnt:
        counts, rates = emitted.T, model.emissionprob_[:, batch.symbols]
    elif isinstance(model, hmm.MultinomialHMM) and "e" in learnt:
        counts, rates = emitted.T @ as_floats(batch.X), model.emissionprob_
    elif isinstance(model, hmm.PoissonHMM) and "l" in learnt:
        counts, rates = emitted.T @ as_floats(batch.X), model.lambdas_
    else:
        return False
    if counts.shape != rates.shape or not how_many(counts < FAINT):
        return False
    return bool(((counts < FAINT) & (rates > 0) & counts.any(axis=0)).any())
