"""The emission families' log densities and moments, on the kernels of `densities.pxi`."""

from typing import TYPE_CHECKING

import numpy as np
from hmmlearn.stats import log_multivariate_normal_density
from scipy.special import gammaln, xlogy

from hmmfast._kernels.builds import load_build
from hmmfast.compat._arrays import Array, Floats, as_floats, describe_first
from hmmfast.errors import InputError

if TYPE_CHECKING:
    from hmmfast._kernels.builds import densities_baseline as kernels
else:
    kernels = load_build("densities")

_LOG_TWO_PI = np.log(2 * np.pi)
_SMALLEST_VARIANCE = np.finfo(np.float64).tiny
# With more features than this, full covariances are work for BLAS.
_MOST_LOOPED_FEATURES = 24
_BLAS_ROWS = 1024


def has_matrices(covariance_type: str) -> bool:
    return covariance_type in ("full", "tied")


def log_densities(X: Array, means: Array, covars: Array, covariance_type: str) -> Floats:
    """Each row's log density under each Gaussian; `covars` has hmmlearn's compact shape."""
    X, means, covars = as_floats(X), as_floats(means), as_floats(covars)
    n_states, n_features = means.shape
    full = has_matrices(covariance_type)
    if full:
        try:
            factors = np.linalg.cholesky(covars)
        except np.linalg.LinAlgError:
            # hmmlearn widens a nearly singular matrix, and refuses any worse.
            return as_floats(log_multivariate_normal_density(X, means, covars, covariance_type))
        spreads = np.empty((n_states, n_features, n_features))
        spreads[:] = factors
        log_determinants = 2 * np.log(spreads.diagonal(axis1=1, axis2=2)).sum(axis=1)
    else:
        if covariance_type == "spherical":
            covars = covars.reshape(len(covars), -1)
        spreads = np.maximum(covars, _SMALLEST_VARIANCE, out=np.empty_like(means))
        log_determinants = np.log(spreads).sum(axis=1)
    constants = n_features * _LOG_TWO_PI + log_determinants
    if full and n_features > _MOST_LOOPED_FEATURES and len(X) > n_features:
        return as_floats(-0.5 * (constants + _distances_by_blas(X, means, spreads)))
    return kernels.gaussian_log_densities(X, means, spreads.reshape(n_states, -1), constants, full)


def _distances_by_blas(X: Floats, means: Floats, factors: Floats) -> Floats:
    distances = np.empty((len(X), len(means)))
    for state, whitener in enumerate(np.linalg.inv(factors)):
        for first in range(0, len(X), _BLAS_ROWS):
            rows = slice(first, first + _BLAS_ROWS)
            whitened = (X[rows] - means[state]) @ whitener.T
            distances[rows, state] = np.einsum("ij,ij->i", whitened, whitened)
    return distances


def moments(
    X: Floats, weights: Floats, origins: Floats, full: bool
) -> tuple[Floats, Floats, Floats]:
    """Each state's weighted sums of 1, of (x - origin), and of its square or outer product."""
    n_states, n_features = origins.shape
    if not full or n_features <= _MOST_LOOPED_FEATURES:
        return kernels.weighted_moments(X, weights, origins, full)
    sums, squares = np.zeros_like(origins), np.zeros((n_states, n_features, n_features))
    for first in range(0, len(X), _BLAS_ROWS):
        rows = slice(first, first + _BLAS_ROWS)
        for state, roots in enumerate(np.sqrt(weights[rows].T)):
            scaled = (X[rows] - origins[state]) * roots[:, np.newaxis]
            sums[state] += roots @ scaled
            squares[state] += scaled.T @ scaled
    return weights.sum(axis=0), sums, squares


def poisson_log_masses(X: Array, rates: Array) -> Floats:
    """SciPy's `poisson.logpmf`, summed over the features, with each logarithm taken once."""
    counts, rates = as_floats(X), as_floats(rates)
    if not rates.min() >= 0:
        wrong = describe_first("lambdas_", rates, ~(rates >= 0))
        raise InputError(f"{wrong}, but a rate must be 0 or more")
    are_whole = X.dtype.kind in "iu" or (counts == np.rint(counts)).all()
    if are_whole and X.min(initial=0) >= 0 and (largest := int(X.max(initial=0))) < X.size:
        log_factorials = gammaln(np.arange(1, largest + 2)).take(X.astype(np.intp, copy=False))
    else:
        is_count = (counts >= 0) & (counts == np.rint(counts))
        log_factorials = np.where(is_count, gammaln(counts + 1), np.inf)  # others are impossible
        counts = counts * is_count
    return kernels.poisson_log_masses(counts, as_floats(log_factorials), rates, xlogy(1, rates))
