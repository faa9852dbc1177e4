from hmmfast.compat.jieba._patterns import Scanning
from hmmfast.compat.jieba._words import Words
from hmmfast.text._tokens import Cutter

class FullCutter(Cutter):
    def __init__(self, words: Words, scanning: Scanning) -> None: ...
