"""`hmmlearn.vhmm`: the models that are trained by variational inference.

Each class takes the arguments and has the attributes of hmmlearn's class of the same name.
"""

import numpy as np
from hmmlearn import vhmm

from hmmfast.compat._arrays import Array, Floats, as_floats
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._categorical import Categorical
from hmmfast.compat.hmmlearn._densities import log_densities
from hmmfast.compat.hmmlearn._gaussian import Gaussian, update_about_means
from hmmfast.compat.hmmlearn._training import Statistics
from hmmfast.compat.hmmlearn.base import VariationalBaseHMM
from hmmfast.errors import InputError

__all__ = ["VariationalCategoricalHMM", "VariationalGaussianHMM"]

# Below this, setting up our densities costs more than they save.
_FEW_ROWS = 128


class VariationalCategoricalHMM(Categorical, vhmm.VariationalCategoricalHMM, VariationalBaseHMM):
    """Each state emits one of `n_features` symbols."""


class VariationalGaussianHMM(Gaussian, vhmm.VariationalGaussianHMM, VariationalBaseHMM):
    """Each state emits from a Gaussian."""

    def _compute_subnorm_log_likelihood(self, X: Array) -> Floats:
        formula = _peer.VariationalGaussianHMM._compute_subnorm_log_likelihood
        if len(X) < _FEW_ROWS:
            return as_floats(formula(self, X))
        # This is a Gaussian's log density plus a constant for each state. hmmlearn's formula, taken
        # at the means alone, gives the constants.
        means, kind = self.means_posterior_, self.covariance_type
        covars = (self.scale_posterior_.T / self.dof_posterior_).T
        peaks = formula(self, means)
        densities = log_densities(np.concatenate([means, X]), means, covars, kind)
        return as_floats(densities[len(means) :] + (peaks.diagonal() - densities.diagonal()))

    def _do_mstep(self, stats: Statistics) -> None:
        update = _peer.VariationalGaussianHMM._do_mstep
        if "m" in self.params:
            update_about_means(self, stats, update, "means_posterior_", "means_prior_")
        elif "c" in self.params:
            raise InputError(
                "params has 'c' without 'm', but means and covariances share one posterior"
            )
        else:
            update(self, stats)
