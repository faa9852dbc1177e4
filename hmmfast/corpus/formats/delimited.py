"""CSV and TSV. The new fields are added to each row's own text, so its quoting is kept."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, BinaryIO

from hmmfast._support.text_files import undecodable
from hmmfast.corpus.formats.long_records import read_more
from hmmfast.corpus.formats.tables import (
    MAX_ROWS_ABOVE_HEADER,
    cell_writer,
    fault_in_header,
    find_header,
    respelled,
)
from hmmfast.corpus.formats.writer import Writer
from hmmfast.corpus.io.blocks import MAX_LINE_SIZE, read_blocks
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, Unparsed
from hmmfast.errors import InputError
from hmmfast.text.bulk._columns import Column, count_line_feeds
from hmmfast.text.bulk._delimited import DelimitedRows, Dialect
from hmmfast.text.bulk._writers import FieldWriter

SEPARATORS = [b",", b"\t", b";", b"|"]
# Excel's way to name the separator, on a line above the header.
DECLARED_SEPARATOR = re.compile(rb'"?sep=([\t -~])"?[\r\n]', re.IGNORECASE)
BADLY_QUOTED, NOT_UTF8 = -1, -2


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    separator: bytes
    dialect: Dialect = field(compare=False)
    above: bytes = field(compare=False)  # any title rows
    line: bytes = field(compare=False)


@dataclass(frozen=True)
class Rows:
    """The good rows of a block, as they were written."""

    header: Header
    lines: Column


def read(
    usual: bytes, is_quoted: bool, file: io.BufferedReader, name: str, job: Job, is_written: bool
) -> Iterator[Unparsed]:
    """At least one block, so that a file without rows keeps its header."""
    blocks, data = read_blocks(file, name, job.encoding), b""
    for block in blocks:
        data, encoding = data + block.data, block.encoding
        if count_line_feeds(data) > MAX_ROWS_ABOVE_HEADER and data.strip():
            break
    if not data.strip():
        return
    header, end = _header_of(data, usual, is_quoted, job)
    number = 1 + count_line_feeds(data[:end].rstrip(b"\r\n").removesuffix(header.line))
    try:
        data[:end].decode()
    except UnicodeDecodeError as error:
        raise undecodable(name, 1 + count_line_feeds(data[: error.start]), encoding) from None
    if fault := fault_in_header(list(header.names), job, is_written):
        fault = fault if header.names else _bad_quotes(header.dialect)
        raise InputError(f"{name}, line {number}: {fault}")

    number, data = 1 + count_line_feeds(data[:end]), data[end:]
    while True:
        end = header.dialect.whole_rows(data)
        rows, unfinished = memoryview(data)[:end], data[end:]
        yield partial(_parse, name, job, header, encoding, rows, number)
        number += count_line_feeds(rows)
        if len(unfinished) > MAX_LINE_SIZE:
            limit = f"within the limit of {MAX_LINE_SIZE >> 20} MiB"
            raise InputError(f"{name}, line {number}: a quote is not closed {limit}")
        if (data := read_more(unfinished, blocks)) is unfinished:
            break
    if data:
        yield partial(_parse, name, job, header, encoding, memoryview(data), number)


def _decoded(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _header_of(data: bytes, usual: bytes, is_quoted: bool, job: Job) -> tuple[Header, int]:
    """The header, and where the rows below it start.

    The separator is the one that gives the wanted names: in many countries, "CSV" is saved with
    semicolons.
    """
    first = len(data) - len(data.lstrip(b"\r\n"))
    if declared := DECLARED_SEPARATOR.match(data, first):
        usual, first = declared[1], declared.end()
    candidates = []
    for separator in dict.fromkeys([usual, *SEPARATORS]):
        rows: list[list[str]] = []
        starts = [first]
        while len(rows) <= MAX_ROWS_ABOVE_HEADER and (starts[-1] < len(data) or not rows):
            cells, end = Dialect(separator, is_quoted, is_padded=True).split_row(data, starts[-1])
            rows.append(list(map(_decoded, cells or [])))
            starts.append(end)
            if len(rows) == 1 and find_header(rows, job)[1]:
                break
        index, is_found = find_header(rows, job)
        # Without its own separator, the header `a,b` would be the one field of --field a,b.
        is_found &= separator == usual or len(rows[index]) > 1
        rank = (0, index) if is_found else (1, -len(rows[index]))
        candidates.append((rank, separator, starts[index], starts[index + 1]))
        if rank == (0, 0):
            break
    _, separator, start, end = min(candidates, key=lambda candidate: candidate[0])

    line = data[start:end].rstrip(b"\r\n")
    # A header typed as `id, text` shows that a space after a separator belongs to no field.
    is_padded = 0 < line.count(separator) == line.count(separator + b" ")
    dialect = Dialect(separator, is_quoted, is_padded)
    names = list(map(_decoded, dialect.split_row(line)[0] or []))
    above = b"".join(title + b"\n" for title in data[:start].lstrip(b" \r\n").splitlines())
    return Header(tuple(respelled(names, job)), separator, dialect, above, line), end


def _bad_quotes(dialect: Dialect) -> str:
    hint = "; if its quotes are plain text, use --format plain-tsv" * (dialect.separator == b"\t")
    return f"badly quoted: a field's opening quote has no closing one at its end{hint}"


def _parse(
    name: str, job: Job, header: Header, encoding: str, data: memoryview, number: int
) -> Records:
    width, counted = len(header.names), 0
    positions = [header.names.index(wanted) for wanted in job.text_fields]
    found = DelimitedRows(data, header.dialect, positions, width)
    rest = Rows(header, found.heads)
    records = Records(name, found.texts, len(found.heads), len(data), rest, encoding)
    for start, end, n_cells in found.faults:
        number, counted = number + count_line_feeds(data[counted:start]), start
        row = bytes(data[start:end])
        if n_cells < 0:
            records.refuse(
                number, row, None if n_cells == NOT_UTF8 else _bad_quotes(header.dialect)
            )
        elif row.strip():
            n_more = row.count(b"\n")
            extent = f"; a quote makes it run on to line {number + n_more}" if n_more else ""
            records.refuse(number, row, f"{n_cells} fields, but the header has {width}{extent}")
    return records


def partition_cells(records: Records) -> dict[str, str]:
    """The columns that the input's folders stand for, unless the table has them."""
    cells = {key: "" if value is None else str(value) for key, value in records.partition.items()}
    return {key: cell for key, cell in cells.items() if key not in records.rest.header.names}


class DelimitedWriter(Writer):
    def new_renderer(self) -> Callable[[Records], tuple[Records, memoryview]]:
        writers: dict[bytes, FieldWriter] = {}

        def render(records: Records) -> tuple[Records, memoryview]:
            header = records.rest.header
            if header.separator not in writers:
                self._check(header.dialect)
                writers[header.separator] = cell_writer(self.job, header.separator, header.dialect)
            frame = b"", _more_cells(header, *partition_cells(records).values()), b"\n"
            writer = writers[header.separator]
            return records, writer.extend(records.texts, records.rest.lines, frame)

        return render

    def _check(self, dialect: Dialect) -> None:
        if not dialect.is_quoted and dialect.separator in self.job.delimiter.encode():
            raise InputError("in plain-tsv, the delimiter can't be the one between fields")
        if not dialect.is_quoted and self.job.sentences:
            raise InputError("a cell of plain-tsv can't hold sentences; use --output-format text")

    @contextmanager
    def open(self, file: BinaryIO, name: str) -> Iterator[Callable[[Any], object]]:
        first: Header | None = None

        def write_rows(rendered: tuple[Records, memoryview]) -> None:
            nonlocal first
            records, data = rendered
            header = records.rest.header
            if first is None:
                first, names = header, self.job.new_fields(is_flat=True)
                new_cells = _more_cells(header, *partition_cells(records), *names)
                file.write(header.above + header.line + new_cells + b"\n")
            elif header != first:
                raise another_header(records)
            file.write(data)

        yield write_rows


def another_header(records: Records) -> InputError:
    return InputError(f"{records.file} has another header than the first input; write to a folder")


def _more_cells(header: Header, *texts: str) -> bytes:
    return b"".join(header.separator + header.dialect.cell(text.encode()) for text in texts)


READERS = {
    "csv": partial(read, b",", True),
    "tsv": partial(read, b"\t", True),
    "plain-tsv": partial(read, b"\t", False),
}
WRITERS = dict.fromkeys(READERS, DelimitedWriter)
