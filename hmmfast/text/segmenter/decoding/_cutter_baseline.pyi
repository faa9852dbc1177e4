from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.segmenter.decoding._scores import CompiledTables
from hmmfast.text.segmenter.decoding._user_words import UserWords

class BmesCutter(Cutter):
    def __init__(
        self,
        tables: CompiledTables,
        forced: UserWords | None = None,
        preferred: UserWords | None = None,
        is_for_search: bool = False,
    ) -> None: ...
    def steps(self, text: str, with_scores: bool = True) -> tuple[bytes, bytes, bytearray]: ...
