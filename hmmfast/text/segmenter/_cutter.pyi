from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.segmenter._scores import ScoreTables
from hmmfast.text.segmenter._user_words import UserWords

class BmesCutter(Cutter):
    def __init__(
        self, tables: ScoreTables, has_rules: bool, user_words: UserWords | None
    ) -> None: ...
    def steps(self, text: str) -> tuple[list[int], list[int], list[int]]: ...
