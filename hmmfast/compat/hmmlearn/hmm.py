"""`hmmlearn.hmm`: the models that are trained by expectation-maximisation.

Each class takes the arguments and has the attributes of hmmlearn's class of the same name.
"""

import numpy as np
from hmmlearn import hmm
from hmmlearn.hmm import COVARIANCE_TYPES

from hmmfast.compat._arrays import Array, Floats, as_floats
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._categorical import Categorical
from hmmfast.compat.hmmlearn._densities import (
    has_matrices,
    log_densities,
    moments,
    poisson_log_masses,
)
from hmmfast.compat.hmmlearn._gaussian import Gaussian, update_about_means
from hmmfast.compat.hmmlearn._training import Statistics
from hmmfast.compat.hmmlearn.base import BaseHMM
from hmmfast.errors import InputError

__all__ = [
    "COVARIANCE_TYPES",
    "GMMHMM",
    "BaseHMM",
    "CategoricalHMM",
    "GaussianHMM",
    "MultinomialHMM",
    "PoissonHMM",
]


class CategoricalHMM(Categorical, hmm.CategoricalHMM, BaseHMM):
    """Each state emits one of `n_features` symbols."""


class GaussianHMM(Gaussian, hmm.GaussianHMM, BaseHMM):
    """Each state emits from a Gaussian."""

    def _do_mstep(self, stats: Statistics) -> None:
        update = _peer.GaussianHMM._do_mstep
        if self._needs_sufficient_statistics_for_mean():
            old_covars = self._covars_ if "c" in self.params else None
            update_about_means(self, stats, update, "means_", "means_prior", old_covars)
        else:
            update(self, stats)


class GMMHMM(hmm.GMMHMM, BaseHMM):
    """Each state emits from a mixture of `n_mix` Gaussians."""

    def _get_n_fit_scalars_per_param(self) -> dict[str, int]:
        counts: dict[str, int] = _peer.GMMHMM._get_n_fit_scalars_per_param(self)
        return counts | {"w": self.n_components * (self.n_mix - 1)}

    def _compute_log_weighted_gaussian_densities(self, X: Array, i_comp: int) -> Floats:
        densities = log_densities(
            X, self.means_[i_comp], self.covars_[i_comp], self.covariance_type
        )
        with np.errstate(divide="ignore"):
            return as_floats(densities + np.log(self.weights_[i_comp]))

    def _compute_log_likelihood(self, X: Array) -> Floats:
        log_frames = np.empty((len(X), self.n_components))
        for state in range(self.n_components):
            log_frames[:, state] = _mixture(self, X, state)[0]
        return log_frames

    def _add_emission_statistics(self, stats: Statistics, X: Array, posteriors: Floats) -> None:
        X, kind = as_floats(X), self.covariance_type
        for state, means in enumerate(as_floats(self.means_)):
            weights = as_floats((_mixture(self, X, state)[1] * posteriors[:, state]).T)
            totals, _, squares = moments(X, weights, means, has_matrices(kind))
            stats["post_mix_sum"][state] += totals
            stats["post_sum"][state] += totals.sum()
            if "m" in self.params:
                stats["m_n"][state] += weights.T @ X
            if "c" in self.params:
                shared_axes = {"tied": (0,), "spherical": (1,)}.get(kind, ())
                stats["c_n"][state] += squares.sum(axis=shared_axes)


def _mixture(model: GMMHMM, X: Array, state: int) -> tuple[Floats, Floats]:
    """A state's log density at each row, and each Gaussian's share of it: (n_mix, n_samples)."""
    shares = as_floats(model._compute_log_weighted_gaussian_densities(X, state).T)
    largest = shares.max(axis=0, initial=np.finfo(np.float64).min)
    with np.errstate(under="ignore", divide="ignore"):
        shares = np.exp(shares - largest)
        sums = shares.sum(axis=0)
        return largest + np.log(sums), shares / np.maximum(sums, 1)


class MultinomialHMM(hmm.MultinomialHMM, BaseHMM):
    """Each state emits a vector of counts that add up to `n_trials`."""

    def _check_and_set_n_features(self, X: Array) -> None:
        if X.shape[1] == 1:
            raise InputError(
                "X has one column, but MultinomialHMM takes a column of counts for each symbol;"
                " for a column of symbols, use CategoricalHMM"
            )
        _peer.MultinomialHMM._check_and_set_n_features(self, X)


class PoissonHMM(hmm.PoissonHMM, BaseHMM):
    """Each state emits independent Poisson counts."""

    def _compute_log_likelihood(self, X: Array) -> Floats:
        return poisson_log_masses(np.asarray(X), self.lambdas_)

    def _add_emission_statistics(self, stats: Statistics, X: Array, posteriors: Floats) -> None:
        if "l" in self.params:
            stats["post"] += np.ones(len(X)) @ posteriors
            stats["obs"] += posteriors.T @ as_floats(X)
