from collections.abc import Sequence

from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._delimited import Dialect
from hmmfast.text.bulk._parts import Part
from hmmfast.text.bulk._scanner import Scanner
from hmmfast.text.cutting._cutter import Cutter

class PartWriter(Scanner):
    def __init__(self, cutter: Cutter, parts: Sequence[Part], lowercase: bool, /) -> None: ...
    def write(self, texts: Column) -> memoryview: ...

class FieldWriter(PartWriter):
    def __init__(
        self,
        cutter: Cutter,
        parts: Sequence[Part],
        lowercase: bool,
        names: Sequence[bytes],
        list_syntax: Sequence[bytes],
        dialect: Dialect | None,
        /,
    ) -> None: ...
    def extend(
        self,
        texts: Column,
        heads: Column | None,
        frame: tuple[bytes, bytes, bytes],
        head_part: Part | None = None,
    ) -> memoryview: ...
