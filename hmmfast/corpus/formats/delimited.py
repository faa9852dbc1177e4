"""CSV and TSV. The new fields are added to each row's own text, so its quoting is kept."""

import csv
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

from hmmfast._support.text_files import undecodable
from hmmfast.corpus.formats.text import delimited_tags
from hmmfast.corpus.formats.writer import Writer, encoded
from hmmfast.corpus.io.blocks import BLOCK_SIZE, MAX_LINE_SIZE, read_blocks
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, fault_in_fields
from hmmfast.errors import InputError
from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._writers import Offsets, Part, RecordWriter, Tags, Words

SEPARATORS = ",\t;|"
FORMULA_STARTS = tuple(start.encode() for start in "=+-@＝＋－＠\t\r")
FIELD_END = b"\xff"  # never part of UTF-8


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    separator: str
    is_quoted: bool
    line: bytes = field(compare=False)


def as_cell(value: bytes, separator: bytes, is_quoted: bool = True) -> bytes:
    """Our own text as a field, which a spreadsheet won't take for a formula."""
    if value.startswith(FORMULA_STARTS):
        value = b"'" + value
    if not is_quoted:
        return value.replace(separator, b" ")
    if len(value.translate(None, b'"\r\n' + separator)) < len(value):
        return b'"%b"' % value.replace(b'"', b'""')
    return value


def read(
    separator: str, is_quoted: bool, file: io.BufferedReader, name: str, job: Job, is_written: bool
) -> Iterator[Records]:
    lines = (
        line
        for block in read_blocks(file, name, job.encoding)
        for line in io.StringIO(b"".join(block.pieces).decode(errors="surrogateescape"), newline="")
    )
    number, first = next(((n, line) for n, line in enumerate(lines, 1) if line.strip()), (0, ""))
    if not first:
        return
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_SIZE))
    separator = _separator_of(first, separator, job)
    # A header typed as `id, text` shows that a space after a separator belongs to no field.
    is_padded = 0 < first.count(separator) == first.count(f"{separator} ")
    rows = _rows(chain([first], lines), number, separator, is_quoted, is_padded)

    number, data, names, fault = next(rows)
    if names is None and fault is None:
        raise undecodable(name, number, job.encoding)
    names = _respelled(names or [], job.text_field)
    if fault := fault or fault_in_fields(names, job, is_written=is_written):
        raise InputError(f"{name}, line {number}: {fault}")
    yield from _batches(rows, Header(tuple(names), separator, is_quoted, data), name, job)


def _separator_of(header: str, usual: str, job: Job) -> str:
    """The one that gives the wanted column: in many countries, "CSV" is saved with semicolons."""
    for separator in usual + SEPARATORS:
        names = next(csv.reader([header], delimiter=separator, skipinitialspace=True))
        if job.text_field in _respelled(names, job.text_field):
            return separator
    return usual


def _respelled(names: list[str], wanted: str) -> list[str]:
    """Unless one name is exactly `wanted`, those that differ only in case or spaces become it."""
    if wanted in names:
        return names
    return [wanted if name.strip().casefold() == wanted.casefold() else name for name in names]


# The first line's number, the row's bytes, and its fields or else why it has none.
Row = tuple[int, bytes, list[str] | None, str | None]


def _rows(
    lines: Iterator[str], number: int, separator: str, is_quoted: bool, is_padded: bool
) -> Iterator[Row]:
    taken: list[str] = []

    def noting() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    hint = "; if its quotes are plain text, use --format plain-tsv" if separator == "\t" else ""
    reader = csv.reader(
        noting(),
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=is_padded,
        strict=True,
    )
    while True:
        try:
            values, fault = next(reader), None
        except StopIteration:
            return
        except csv.Error as error:
            values, fault = None, f"badly quoted: {error}{hint}".replace("\t", "\\t")
        text = "".join(taken).rstrip("\r\n")
        try:
            yield number, text.encode(), values, fault
        except UnicodeEncodeError:
            yield number, text.encode(errors="surrogateescape"), None, None
        number += len(taken)
        taken.clear()


def _batches(rows: Iterator[Row], header: Header, name: str, job: Job) -> Iterator[Records]:
    """At least one block, so that a file without rows keeps its header."""
    position, width = header.names.index(job.text_field), len(header.names)
    is_done = False
    while not is_done:
        texts: list[str] = []
        numbers: list[int] = []
        kept: list[bytes] = []
        records = Records(name, Column(), numbers, 0, rest=(header, kept))
        for number, data, values, fault in rows:
            records.size += len(data) + 1
            if values is None:
                records.refuse(number, data, fault)
            # In a table of one column, a blank line is a row with an empty field.
            elif (len(values) or 1) == width:
                texts.append(values[position] if values else "")
                numbers.append(number)
                kept.append(data)
            elif data.strip():
                records.refuse(number, data, f"{len(values)} fields, but the header has {width}")
            if records.size >= BLOCK_SIZE:
                break
        else:
            is_done = True
        records.texts.add_strings(texts)
        yield records


class DelimitedWriter(Writer):
    def new_renderer(self) -> Callable[[Records], tuple[Records, bytes]]:
        job = self.job
        joined: Any = {"separator": job.delimiter.encode(), "closing": FIELD_END, "null": FIELD_END}
        parts: list[Part] = [Words(**joined, escapes=encoded(job.delimiter_escapes))]
        if "tags" in job.new_fields:
            parts.append(Tags(**joined, labels=delimited_tags(job)))
        if job.offsets:
            parts.append(Offsets(**joined, middle=b".."))
        writer = RecordWriter(job.word_cutter, parts)

        def render(records: Records) -> tuple[Records, bytes]:
            header, rows = records.rest
            values = bytes(writer.write(records.texts)).split(FIELD_END)[:-1]
            return records, self._extend(rows, values, header)

        return render

    def _extend(self, rows: list[bytes], values: list[bytes], header: Header) -> bytes:
        """Each row with its share of `values` as more fields."""
        separator, n_new = header.separator.encode(), len(self.job.new_fields)
        if not header.is_quoted and separator in self.job.delimiter.encode():
            raise InputError("in plain-tsv, the delimiter can't be the one between fields")
        cells = [as_cell(value, separator, header.is_quoted) for value in values]
        columns = (cells[i::n_new] for i in range(n_new))
        return b"\n".join([*map(separator.join, zip(rows, *columns, strict=True)), b""])

    @contextmanager
    def open(self, path: str) -> Iterator[Callable[[Any], object]]:
        first: Header | None = None

        def write_rows(rendered: tuple[Records, bytes]) -> None:
            nonlocal first
            records, data = rendered
            header = records.rest[0]
            if first is None:
                first, new_names = header, [n.encode() for n in self.job.new_fields.values()]
                write(self._extend([header.line], new_names, header))
            elif header != first:
                raise InputError(
                    f"{records.file} has another header than the first input; write to a folder"
                )
            write(data)

        with super().open(path) as write:
            yield write_rows


READERS = {
    "csv": partial(read, ",", True),
    "tsv": partial(read, "\t", True),
    "plain-tsv": partial(read, "\t", False),
}
WRITERS = dict.fromkeys(READERS, DelimitedWriter)
