from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

FEATURES_PER_WORD: int

class Vocabulary:
    def __init__(
        self, text: str, lengths: _Array, labels: _Array, n_candidates: _Array, folding: _Array
    ) -> None: ...
    def write_features(self, words: list[str], keys: _Array) -> None: ...
    def __contains__(self, word: str) -> bool: ...
