"""`hmmlearn.base`: the classes that users derive their own models from.

`install()` copies these methods onto hmmlearn's classes, so none of them may use a bare `super()`.
"""

from numbers import Integral
from typing import Any

import numpy as np
from hmmlearn import base
from hmmlearn.base import DECODER_ALGORITHMS, ConvergenceMonitor
from sklearn.utils.validation import check_is_fitted

from hmmfast._native.system import expect_temporaries
from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats, as_floats, describe_first, sums_to_one
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._batch import ScoredBatch, total, training_names
from hmmfast.compat.hmmlearn._inputs import (
    checked_lengths,
    checked_samples,
    refuse_missing,
    without_missing,
)
from hmmfast.compat.hmmlearn._peer import Estimator, overrides
from hmmfast.compat.hmmlearn._training import Statistics, expectation_step, maximisation_step
from hmmfast.compat.hmmlearn._transition_counts import transition_counts
from hmmfast.errors import InputError

__all__ = ["DECODER_ALGORITHMS", "BaseHMM", "ConvergenceMonitor", "VariationalBaseHMM"]


class _MonitorSetting:
    """An attribute whose later changes reach `monitor_`. Reading finds it on the instance."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, model: Estimator, value: object) -> None:
        model.__dict__[self._name] = value
        if hasattr(model, "monitor_"):
            setattr(model.monitor_, self._name, value)


def _check_fitted(model: Estimator) -> None:
    if not hasattr(model, "startprob_"):
        check_is_fitted(model, "startprob_")
    model._check()


def _without_empty(lengths: Any, n_samples: int) -> Any:
    """`lengths` as hmmlearn's own code can take it: as given, unless a sequence is empty."""
    checked = checked_lengths(lengths, n_samples)
    return lengths if checked is None or checked.all() else checked[checked > 0]


def _observed_part(X: Array, lengths: Any) -> tuple[Array, Any]:
    """What initialisation may learn from."""
    if not isinstance(X, np.ma.MaskedArray):
        return X, lengths
    X, observed_lengths, _ = without_missing(X, np.ravel(lengths))
    if not len(X):
        raise InputError("there is nothing to learn from: every row of X is masked")
    return X, _without_empty(observed_lengths, len(X))


class _OnEngine:
    """What the two base classes share."""

    tol = _MonitorSetting()
    n_iter = _MonitorSetting()
    verbose = _MonitorSetting()

    def fit(self: Estimator, X: Any, lengths: Any = None) -> Estimator:
        X = checked_samples(X)
        lengths = np.array([len(X)]) if lengths is None else _without_empty(lengths, len(X))
        seed = self.random_state
        self._init(*_observed_part(X, lengths))
        if isinstance(seed, Integral) and self.random_state is not seed:
            # Some families swap the seed for a generator. Refits need the seed back, while
            # `sample` goes on drawing from the generator.
            self._seeded_generator, self.random_state = (seed, self.random_state), seed
        self._check()
        self.monitor_._reset()
        expect_temporaries(2 * 8 * len(X) * int(self.n_components))  # emissions and posteriors
        for _ in range(self.n_iter):
            stats, log_likelihood = self._do_estep(X, lengths)
            lower_bound = self._compute_lower_bound(log_likelihood)
            maximisation_step(self, stats)
            self.monitor_.report(lower_bound)
            if self.monitor_.converged:
                break
        return self

    def decode(
        self: Estimator, X: Any, lengths: Any = None, algorithm: str | None = None
    ) -> tuple[float, Array]:
        _check_fitted(self)
        algorithm = algorithm or self.algorithm
        if algorithm not in DECODER_ALGORITHMS:
            raise InputError(f"Unknown decoder {algorithm!r}")
        X = checked_samples(X)
        if overrides(self, f"_decode_{algorithm}"):
            refuse_missing(X)
            lengths = _without_empty(lengths, len(X))
            own: tuple[float, Array] = _peer.AbstractHMM.decode(self, X, lengths, algorithm)
            return own
        implementation = "log" if algorithm == "viterbi" else self.implementation
        batch = ScoredBatch(self, X, checked_lengths(lengths, len(X)), implementation)
        if algorithm == "viterbi":
            path, scores = engine.viterbi(batch.chain, batch.emissions)
            return total(scores), path
        path = engine.posteriors(batch.chain, batch.emissions).probabilities.argmax(axis=1)
        return batch.log_joint(path), path

    def filter_proba(self: Estimator, X: Any, lengths: Any = None) -> Floats:
        """P(state at each row | its sequence up to that row), of shape (n_samples, n_components).

        Unlike `predict_proba`, it never looks ahead, so it suits live data and backtests.
        """
        _check_fitted(self)
        X = checked_samples(X)
        batch = ScoredBatch(self, X, checked_lengths(lengths, len(X)), self.implementation)
        return engine.filtered(batch.chain, batch.emissions).probabilities

    def sample(
        self: Estimator, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> tuple[Array, Array]:
        if n_samples < 0:
            raise InputError(f"n_samples is {n_samples}, which is negative")
        seed, generator = getattr(self, "_seeded_generator", (None, None))
        if random_state is None and seed == self.random_state:
            random_state = generator
        X, states = _peer.AbstractHMM.sample(self, n_samples, random_state, currstate)
        return (X, states) if n_samples else (X[:0], states[:0])

    def _score(
        self: Estimator, X: Any, lengths: Any = None, *, compute_posteriors: bool
    ) -> tuple[float, Floats]:
        _check_fitted(self)
        X = checked_samples(X)
        if overrides(self, "_score_log", "_score_scaling", "_compute_posteriors_log"):
            refuse_missing(X)
            own: tuple[float, Floats] = _peer.AbstractHMM._score(
                self, X, _without_empty(lengths, len(X)), compute_posteriors=compute_posteriors
            )
            return own
        batch = ScoredBatch(self, X, checked_lengths(lengths, len(X)), self.implementation)
        if compute_posteriors:
            posteriors, scores = engine.posteriors(batch.chain, batch.emissions)
            return total(scores), posteriors
        scores = engine.log_likelihood(batch.chain, batch.emissions)
        return total(scores), np.empty((0, self.n_components))

    def _do_estep(self: Estimator, X: Any, lengths: Any) -> tuple[Statistics, float]:
        return expectation_step(self, np.asanyarray(X), lengths)

    def _add_emission_statistics(
        self: Estimator, stats: Statistics, X: Array, posteriors: Floats
    ) -> None:
        """Add the family's statistics for all sequences at once."""
        # Given a lattice of one step, hmmlearn's hook counts no transitions.
        self._accumulate_sufficient_statistics(stats, X, posteriors[:1], posteriors, None, None)

    def _accumulate_sufficient_statistics_log(
        self: Estimator,
        stats: Statistics,
        X: Array,
        lattice: Floats,
        posteriors: Floats,
        fwdlattice: Floats,
        bwdlattice: Floats,
    ) -> None:
        stats["nobs"] += 1
        if "s" in self.params:
            stats["start"] += posteriors[0]
        if "t" in self.params and len(lattice) > 1:
            transmat = getattr(self, training_names(self).transitions)
            with np.errstate(under="ignore"):
                sources = as_floats(fwdlattice - np.logaddexp.reduce(fwdlattice[-1]))
            log_ahead, lengths = as_floats(lattice + bwdlattice), np.array([len(lattice)], np.int64)
            stats["trans"] += transition_counts(
                sources, as_floats(transmat), log_ahead, lengths, False
            )

    def _check_sum_1(self: Estimator, name: str) -> None:
        probabilities = getattr(self, name)
        if probabilities.min(initial=0) < 0:
            wrong = describe_first(name, probabilities, probabilities < 0)
            raise InputError(f"{wrong}, but a probability can't be negative")
        if not sums_to_one(probabilities):
            _peer.AbstractHMM._check_sum_1(self, name)


class BaseHMM(_OnEngine, base.BaseHMM):
    """The base of models trained by expectation-maximisation. It has hmmlearn's hooks."""

    def aic(self, X: Any, lengths: Any = None) -> float:
        _check_fitted(self)  # gives a hand-built model its n_features
        return float(_peer.BaseHMM.aic(self, X, lengths))

    def bic(self, X: Any, lengths: Any = None) -> float:
        _check_fitted(self)
        n_parameters = sum(self._get_n_fit_scalars_per_param().values())
        n_observed = len(without_missing(checked_samples(X), None)[0])
        return float(-2 * self.score(X, lengths=lengths) + n_parameters * np.log(n_observed))


class VariationalBaseHMM(_OnEngine, base.VariationalBaseHMM):
    """The base of models trained by variational inference. It has hmmlearn's hooks."""


_BaseHMM = BaseHMM  # the name in older programs, which hmmlearn keeps too
