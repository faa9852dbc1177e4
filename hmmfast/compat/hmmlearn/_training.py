"""The E-step over a whole batch, and the guard around each M-step."""

from math import isfinite
from typing import Any

import numpy as np

from hmmfast.arrays import engine
from hmmfast.compat._arrays import (
    Array,
    Floats,
    describe_first,
    how_many,
    sums_to_one,
)
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._batch import ScoredBatch, total, training_names
from hmmfast.compat.hmmlearn._counts import BatchCounts, expected_counts, precise_counts
from hmmfast.compat.hmmlearn._inputs import checked_lengths, refuse_missing, spans
from hmmfast.compat.hmmlearn._peer import Estimator, overrides
from hmmfast.errors import InputError

Statistics = dict[str, Any]

# GMMHMM's M-step computes (weight + 1) - 1, which turns a weight below this into noise or 0.
_LOST_IN_ROUNDING = 1e-12
_LOG_SMALLEST_SCALE = np.log(1e-300)
_DISTRIBUTIONS = ("startprob_", "transmat_", "emissionprob_", "weights_")


def expectation_step(model: Estimator, X: Array, given_lengths: Any) -> tuple[Statistics, float]:
    """hmmlearn's sufficient statistics, and the log-likelihood."""
    lengths = checked_lengths(given_lengths, len(X))
    wants_lattices = overrides(
        model,
        "_accumulate_sufficient_statistics",
        "_accumulate_sufficient_statistics_log",
        "_accumulate_sufficient_statistics_scaling",
    )
    if overrides(model, "_fit_log", "_fit_scaling", "_compute_posteriors_log") or (
        wants_lattices and model.implementation == "scaling"
    ):
        # The subclass builds its own lattices, or reads those of hmmlearn's scaled pass.
        refuse_missing(X)
        result: tuple[Statistics, float] = _peer.AbstractHMM._do_estep(model, X, given_lengths)
        return result

    stats = model._initialize_sufficient_statistics()
    model._estep_begin()
    names = training_names(model)
    if wants_lattices and overrides(model, names.log_hook, names.plain_hook):
        # The emission hook may store values for the other, so they alternate as in hmmlearn.
        batches = (
            ScoredBatch(model, X[span], None, "log", names) for span in spans(lengths, len(X))
        )
        return stats, sum(_accumulate_per_sequence(model, stats, batch) for batch in batches)
    batch = ScoredBatch(model, X, lengths, model.implementation, names)
    if wants_lattices:
        return stats, _accumulate_per_sequence(model, stats, batch)
    if model.implementation == "scaling" and batch.symbols is None:
        _refuse_underflow(batch.table, batch.is_observed)

    counts = expected_counts(model, batch)
    chain = _with_chain_counts(model, stats, batch, counts)
    if batch.symbols is None:
        model._add_emission_statistics(stats, batch.X, counts.emitted)
    elif "e" in model.params:
        stats["obs"][:, batch.symbols] += counts.emitted.T
    stats.update(chain)
    return stats, counts.log_likelihood


def _with_chain_counts(
    model: Estimator, stats: Statistics, batch: ScoredBatch, counts: BatchCounts
) -> Statistics:
    """The chain's statistics, to restore after a hook that adds its own to them."""
    return {
        "nobs": stats["nobs"] + len(batch.nonempty_lengths()),
        "start": stats["start"] + (counts.start if "s" in model.params else 0),
        "trans": stats["trans"] + (counts.moves if "t" in model.params else 0),
    }


def _accumulate_per_sequence(model: Estimator, stats: Statistics, batch: ScoredBatch) -> float:
    """Run the recursions once for the batch, and hand the user's hook each sequence's part."""
    log_alpha, scores = engine.forward(batch.chain, batch.emissions)
    if total(scores) == -np.inf:
        engine.posteriors(batch.chain, batch.emissions)  # raises, naming the step
    log_beta = engine.backward(batch.chain, batch.emissions)
    step_scores = scores if batch.lengths is None else np.repeat(scores, batch.lengths)[:, None]
    with np.errstate(under="ignore"):
        posteriors = np.exp(log_alpha + log_beta - step_scores)
        posteriors /= posteriors @ np.ones((posteriors.shape[1], 1))
    chain = {}
    if batch.is_observed is not None:  # The hook sees no gaps, so its chain counts would be wrong.
        chain = _with_chain_counts(model, stats, batch, precise_counts(batch))
    by_step = batch.log_emissions(), posteriors, log_alpha, log_beta
    parts = [batch.X, *map(batch.observed, by_step)]
    for span in spans(batch.observed_lengths, len(batch.X)):
        model._accumulate_sufficient_statistics(stats, *[part[span] for part in parts])
    stats.update(chain)
    return total(scores)


def _refuse_underflow(log_frames: Floats, is_observed: Array | None) -> None:
    """The engine could go on, but hmmlearn's own tests require this error of "scaling"."""
    if log_frames.min() < _LOG_SMALLEST_SCALE:
        lost = np.flatnonzero((log_frames < _LOG_SMALLEST_SCALE).all(axis=1))
        if len(lost):
            row = lost[0] if is_observed is None else is_observed.nonzero()[0][lost[0]]
            raise InputError(
                f"the likelihood of row {row} underflows in every state; use implementation='log'"
            )


def maximisation_step(model: Estimator, stats: Statistics) -> None:
    """Run the model's M-step. What had no data keeps its value; any other NaN is an error."""
    before = {
        name: value.copy()
        for name, value in vars(model).items()
        if name.endswith("_") and isinstance(value, np.ndarray) and value.dtype.kind in "iuf"
    }
    with np.errstate(invalid="ignore", divide="ignore"):
        model._do_mstep(stats)
    after = model.__dict__
    for name, old in before.items():
        new = after.get(name)
        if not isinstance(new, np.ndarray) or new.shape != old.shape or _is_sound(name, new):
            continue
        idle = _without_data(name, old, new, stats)
        if idle is not None and idle.any():
            new[idle] = old[idle]
        if np.isnan(new).any() and not np.isnan(old).any():
            wrong = describe_first(name, new, np.isnan(new))
            after.update(before)
            raise InputError(f"after an M-step, {wrong}; the model keeps its previous parameters")


def _is_sound(name: str, parameter: Array) -> bool:
    """A quick test that there is no NaN, no infinity and no distribution of all zeros."""
    if not isfinite(np.vdot(parameter, parameter)):
        return False
    return (
        name not in _DISTRIBUTIONS
        or how_many(parameter) == parameter.size
        or bool(parameter.any(axis=-1).all())
    )


def _without_data(name: str, old: Array, new: Array, stats: Statistics) -> Array | None:
    """A mask over the leading axes of a parameter: where the M-step divided nothing by nothing."""
    # A subclass may use one of these names for something that is no distribution.
    if name in _DISTRIBUTIONS and sums_to_one(old):
        return np.asarray(~(abs(new).sum(axis=-1) > 0))
    if name in ("means_", "covars_", "lambdas_"):
        for key in ("post_mix_sum", "post_sum", "post"):
            weights = stats.get(key)
            if isinstance(weights, np.ndarray) and weights.shape == new.shape[: weights.ndim]:
                broken = ~np.isfinite(new).reshape(*weights.shape, -1).all(axis=-1)
                return np.asarray(broken & (weights < _LOST_IN_ROUNDING))
    return None
