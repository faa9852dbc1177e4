"""hmmlearn's own methods, noted before `install()` can replace any."""

from typing import Any

from hmmlearn import _emissions, base, hmm, vhmm

from hmmfast.compat._patching import originals

Model = Any
"""An hmmlearn estimator of any class: hmmlearn ships no types."""

AbstractHMM = originals(base._AbstractHMM)
BaseHMM = originals(base.BaseHMM)
VariationalBaseHMM = originals(base.VariationalBaseHMM)
CategoricalHMM = originals(hmm.CategoricalHMM)
GaussianHMM = originals(hmm.GaussianHMM)
GMMHMM = originals(hmm.GMMHMM)
MultinomialHMM = originals(hmm.MultinomialHMM)
VariationalGaussianHMM = originals(vhmm.VariationalGaussianHMM)

_STOCK_MODULES = frozenset(module.__name__ for module in (_emissions, base, hmm, vhmm))


def overrides(model: Model, *methods: str) -> bool:
    """Whether any of these methods is the user's own, and neither hmmlearn's nor ours."""
    for name in methods:
        # Unlike __module__, a function's globals are not copied by functools.wraps.
        module = getattr(getattr(model, name), "__globals__", {}).get("__name__", "")
        if module not in _STOCK_MODULES and not module.startswith("hmmfast."):
            return True
    return False
