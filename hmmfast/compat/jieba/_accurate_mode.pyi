from hmmfast._support.model_file import StoredModel
from hmmfast.compat.jieba._patterns import Scanning
from hmmfast.compat.jieba._words import EditedWords
from hmmfast.text.cutting._cutter import Cutter

class UnknownWordModel:
    def __init__(self, stored: StoredModel) -> None: ...

class AccurateCutter(Cutter):
    def __init__(
        self,
        words: EditedWords,
        scanning: Scanning,
        model: UnknownWordModel | None,
        whitespace: bool,
    ) -> None: ...
    def tokens(self, text: str) -> list[tuple[str, int, int]]: ...

class UnknownWordCutter(AccurateCutter): ...
class SearchCutter(AccurateCutter): ...
