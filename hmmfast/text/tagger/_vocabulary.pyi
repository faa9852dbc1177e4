from array import array
from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any] | array[int]

FEATURES_PER_WORD: int

class Vocabulary:
    def __init__(
        self, text: str, lengths: _Array, labels: _Array, n_options: _Array, folding: _Array
    ) -> None: ...
    def write_features(self, words: list[str], keys: _Array) -> None: ...
    def __contains__(self, word: str) -> bool: ...
