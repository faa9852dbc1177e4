"""pytorch-crf's `CRF` layer on hmmfast's engine.

Change the import to `from hmmfast.compat.torchcrf import CRF`, or call `install()`.
"""

from hmmfast._support.extras import missing_extra
from hmmfast.compat._patching import Patch, method_replacements

try:
    from hmmfast.compat.torchcrf._layer import CRF
except ModuleNotFoundError as error:
    raise missing_extra(error.name or "torchcrf", "torch") from error

__all__ = ["CRF", "install", "uninstall"]

CRF.__module__ = __name__  # Pickles name the class by its public home.

_patch = Patch("torchcrf", ["0.7.2"], lambda: method_replacements(CRF), package="pytorch-crf")
install, uninstall = _patch.install, _patch.uninstall
