from array import array

from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.tagger._tables import TagTables
from hmmfast.text.tagger._vocabulary import Vocabulary

class TagCutter(Cutter):
    def __init__(
        self,
        tables: TagTables | None,
        words_from: Cutter,
        tag_names: tuple[str, ...],
        split_from: int | None,
        listed: Vocabulary | None,
        caseless: Vocabulary | None,
        roles: bytes | None = None,
        types: array[int] | None = None,
    ) -> None: ...
    def with_listed_tags(self, other: Cutter) -> TagCutter: ...
    def tagged_spans(self, text: str) -> list[tuple[int, int, str]]: ...
