from hmmfast._support.model_file import StoredModel
from hmmfast.compat.jieba._patterns import Splitter
from hmmfast.compat.jieba._words import Words
from hmmfast.text._tokens import Cutter

class UnknownWordModel:
    def __init__(self, stored: StoredModel) -> None: ...

class AccurateCutter(Cutter):
    def __init__(
        self,
        words: Words,
        model: UnknownWordModel | None,
        split_text: Splitter | None = None,
        split_pool: Splitter | None = None,
    ) -> None: ...
    def tokens(self, text: str) -> list[tuple[str, int, int]]: ...

class UnknownWordCutter(AccurateCutter): ...
class SearchCutter(AccurateCutter): ...

class FullCutter(Cutter):
    def __init__(self, words: Words, split_text: Splitter | None = None) -> None: ...
