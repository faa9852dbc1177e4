from collections.abc import Iterable

from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._scanner import Scanner
from hmmfast.text.cutting._cutter import Cutter

class Part:
    def __init__(
        self,
        *,
        opening: bytes = b"",
        separator: bytes = b"",
        closing: bytes = b"",
        null: bytes = b"",
        empty: bytes | None = None,
        middle: bytes = b"",
        labels: list[bytes] | None = None,
        escapes: dict[bytes, bytes] | None = None,
    ) -> None: ...

class Text(Part): ...
class Words(Part): ...
class Tags(Part): ...
class Offsets(Part): ...
class ConlluRows(Part): ...

class RecordWriter(Scanner):
    def __init__(self, cutter: Cutter, parts: Iterable[Part], /) -> None: ...
    def write(self, texts: Column, objects: Column | None = None) -> memoryview: ...
