"""Excel workbooks, through openpyxl. Every sheet that has the wanted columns gets the new ones."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, islice
from typing import Any, BinaryIO

from hmmfast._support.extras import require
from hmmfast.corpus.formats.delimited import another_header, partition_cells
from hmmfast.corpus.formats.excel_repairs import repaired, saved_cells
from hmmfast.corpus.formats.tables import (
    MAX_ROWS_ABOVE_HEADER,
    cell_writer,
    fault_in_header,
    find_header,
    respelled,
)
from hmmfast.corpus.formats.writer import Writer, check_binary_output, library_errors
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.errors import InputError
from hmmfast.text.bulk._columns import Column

openpyxl = require("openpyxl", "excel")
unescape = require("openpyxl.utils.escape", "excel").unescape
CellRange = require("openpyxl.worksheet.cell_range", "excel").CellRange
TableColumn = require("openpyxl.worksheet.table", "excel").TableColumn
# It warns of each feature that it doesn't copy, even when nothing is copied. The docs list them.
warnings.filterwarnings("ignore", category=UserWarning, module=r"openpyxl\.")

MAX_UNPACKED_SIZE = 1 << 29
MAX_ROWS, MAX_CELL_LENGTH = 1 << 20, (1 << 15) - 1  # Excel's own limits
ROWS_PER_BLOCK = 1000
CELL_START = b"\xff"  # never part of UTF-8
# What XML can't hold is spelled _x0001_, so text that looks like that needs an escape too.
NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@dataclass
class Sheet:
    """A sheet that has the wanted columns."""

    workbook: bytes
    title: str
    header_row: int = 0
    width: int = 0  # up to the last column with a value; final once the sheet has been read

    @cached_property
    def formula_results(self) -> list[tuple[Any, ...]]:
        return saved_cells(self.workbook, self.title)


@dataclass(frozen=True)
class SheetRows:
    sheet: Sheet
    numbers: list[int]


def _load(data: bytes, **options: bool) -> Any:
    return openpyxl.load_workbook(io.BytesIO(data), **options)


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Records]:
    data, faults, n_sheets = file.read(MAX_UNPACKED_SIZE), [], 0
    with library_errors(name, "an .xlsx workbook"):
        if (
            len(data) == MAX_UNPACKED_SIZE
            or sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
            > MAX_UNPACKED_SIZE
        ):
            limit = f"{MAX_UNPACKED_SIZE >> 20} MiB unpacked"
            raise InputError(f"{name}: over the limit of {limit} for a workbook; save it as CSV")
        for worksheet in _load(data, read_only=True).worksheets:
            worksheet.reset_dimensions()  # which some programs get wrong
            rows = worksheet.iter_rows()
            first_rows = list(islice(rows, MAX_ROWS_ABOVE_HEADER + 1))
            texts = [[_as_text(cell.value) or "" for cell in row] for row in first_rows]
            if not any(map(any, texts)):
                continue
            width = max(map(len, texts))
            index, is_found = find_header([row + [""] * (width - len(row)) for row in texts], job)
            names, label = respelled(texts[index], job), f"{name}, sheet {worksheet.title!r}"
            if fault := fault_in_header(names, job, is_written):
                faults.append(InputError(f"{label}, row {index + 1}: {fault}"))
                if is_found:
                    raise faults[-1]
                continue
            n_sheets += 1
            sheet = Sheet(data, worksheet.title, index + 1)
            positions = [names.index(wanted) for wanted in job.text_fields]
            yield from _read_sheet(label, sheet, chain(first_rows[index:], rows), positions)
    if n_sheets == 0:
        raise faults[0] if faults else InputError(f"{name}: the workbook is empty")


def _as_text(value: object) -> str | None:
    """A review that reads 666 is saved as a number."""
    return None if value is None else unescape(str(value)).encode(errors="replace").decode()


def _read_sheet(
    label: str, sheet: Sheet, rows: Iterator[Any], positions: list[int]
) -> Iterator[Records]:
    numbered = enumerate(rows, sheet.header_row)
    while block := list(islice(numbered, ROWS_PER_BLOCK)):
        records = Records(label, Column(), 0, 0, SheetRows(sheet, []), unit="row")
        for number, row in block:
            width = max((i for i, cell in enumerate(row, 1) if cell.value is not None), default=0)
            sheet.width = max(sheet.width, width)
            if width == 0 or number == sheet.header_row:
                continue
            values = [row[at].value if at < width else None for at in positions]
            for i, at in enumerate(positions):
                if at < width and row[at].data_type == "f":
                    result = sheet.formula_results[number - 1][at]
                    values[i] = result.value
                    if result.value is None and result.data_type == "n":  # not an empty string
                        reason = "a formula has no saved result; open the workbook and save it"
                        records.refuse(number, str(row[at].value).encode(), reason)
                        break
            else:
                records.texts.add_strings(map(_as_text, values))
                records.rest.numbers.append(number)
                records.n_records += 1
        yield records


class WorkbookWriter(Writer):
    max_threads = 1  # openpyxl takes nearly all of the time, and holds the GIL

    def new_renderer(self) -> Callable[[Records], tuple[Records, list[list[str]]]]:
        writer = cell_writer(self.job, CELL_START, None)
        n_new = len(self.job.new_fields(is_flat=True))

        def render(records: Records) -> tuple[Records, list[list[str]]]:
            data = bytes(writer.extend(records.texts, None, (b"", b"", b"")))
            cells = [cell.decode() for cell in data.split(CELL_START)[1:]]
            return records, [cells[at : at + n_new] for at in range(0, len(cells), n_new)]

        return render

    @contextmanager
    def open(self, file: BinaryIO, name: str) -> Iterator[Callable[[Any], object]]:
        check_binary_output(name, "a workbook")
        names = self.job.new_fields(is_flat=True)
        copy, table = WorkbookCopy(names), NewWorkbook()

        def add(rendered: tuple[Records, list[list[str]]]) -> None:
            records, new_cells = rendered
            if isinstance(records.rest, SheetRows):
                copy.add(records, new_cells)
            else:
                table.add_records(records, names, new_cells)

        yield add
        (copy if copy.blocks else table).save(file)


def _set_text(cell: Any, text: str, place: str) -> None:
    """As text, whatever it looks like, so that it is never run as a formula."""
    text = NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(text) > MAX_CELL_LENGTH:
        limit = f"Excel's limit of {MAX_CELL_LENGTH:,} characters"
        raise InputError(f"{place}, row {cell.row}: a cell would be over {limit}; use CSV")
    if text:
        cell.value, cell.data_type = text, "s"


def _saved(workbook: Any) -> bytes:
    data = io.BytesIO()  # a zip file seeks, which a pipe or an upload can't
    workbook.save(data)
    return data.getvalue()


def _widen_ranges(worksheet: Any, header_row: int, first_column: int, names: list[str]) -> None:
    """Take the new columns into a filter or table, or sorting it would leave them behind."""

    def widen(owner: Any) -> bool:
        cells = CellRange(owner.ref) if owner is not None and owner.ref else None
        if cells is None or (cells.min_row, cells.max_col + 1) != (header_row, first_column):
            return False
        cells.expand(right=len(names))
        owner.ref = cells.coord
        return True

    widen(worksheet.auto_filter)
    for table in worksheet.tables.values():
        if widen(table):
            widen(table.autoFilter)
            ids = count(max(column.id for column in table.tableColumns) + 1)
            table.tableColumns += [TableColumn(id=next(ids), name=name) for name in names]


class WorkbookCopy:
    """The input's workbook, with new columns to the right of all others."""

    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.blocks: list[tuple[Records, list[list[str]]]] = []

    def add(self, records: Records, new_cells: list[list[str]]) -> None:
        first = self.blocks[0][0] if self.blocks else records
        if records.rest.sheet.workbook is not first.rest.sheet.workbook:
            raise InputError(f"{records.file}: workbooks can't be joined; write to a folder")
        self.blocks.append((records, new_cells))

    def save(self, file: BinaryIO) -> None:
        first = self.blocks[0][0]
        with library_errors(first.file, "an .xlsx workbook"):
            workbook = _load(first.rest.sheet.workbook, rich_text=True)
        for records, new_cells in self.blocks:
            sheet, numbers = records.rest.sheet, records.rest.numbers
            worksheet = workbook[sheet.title]
            merged = (r.max_col for r in worksheet.merged_cells if r.max_row >= sheet.header_row)
            first_column = max([sheet.width, *merged]) + 1
            _widen_ranges(worksheet, sheet.header_row, first_column, self.names)
            rows = zip([sheet.header_row, *numbers], [self.names, *new_cells], strict=True)
            for number, texts in rows:
                for column, text in enumerate(texts, first_column):
                    _set_text(worksheet.cell(number, column), text, records.file)
        file.write(repaired(_saved(workbook), workbook, first.rest.sheet.workbook))


class NewWorkbook:
    """One sheet, for what was not a workbook."""

    def __init__(self) -> None:
        self.workbook, self.n_rows = openpyxl.Workbook(), 0
        self.header: Any = None

    def add_row(self, values: list[Any]) -> None:
        self.n_rows += 1
        if self.n_rows > MAX_ROWS:
            raise InputError(f"the output is over Excel's limit of {MAX_ROWS:,} rows; use CSV")
        sheet = self.workbook.active
        for column, value in enumerate(values, 1):
            if isinstance(value, str):
                _set_text(sheet.cell(self.n_rows, column), value, "the output")
            else:
                sheet.cell(self.n_rows, column, value)

    def add_records(self, records: Records, names: list[str], new_cells: list[list[str]]) -> None:
        """Add lines of text or rows of CSV, whose cells all stay text."""
        header = records.rest and records.rest.header
        lines = records.whole_texts if header is None else records.rest.lines
        partition = {} if header is None else partition_cells(records)

        def cells(line: bytes) -> list[str]:
            row = [line] if header is None else header.dialect.split_row(line)[0] or [line]
            return [cell.decode(errors="replace") for cell in row]

        if self.n_rows == 0:
            self.header = header
            for title in header.above.splitlines() if header else ():
                self.add_row(cells(title))
            self.add_row([*cells(header.line if header else b"text"), *partition, *names])
        elif header != self.header:
            raise another_header(records)
        for row, new in enumerate(new_cells):
            self.add_row([*cells(lines[row]), *partition.values(), *new])

    def save(self, file: BinaryIO) -> None:
        file.write(_saved(self.workbook))


READERS = {"xlsx": read}
WRITERS = {"xlsx": WorkbookWriter}
