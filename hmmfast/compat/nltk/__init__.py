"""nltk's HMM tagger and trainer on hmmfast's engine.

Import the two classes from here and not from `nltk.tag.hmm`, or call `install()`.
"""

from hmmfast._support.extras import missing_extra
from hmmfast.compat._patching import Patch, method_replacements

try:
    from hmmfast.compat.nltk._classes import HiddenMarkovModelTagger, HiddenMarkovModelTrainer
except ModuleNotFoundError as error:
    raise missing_extra(error.name or "nltk", "nltk") from error

__all__ = ["HiddenMarkovModelTagger", "HiddenMarkovModelTrainer", "install", "uninstall"]

# Pickles name the classes by their public home.
HiddenMarkovModelTagger.__module__ = HiddenMarkovModelTrainer.__module__ = __name__

_patch = Patch(
    "nltk",
    ["3.9", "3.10"],
    lambda: method_replacements(HiddenMarkovModelTagger, HiddenMarkovModelTrainer),
)
install, uninstall = _patch.install, _patch.uninstall
