"""What every format's reader gives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from hmmfast._support.text_files import undecodable
from hmmfast.text.bulk._columns import Column

MAX_LISTED_FIELDS = 50


@dataclass
class Records:
    """A block of one file: the texts to cut, and what else a writer needs.

    `texts` has an item for each record and wanted field: a text, a null, or a list of items.
    """

    file: str
    texts: Column
    n_records: int  # less those that the reader refused
    size: int  # in bytes, uncompressed
    rest: Any = None  # the other fields, in the format's own form
    encoding: str = "utf-8"
    unit: str = "line"
    # The line or row of a text, for readers that leave it to the cutting to check the UTF-8.
    number_of: Callable[[int], int] = int
    partition: Mapping[str, str | int | None] = field(default_factory=dict)  # from folders' names
    bad: list[tuple[int, str | None, bytes]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.whole_texts = self.texts  # as they were before any split into sentences

    def split_into_sentences(self) -> None:
        from hmmfast.text.bulk._splitter import Splitter  # few jobs need these
        from hmmfast.text.sentences import SentenceCutter

        self.texts = Splitter(SentenceCutter()).split(self.whole_texts)

    def refuse(self, number: int, data: bytes, reason: str | None) -> None:
        """Note a bad record. No reason means that it isn't in its file's encoding."""
        self.bad.append((number, reason, data))

    def _undecoded(self) -> dict[int, bytes]:
        return {self.number_of(i): self.whole_texts[i] for i in self.whole_texts.invalid_rows}

    @property
    def n_good(self) -> int:
        return self.n_records - len(self._undecoded())

    def faults(self) -> Iterator[tuple[str, bytes]]:
        """A message and the bytes of each bad record. Complete once `texts` has been cut."""
        undecoded = [(number, None, data) for number, data in self._undecoded().items()]
        for number, reason, data in sorted([*self.bad, *undecoded], key=lambda fault: fault[0]):
            if reason is None and self.unit == "line":
                yield str(undecodable(self.file, number, self.encoding)), data
            else:
                reason = reason or f"not valid {self.encoding.upper()}"
                yield f"{self.file}, {self.unit} {number}: {reason}", data


# A reader finds where records end, which only one thread can do. It leaves the rest to this.
Unparsed = Callable[[], Records]


def missing_field(wanted: str, names: list[str]) -> str:
    listed = ", ".join(map(repr, names[:MAX_LISTED_FIELDS])) or "none"
    more = ", ..." if len(names) > MAX_LISTED_FIELDS else ""
    return f"no field {wanted!r}; the fields are {listed}{more}; name one with --field"


def fault_in_fields(names: list[str], wanted: Iterable[str], new: Iterable[str]) -> str | None:
    """Why a record with these fields can't be used, if it can't."""
    for name in wanted:
        if name not in names:
            return missing_field(name, names)
        if names.count(name) > 1:
            return f"there is more than one field {name!r}"
    for name in new:
        if name in names:
            return f"there is already a field {name!r}; name a new one with --output-field"
    return None
