from hmmfast.text._tokens import Cutter
from hmmfast.text._trie import Trie
from hmmfast.text.segmenter._scores import ScoreTables

class BmesCutter(Cutter):
    def __init__(self, tables: ScoreTables, has_rules: bool, user_words: Trie | None) -> None: ...
    def steps(self, text: str) -> tuple[list[int], list[int], list[int]]: ...
