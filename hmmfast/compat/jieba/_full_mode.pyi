from hmmfast.compat.jieba._patterns import Scanning
from hmmfast.compat.jieba._words import Words
from hmmfast.text.cutting._cutter import Cutter

class FullCutter(Cutter):
    def __init__(self, words: Words, scanning: Scanning, model: None, whitespace: bool) -> None: ...
