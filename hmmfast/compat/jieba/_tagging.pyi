from collections.abc import Iterator

from hmmfast.compat.jieba._patterns import Scanning
from hmmfast.compat.jieba._tag_model import TagModel
from hmmfast.compat.jieba._words import EditedWords
from hmmfast.text.cutting._cutter import Cutter

class PossegCutter(Cutter):
    def __init__(
        self, words: EditedWords, scanning: Scanning, model: TagModel | None, whitespace: bool
    ) -> None: ...
    def pairs(self, text: str) -> list[pair]: ...

class pair:
    word: str
    flag: str
    def __init__(self, word: str, flag: str) -> None: ...
    def __iter__(self) -> Iterator[str]: ...
    def __lt__(self, other: pair) -> bool: ...
    def encode(self, arg: str) -> bytes: ...
