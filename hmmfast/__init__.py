"""A fast, exact hidden Markov model engine.

>>> import hmmfast
>>> hmmfast.cut("小明是中国人")
['小明', '是', '中国人']
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from hmmfast.arrays import *  # noqa: F403
    from hmmfast.errors import *  # noqa: F403
    from hmmfast.models import *  # noqa: F403
    from hmmfast.text.segmenter import Segmenter as Segmenter
    from hmmfast.text.segmenter import cut as cut
    from hmmfast.text.sentences import sentences as sentences
    from hmmfast.text.tagger import Tagger as Tagger
    from hmmfast.text.tagger.names import entities as entities
else:
    # Names load on first use, so that cutting text doesn't wait for NumPy to import.
    _NAMES = {
        "arrays": "OnlineFilter OnlineViterbi Transitions backward beam_search build_info"
        " expected_counts forward log_likelihood nbest posteriors sample_paths tag_constraints"
        " viterbi",
        "errors": "HmmfastError ImpossibleSequenceError InputError InputTypeError"
        " MissingExtraError ModelFileError",
        "models": "HMM MarkovChain",
        "text.segmenter": "Segmenter cut",
        "text.sentences": "sentences",
        "text.tagger": "Tagger",
        "text.tagger.names": "entities",
    }
    _HOMES = {name: home for home, names in _NAMES.items() for name in names.split()}
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'hmmfast' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"hmmfast.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
