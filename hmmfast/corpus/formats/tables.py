"""What CSV and workbooks share: a header below any title rows, and cells of joined tokens."""

from collections.abc import Sequence
from typing import Any

from hmmfast.corpus.formats.text import delimited_tags
from hmmfast.corpus.formats.writer import encoded
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import fault_in_fields
from hmmfast.text.bulk._delimited import Dialect
from hmmfast.text.bulk._parts import Offsets, Tags, Words
from hmmfast.text.bulk._writers import FieldWriter

MAX_ROWS_ABOVE_HEADER = 100


def find_header(rows: Sequence[list[str]], job: Job) -> tuple[int, bool]:
    """Which of a table's first rows is its header, and whether that has all the wanted names."""
    for index, row in enumerate(rows):
        has_names = set(job.text_fields) <= set(respelled(row, job))
        if has_names and all(_is_title(rows, above, row) for above in range(index)):
            return index, True
    fullest = max(rows, key=_n_filled)
    return next((i for i in range(len(rows)) if not _is_title(rows, i, fullest)), 0), False


def _n_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _is_title(rows: Sequence[list[str]], index: int, header: list[str]) -> bool:
    """Whether a row can't be the real header, with `header` as its data.

    That matters where a cell happens to hold a wanted name, as in a column `type` of "text".
    """
    row, width = rows[index], len(header)
    if _n_filled(row) == 0 or row[0].startswith("#"):
        return True
    if len(row) == width == 1:
        return any(_n_filled(below) == 0 for below in rows[index + 1 : rows.index(header)])
    # pandas leaves the first name empty, and R leaves it out.
    fits_as_header = len(row) == width or 1 < len(row) == width - 1
    is_sparse = 2 * _n_filled(row) <= _n_filled(header) and bool(row[0].strip())
    return is_sparse or not fits_as_header


def respelled(names: list[str], job: Job) -> list[str]:
    """Unless a name is exactly a wanted one, those that differ only in case or spaces become it."""
    absent = {name.casefold(): name for name in job.text_fields if name not in names}
    return [
        name if name in job.text_fields else absent.get(name.strip().casefold(), name)
        for name in names
    ]


def fault_in_header(names: list[str], job: Job, is_written: bool) -> str | None:
    new_fields = job.new_fields(is_flat=True) if is_written else []
    return fault_in_fields(names, job.text_fields, new_fields)


def cell_writer(job: Job, before_cell: bytes, dialect: Dialect | None) -> FieldWriter:
    """A writer of the new cells, in which each sentence has a line."""
    joined: Any = {"separator": job.delimiter.encode()}
    parts = {
        "tokens": Words(**joined, escapes=encoded(job.delimiter_escapes)),
        "tags": Tags(**joined, labels=delimited_tags(job)),
        "offsets": Offsets(**joined, middle=b".."),
    }
    chosen = [parts[result] for result in job.results(is_flat=True)]
    names = [before_cell] * len(job.new_fields(is_flat=True))
    list_syntax = b"\n", b"", b"", b""
    return FieldWriter(job.word_cutter, chosen, job.lowercase, names, list_syntax, dialect)
