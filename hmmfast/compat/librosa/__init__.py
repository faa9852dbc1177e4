"""librosa's Viterbi decoders on hmmfast's engine.

Change the import to `from hmmfast.compat.librosa import sequence`, or call `install()`.
"""

from collections.abc import Iterator
from importlib import import_module

from hmmfast._support.extras import missing_extra
from hmmfast.compat._patching import Patch, Replacement

try:
    from hmmfast.compat.librosa import _pyin, sequence
except ModuleNotFoundError as error:
    raise missing_extra(error.name or "librosa", "librosa") from error

__all__ = ["install", "sequence", "uninstall"]


def _replacements() -> Iterator[Replacement]:
    for name in ("viterbi", "viterbi_discriminative", "viterbi_binary"):
        yield import_module("librosa.sequence"), name, getattr(sequence, name)
    yield import_module("librosa.core.pitch"), "sequence", _pyin


_patch = Patch("librosa", ["0.11", "1.0", "1.1"], _replacements)
install, uninstall = _patch.install, _patch.uninstall
