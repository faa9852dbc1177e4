"""What the two plain Gaussian models share: statistics that keep their precision, and `covars_`."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from hmmlearn.utils import fill_covars

from hmmfast.compat._arrays import Array, Floats, as_floats, describe_first, how_many
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._densities import has_matrices, log_densities, moments
from hmmfast.compat.hmmlearn._peer import Estimator
from hmmfast.compat.hmmlearn._training import Statistics
from hmmfast.errors import InputError

# A state with less posterior weight than this has nothing to be estimated from.
_NO_WEIGHT = 1e-300


class _CentredMoments(NamedTuple):
    """An E-step's moments about a point near each state's mean, which stay precise far from 0."""

    origins: Floats
    about_origins: Statistics
    about_zero: Statistics


def _centred_moments(X: Floats, posteriors: Floats, means: Floats, full: bool) -> _CentredMoments:
    origins = means
    weights, sums, squares = moments(X, posteriors, origins, full)
    shifts = sums / np.maximum(weights, _NO_WEIGHT)[:, np.newaxis]
    # A mean that moves by over ten standard deviations is too far from its data to be the origin.
    if how_many(shifts * sums > 0.99 * (squares.diagonal(axis1=1, axis2=2) if full else squares)):
        origins = posteriors.T @ X / np.maximum(weights, _NO_WEIGHT)[:, np.newaxis]
        weights, sums, squares = moments(X, posteriors, origins, full)
    raw_sums = sums + weights[:, np.newaxis] * origins
    if full:
        shift = origins[:, :, np.newaxis] * (sums + raw_sums)[:, np.newaxis, :]
        key, shift = "obs*obs.T", (shift + shift.transpose(0, 2, 1)) / 2
    else:
        key, shift = "obs**2", origins * (sums + raw_sums)
    return _CentredMoments(
        origins,
        {"obs": sums, key: squares},
        {"post": weights, "obs": raw_sums, key: squares + shift},
    )


class Gaussian:
    """Densities, statistics and covariance shapes for GaussianHMM and its variational twin."""

    @property
    def covars_(self: Estimator) -> Array:
        """One full matrix for each state."""
        covars, kind = self._covars_, self.covariance_type
        if kind == "spherical":
            n_features = getattr(self, "n_features", None) or np.shape(self.means_)[1]
            return as_floats(covars.reshape(len(covars), -1, 1) * np.eye(n_features))
        return np.asarray(fill_covars(covars, kind, self.n_components))

    @covars_.setter
    def covars_(self: Estimator, covars: Any) -> None:
        _peer.GaussianHMM.covars_.fset(self, _compact(np.asarray(covars), self.covariance_type))

    def _compute_log_likelihood(self: Estimator, X: Array) -> Floats:
        return log_densities(X, self.means_, self._covars_, self.covariance_type)

    def _needs_sufficient_statistics_for_mean(self: Estimator) -> bool:
        return "m" in self.params or "c" in self.params

    def _add_emission_statistics(
        self: Estimator, stats: Statistics, X: Array, posteriors: Floats
    ) -> None:
        if not self._needs_sufficient_statistics_for_mean():
            return
        full = has_matrices(self.covariance_type)
        self._centred = _centred_moments(as_floats(X), posteriors, as_floats(self.means_), full)
        # Subclasses read `stats`, so it holds hmmlearn's moments about zero.
        for key, value in self._centred.about_zero.items():
            stats[key] += value


def _compact(covars: Array, covariance_type: str) -> Array:
    """Undo what reading `covars_` does, if these are full matrices of the model's own kind."""
    if covars.ndim == 3 and covars.size and covars.shape[1] == covars.shape[2]:
        if covariance_type == "tied" and (covars == covars[0]).all():
            return np.asarray(covars[0])
        if not has_matrices(covariance_type) and (covars == covars * np.eye(covars.shape[1])).all():
            return covars.diagonal(axis1=1, axis2=2)
    return covars


def update_about_means(
    model: Estimator,
    stats: Statistics,
    update: Callable[[Estimator, Statistics], None],
    means_name: str,
    prior_name: str,
    old_covars: Array | None = None,
) -> None:
    """Run hmmlearn's M-step `update` with each state's origin moved close to its data.

    About zero, its variances are a difference of two large numbers. Statistics that a subclass
    has gathered or changed are used as they are. A state with no weight keeps its `old_covars`.
    """
    centred, origins = model.__dict__.pop("_centred", None), 0.0
    if centred and not any(how_many(stats[key] != own) for key, own in centred.about_zero.items()):
        origins, stats = centred.origins, stats | centred.about_origins

    means, prior = getattr(model, means_name), getattr(model, prior_name)
    # A state with no data would get 0 / 0, and that NaN would spread to a tied covariance. Give it
    # one observation of negligible weight at its old mean.
    idle = stats["post"] < _NO_WEIGHT
    if how_many(idle):
        stats = stats | {
            "post": np.where(idle, _NO_WEIGHT, stats["post"]),
            "obs": np.where(idle[:, np.newaxis], _NO_WEIGHT * (means - origins), stats["obs"]),
        }
    setattr(model, means_name, means - origins)
    setattr(model, prior_name, np.subtract(prior, origins))
    try:
        update(model, stats)
        if "m" in model.params:
            means = getattr(model, means_name) + origins
    finally:
        setattr(model, means_name, means)
        setattr(model, prior_name, prior)

    covars, kind = model._covars_, model.covariance_type
    if old_covars is not None and kind != "tied":
        for state in idle.nonzero()[0]:
            covars[state] = old_covars[state]
    variances = covars.diagonal(axis1=-2, axis2=-1) if has_matrices(kind) else covars
    if how_many(variances < 0):
        wrong = describe_first("variance", variances, variances < 0)
        raise InputError(f"after an M-step, {wrong}; check the priors, and centre the data")
