"""What the two categorical models share."""

from collections.abc import Iterator
from inspect import unwrap
from typing import Any

import numpy as np
from hmmlearn._emissions import BaseCategoricalHMM

from hmmfast.compat._arrays import Array
from hmmfast.compat._patching import Replacement
from hmmfast.compat.hmmlearn import _peer
from hmmfast.compat.hmmlearn._peer import Estimator


class Categorical:
    """hmmlearn copies the public methods into each categorical class, to reword their docstrings.

    The copies would hide ours, so these three look past them to the base class.
    """

    def fit(self: Estimator, X: Any, lengths: Any = None) -> Any:
        return _base_of(self).fit(X, lengths)

    def decode(self: Estimator, X: Any, lengths: Any = None, algorithm: str | None = None) -> Any:
        return _base_of(self).decode(X, lengths, algorithm)

    def sample(
        self: Estimator, n_samples: int = 1, random_state: Any = None, currstate: int | None = None
    ) -> Any:
        return _base_of(self).sample(n_samples, random_state, currstate)

    def _check_and_set_n_features(self: Estimator, X: Array) -> None:
        # Widened, so that the largest symbol plus one can't wrap around.
        wide = X.astype(np.int64, copy=False) if X.dtype.kind in "iu" else X
        _peer.CategoricalHMM._check_and_set_n_features(self, wide)


def _base_of(model: Estimator) -> Any:
    return super(BaseCategoricalHMM, model)


def copies_in_subclasses(parent: Any = BaseCategoricalHMM) -> Iterator[Replacement]:
    """Replacements for the copies in classes that users defined before `install()`."""
    for subclass in parent.__subclasses__():
        for name in ("fit", "decode", "sample"):
            if unwrap(getattr(subclass, name)) is getattr(_peer.AbstractHMM, name):
                yield subclass, name, getattr(Categorical, name)
        yield from copies_in_subclasses(subclass)
