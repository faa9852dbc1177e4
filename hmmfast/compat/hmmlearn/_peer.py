"""hmmlearn's own methods, noted before `install()` can replace any."""

from typing import Any

from hmmlearn import _emissions, base, hmm, vhmm

from hmmfast.compat._patching import original_methods

Estimator = Any
"""An hmmlearn estimator of any class: hmmlearn ships no types."""

AbstractHMM = original_methods(base._AbstractHMM)
BaseHMM = original_methods(base.BaseHMM)
VariationalBaseHMM = original_methods(base.VariationalBaseHMM)
CategoricalHMM = original_methods(hmm.CategoricalHMM)
GaussianHMM = original_methods(hmm.GaussianHMM)
GMMHMM = original_methods(hmm.GMMHMM)
MultinomialHMM = original_methods(hmm.MultinomialHMM)
VariationalGaussianHMM = original_methods(vhmm.VariationalGaussianHMM)

_STOCK_MODULES = frozenset(module.__name__ for module in (_emissions, base, hmm, vhmm))


def overrides(model: Estimator, *methods: str) -> bool:
    """Whether any of these methods is the user's own, and neither hmmlearn's nor ours."""
    for name in methods:
        # Unlike __module__, a function's globals are not copied by functools.wraps.
        module = getattr(getattr(model, name), "__globals__", {}).get("__name__", "")
        if module not in _STOCK_MODULES and not module.startswith("hmmfast."):
            return True
    return False
