"""Counts from the log lattices: slower than the engine's, but precise however small they are."""

from functools import cached_property

import numpy as np

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats
from hmmfast.compat.hmmlearn._batch import ScoredBatch, total
from hmmfast.compat.hmmlearn._transition_counts import transition_counts


class LogLattices:
    """Each recursion runs when it is first needed."""

    def __init__(self, batch: ScoredBatch) -> None:
        self._batch = batch

    @cached_property
    def forward(self) -> tuple[Floats, float | Floats]:
        """Log alpha, and each sequence's log-likelihood."""
        batch = self._batch
        log_alpha, scores = engine.forward(batch.chain, batch.emissions)
        if total(scores) == -np.inf:
            engine.posteriors(batch.chain, batch.emissions)  # raises, naming the step
        return log_alpha, scores

    @cached_property
    def log_beta(self) -> Floats:
        return engine.backward(self._batch.chain, self._batch.emissions)

    @cached_property
    def log_emissions(self) -> Floats:
        batch = self._batch
        return batch.table if batch.rows is None else batch.table.take(batch.rows, axis=0)

    def posteriors(self, states: Array | slice = slice(None)) -> Floats:
        (log_alpha, scores), lengths = self.forward, self._batch.lengths
        logs = log_alpha[:, states] + self.log_beta[:, states]
        logs -= scores if lengths is None else np.repeat(scores, lengths)[:, np.newaxis]
        with np.errstate(under="ignore"):
            return np.exp(logs, out=logs)

    def start_counts(self) -> Floats:
        batch, firsts = self._batch, self._batch.first_steps()
        rows = firsts if batch.rows is None else batch.rows[firsts]
        logs = batch.log_start + batch.table[rows] + self.log_beta[firsts]
        with np.errstate(under="ignore"):
            weights = np.exp(logs - logs.max(axis=1, keepdims=True))
            return np.asarray((1 / weights.sum(axis=1)) @ weights)

    def transition_counts(self) -> Floats:
        batch, log_ahead = self._batch, self.log_emissions + self.log_beta
        return transition_counts(
            self.forward[0], batch.transmat, log_ahead, batch.nonempty_lengths()
        )
