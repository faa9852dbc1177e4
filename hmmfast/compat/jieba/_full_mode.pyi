from hmmfast.compat.jieba._patterns import Scanning
from hmmfast.compat.jieba._words import EditedWords
from hmmfast.text.cutting._cutter import Cutter

class FullCutter(Cutter):
    def __init__(
        self, words: EditedWords, scanning: Scanning, model: None, whitespace: bool
    ) -> None: ...
