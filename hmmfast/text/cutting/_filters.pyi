from collections.abc import Collection

from hmmfast.text.cutting._cutter import Cutter

class TokenFilter(Cutter):
    def __init__(
        self, source: Cutter, unwanted: bytes = b"", stop_words: Collection[str] = ()
    ) -> None: ...
