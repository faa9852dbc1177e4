"""What every format's reader gives."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from hmmfast._support.text_files import undecodable
from hmmfast.corpus.job import Job
from hmmfast.text.bulk._columns import Column

MAX_LISTED_FIELDS = 50


@dataclass
class Records:
    """A block of one file: the texts to cut, and what else a writer needs."""

    file: str
    texts: Column
    numbers: Sequence[int]  # the line or row of each text, from 1
    size: int  # in bytes, uncompressed
    rest: Any = None  # the other fields, in the format's own form
    unit: str = "line"
    n_skipped: int = 0  # texts that stand for no record
    bad: list[tuple[int, str | None, bytes]] = field(default_factory=list)
    # Where inputs are joined: the columns that folders such as day=1 stand for.
    partition: Mapping[str, str | int | None] = field(default_factory=dict)

    def refuse(self, number: int, data: bytes, reason: str | None) -> None:
        """Note a bad record. No reason means that it isn't in the job's encoding."""
        self.bad.append((number, reason, data))

    @property
    def n_good(self) -> int:
        return len(self.texts) - self.n_skipped - len(self.texts.invalid_rows)

    def faults(self, encoding: str) -> Iterator[tuple[str, bytes]]:
        """A message and the bytes of each bad record. Complete once `texts` has been cut."""
        invalid = [(self.numbers[row], None, self.texts[row]) for row in self.texts.invalid_rows]
        for number, reason, data in sorted([*self.bad, *invalid], key=lambda fault: fault[0]):
            if reason is None and self.unit == "line":
                yield str(undecodable(self.file, number, encoding)), data
            else:
                yield f"{self.file}, {self.unit} {number}: {reason or 'not valid UTF-8'}", data


def fault_in_fields(names: Iterable[str], job: Job, *, is_written: bool) -> str | None:
    """Why a record with these fields can't be used, if it can't."""
    names = list(names)
    if job.text_field not in names:
        listed = ", ".join(map(repr, names[:MAX_LISTED_FIELDS])) or "none"
        more = ", ..." if len(names) > MAX_LISTED_FIELDS else ""
        return f"no field {job.text_field!r}; the fields are {listed}{more}; name one with --field"
    if names.count(job.text_field) > 1:
        return f"there is more than one field {job.text_field!r}"
    for name in job.new_fields.values() if is_written else ():
        if name in names:
            return f"there is already a field {name!r}; name a new one with --output-field"
    return None
