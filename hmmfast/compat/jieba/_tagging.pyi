from collections.abc import Iterator

from hmmfast._support.model_file import StoredModel
from hmmfast.compat.jieba._patterns import Splitter
from hmmfast.compat.jieba._words import Words
from hmmfast.text._tokens import Cutter

class TagModel:
    def __init__(self, stored: StoredModel) -> None: ...

class TagCutter(Cutter):
    def __init__(
        self,
        words: Words,
        model: TagModel | None,
        split_text: Splitter | None = None,
        split_pool: Splitter | None = None,
    ) -> None: ...
    def pairs(self, text: str) -> list[pair]: ...

class pair:
    word: str
    flag: str
    def __init__(self, word: str, flag: str) -> None: ...
    def __iter__(self) -> Iterator[str]: ...
    def __lt__(self, other: pair) -> bool: ...
    def encode(self, arg: str) -> bytes: ...
