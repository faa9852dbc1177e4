"""JSON Lines, and arrays of records.

The new fields are added to each record's own bytes, so nothing else can change.
"""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, BinaryIO

from hmmfast.corpus.formats.long_records import read_more
from hmmfast.corpus.formats.writer import Writer, encoded
from hmmfast.corpus.io.blocks import BLOCK_SIZE, MAX_LINE_SIZE, Block, read_blocks
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, Unparsed, fault_in_fields, missing_field
from hmmfast.errors import InputError
from hmmfast.text.bulk._columns import Column, count_line_feeds
from hmmfast.text.bulk._json import JsonObjects, split_array
from hmmfast.text.bulk._parts import JsonSpans, Offsets, Part, Tags, Text, Words
from hmmfast.text.bulk._writers import FieldWriter

ESCAPES = encoded({char: json.dumps(char)[1:-1] for char in [*map(chr, range(0x20)), '"', "\\"]})
FIRST_BYTE = re.compile(rb"[^ \t\r\n]")
ARRAY_ABOVE_MORE = re.compile(rb"[^\n]*\][ \t\r]*\n\s*[^\s,\]]")  # so it is just a bad line
LINE_BREAK = re.compile(rb"[\r\n][ \t\r\n]*")
ONE_PER_LINE = "; each line must hold one whole object"
KINDS = {dict: "an object", list: "an array", bool: "a boolean", float: "a number", str: "a string"}


@dataclass(frozen=True)
class Objects:
    """The good records of a block, each up to its closing brace."""

    heads: Column
    is_array: bool


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Unparsed]:
    parser = Parser(name, job, job.new_fields() if is_written else [])
    blocks = read_blocks(file, name, job.encoding)
    for block in blocks:
        if first := FIRST_BYTE.search(block.data):
            if first[0] == b"[" and not ARRAY_ABOVE_MORE.match(block.data, first.start()):
                yield from _read_array(parser, block, first.start(), blocks)
            else:
                yield from (partial(parser.lines, each) for each in chain([block], blocks))


def _read_array(
    parser: "Parser", block: Block, at: int, blocks: Iterator[Block]
) -> Iterator[Unparsed]:
    """At least one block, so that an empty array stays one."""
    data, line, n_items = block.data, block.first_line, 0
    while data[at] != ord("]"):
        items, end, is_invalid = split_array(data, at, BLOCK_SIZE)
        numbers = range(n_items + 1, n_items + 1 + len(items))
        if end > at:
            yield partial(parser.parse, memoryview(data)[at:end], items, numbers, block.encoding)
            at, n_items = end, n_items + len(items)
            continue
        line, unfinished = line + count_line_feeds(memoryview(data)[:at]), data[at:]
        if not is_invalid and len(unfinished) > MAX_LINE_SIZE:
            limit = f"longer than the limit of {MAX_LINE_SIZE >> 20} MiB"
            raise InputError(f"{parser.name}, record {n_items + 1}: {limit}")
        if is_invalid or (data := read_more(unfinished, blocks)) is unfinished:
            n_lines, reason = _syntax_error(unfinished)
            place = f"line {line + n_lines}, record {n_items + 1}"
            raise InputError(f"{parser.name}, {place}: not valid JSON: {reason}")
        at = 0
    if any(map(FIRST_BYTE.search, chain([data[at + 1 :]], (block.data for block in blocks)))):
        raise InputError(
            f"{parser.name}: more follows the array; a file holds one array, or an object a line"
        )


def _syntax_error(items: bytes) -> tuple[int, str]:
    """How many lines down it is in the rest of an array, and what it is."""
    try:
        json.loads("[" + items[1:].decode(errors="replace"), parse_int=float)
    except json.JSONDecodeError as error:
        is_cut_short = error.pos >= len(error.doc.rstrip())
        return error.lineno - 1, "it is cut short" if is_cut_short else error.msg.removesuffix(
            " at"
        )
    except RecursionError:
        pass
    return 0, "a comma too many" if items[1:].lstrip()[:1] == b"]" else "nested too deeply"


@dataclass(frozen=True)
class Parser:
    name: str
    job: Job
    new_fields: list[str]

    def lines(self, block: Block) -> Records:
        lines = Column()
        lines.add_lines(block.data)
        numbers = range(block.first_line, block.first_line + len(lines))
        return self.parse(memoryview(block.data), lines, numbers, block.encoding, False)

    def parse(
        self,
        data: memoryview,
        objects: Column,
        numbers: Sequence[int],
        encoding: str,
        is_array: bool = True,
    ) -> Records:
        paths, taken = (
            [name.encode(errors="surrogateescape") for name in names]
            for names in (self.job.text_fields, self.new_fields)
        )
        found = JsonObjects(data, objects, paths, taken, self.job.field is not None)
        rest, unit = Objects(found.heads, is_array), "record" if is_array else "line"
        records = Records(self.name, found.texts, len(found.heads), len(data), rest, encoding, unit)
        for row, path, rest_of_path, value in found.faults:
            record = LINE_BREAK.sub(b"", objects[row]) if is_array else objects[row]
            try:
                if (text := record.decode().removeprefix("\ufeff")).strip():
                    reason = self._fault(text, path, rest_of_path, value)
                    records.refuse(
                        numbers[row], record, reason.removesuffix(ONE_PER_LINE * is_array)
                    )
            except UnicodeDecodeError:
                records.refuse(numbers[row], record, None)
        return records

    def _fault(self, text: str, path: int, rest_of_path: bytes, value: bytes) -> str:
        """Put into words what `JsonObjects` found."""
        try:
            record = json.loads(text, parse_int=float)
        except json.JSONDecodeError as error:
            reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
            return f"not valid JSON: {reason}{ONE_PER_LINE}"
        except RecursionError:
            return "nested too deeply"
        if not isinstance(record, dict):
            return f"not a JSON object{ONE_PER_LINE}"
        if path < 0:
            return fault_in_fields(list(record), [], self.new_fields) or "nested too deeply"

        wanted, found = self.job.text_fields[path], json.loads(value, parse_int=float)
        reached = wanted.removesuffix(rest_of_path.decode(errors="surrogateescape"))
        if rest_of_path and isinstance(found, dict):
            return missing_field(wanted, [reached + key for key in found])
        if rest_of_path:
            return f"the field {reached[:-1]!r} is {KINDS[type(found)]}, not an object"
        if isinstance(found, str):
            return f"the field {wanted!r} holds half of a surrogate pair"
        hint = f"; to cut each item, add --field {wanted}" if isinstance(found, list) else ""
        return f"the field {wanted!r} is {KINDS[type(found)]}, not a string{hint}"


def as_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode(errors="backslashreplace")


def _array(kind: type[Part], start: bytes, end: bytes, **options: Any) -> Part:
    """An array of items, each between `start` and `end`."""
    options |= {"opening": b"[" + start, "separator": end + b"," + start, "closing": end + b"]"}
    return kind(empty=b"[]", null=b"null", **options)


def _part(result: str, tags: list[bytes]) -> Part:
    if result == "tokens":
        return _array(Words, b'"', b'"', escapes=ESCAPES)
    if result == "tags":
        return _array(Tags, b"", b"", labels=tags)
    if result == "offsets":
        return _array(Offsets, b"[", b"]", middle=b",")
    labels = [b',"type":' + tag for tag in tags]
    return _array(JsonSpans, b'{"text":"', b"}", labels=labels, escapes=ESCAPES)


def _partition_fields(records: Records) -> bytes:
    """The fields that the input's folders stand for, unless the records have them."""
    if not (records.partition and records.n_records):
        return b""
    head = b"{" if records.rest is None else records.rest.heads[0]
    present = json.loads(head + b"}", parse_int=float)
    new = {key: value for key, value in records.partition.items() if key not in present}
    return b"".join(b",%b:%b" % (as_json(key), as_json(value)) for key, value in new.items())


class JsonWriter(Writer):
    def new_renderer(self) -> Callable[[Records], tuple[Records, bytes | memoryview]]:
        job = self.job
        tags = [as_json(tag) for tag in job.cutter.tag_names or ()]
        parts = [_part(result, tags) for result in job.results()]
        names = [b",%b:" % as_json(name) for name in job.new_fields()]
        list_syntax = b",", b"[", b"]", b"null"
        writer = FieldWriter(job.cutter, parts, job.lowercase, names, list_syntax, None)
        line = Text(opening=b'"', closing=b'"', null=b"null", escapes=ESCAPES)

        def render(records: Records) -> tuple[Records, bytes | memoryview]:
            texts, objects, more = records.texts, records.rest, _partition_fields(records)
            if objects is None:
                frame = b'{"text":', more, b"}\n"
                return records, writer.extend(texts, records.whole_texts, frame, line)
            if not objects.is_array:
                return records, writer.extend(texts, objects.heads, (b"", more, b"}\n"))
            if self._stays_array(records):
                return records, writer.extend(texts, objects.heads, (b",", more, b"}"))
            data = writer.extend(texts, objects.heads, (b"\n", more, b"}\xff"))  # never in UTF-8
            return records, LINE_BREAK.sub(b"", data).replace(b"\xff", b"\n")

        return render

    def _stays_array(self, records: Records) -> bool:
        return self.job.output_format is None and bool(records.rest and records.rest.is_array)

    @contextmanager
    def open(self, file: BinaryIO, name: str) -> Iterator[Callable[[Any], object]]:
        is_array, has_items = None, False

        def write_records(rendered: tuple[Records, bytes | memoryview]) -> None:
            nonlocal is_array, has_items
            records, data = rendered
            if is_array is None and (is_array := self._stays_array(records)):
                file.write(b"[")
            if is_array != self._stays_array(records):
                raise InputError(
                    f"{records.file}: an array and JSON Lines can be joined only as JSON Lines;"
                    " add --output-format jsonl"
                )
            file.write(data[1:] if is_array and not has_items else data)  # less the first comma
            has_items |= len(data) > 0

        yield write_records
        if is_array:
            file.write(b"\n]\n")


READERS = {"jsonl": read}
WRITERS = {"jsonl": JsonWriter}
