"""hmmlearn's models on hmmfast's engine.

Change the import to `from hmmfast.compat.hmmlearn import hmm`, or call `install()`.
"""

from collections.abc import Iterator

from hmmfast._support.extras import missing_extra
from hmmfast.compat._patching import Patch, Replacement, method_replacements

try:
    from hmmfast.compat.hmmlearn import base, hmm, vhmm
    from hmmfast.compat.hmmlearn._categorical import copies_in_subclasses
except ModuleNotFoundError as error:
    raise missing_extra(error.name or "hmmlearn", "hmmlearn") from error

__all__ = ["base", "hmm", "install", "uninstall", "vhmm"]


def _replacements() -> Iterator[Replacement]:
    yield from method_replacements(
        base.BaseHMM,
        base.VariationalBaseHMM,
        hmm.CategoricalHMM,
        hmm.GaussianHMM,
        hmm.GMMHMM,
        hmm.MultinomialHMM,
        hmm.PoissonHMM,
        vhmm.VariationalCategoricalHMM,
        vhmm.VariationalGaussianHMM,
    )
    yield from copies_in_subclasses()


_patch = Patch("hmmlearn", ["0.3.3"], _replacements)
install, uninstall = _patch.install, _patch.uninstall
