from collections.abc import Collection

from hmmfast.text.cutting._cutter import Cutter

class TokenFilter(Cutter):
    def __init__(
        self,
        source: Cutter,
        unwanted: bytes = b"",
        stop_words: Collection[str] = (),
        ignore_case: bool = False,
        keep_tags: Collection[str] = (),
    ) -> None: ...

class BorrowedTags(Cutter):
    def __init__(self, source: Cutter, tagged: Cutter) -> None: ...
