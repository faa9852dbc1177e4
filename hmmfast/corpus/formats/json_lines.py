"""JSON Lines. The new fields are added to each record's own bytes, so nothing else can change."""

import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

import orjson

from hmmfast.corpus.formats.writer import Writer, encoded
from hmmfast.corpus.io.blocks import read_blocks
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, fault_in_fields
from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._writers import Offsets, Part, RecordWriter, Tags, Text, Words

ESCAPES = encoded({char: json.dumps(char)[1:-1] for char in [*map(chr, range(0x20)), '"', "\\"]})
ONE_PER_LINE = "each line must hold one whole object"
KINDS = {dict: "an object", list: "an array", bool: "a boolean", float: "a number"}


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Records]:
    new_fields = tuple(job.new_fields.values()) if is_written else ()
    for block in read_blocks(file, name, job.encoding):
        records = Records(name, Column(), block.numbers, block.size, rest=block.lines)
        look_closer = partial(_look_closer, records, job, is_written)
        records.texts.add_fields(block.lines, orjson.loads, job.text_field, new_fields, look_closer)
        yield records


def _look_closer(
    records: Records, job: Job, is_written: bool, row: int
) -> str | Literal[False] | None:
    """The text of an unusual line; or False, with a note unless the line is blank."""
    line: bytes = records.rest[row]
    try:
        if line.decode().strip():
            return _text_of(line.decode(), job, is_written)
    except UnicodeDecodeError:
        records.refuse(records.numbers[row], line, None)
    except (ValueError, RecursionError) as error:
        records.refuse(records.numbers[row], line, str(error))
    records.n_skipped += 1
    return False


def _text_of(line: str, job: Job, is_written: bool) -> str | None:
    try:
        # Unlike orjson, this takes NaN, numbers of any size and lone surrogates, as Python writes.
        record = json.loads(line, parse_int=float)
    except json.JSONDecodeError as error:
        reason = f"{error.msg.removesuffix(' at')} at column {error.colno}"
        raise ValueError(f"not valid JSON: {reason}; {ONE_PER_LINE}") from None
    if not isinstance(record, dict):
        raise ValueError(f"not a JSON object; {ONE_PER_LINE}")
    if fault := fault_in_fields(record, job, is_written=is_written):
        raise ValueError(fault)
    text = record[job.text_field]
    if not isinstance(text, str | None):
        raise ValueError(f"the field {job.text_field!r} is {KINDS[type(text)]}, not a string")
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        raise ValueError(f"the field {job.text_field!r} holds half of a surrogate pair") from None
    return text


def _array(kind: type[Part], name: str, start: bytes, end: bytes, **options: Any) -> Part:
    """A field that is an array of items, each between `start` and `end`."""
    key = b"," + orjson.dumps(name) + b":"
    return kind(
        opening=key + b"[" + start,
        separator=end + b"," + start,
        closing=end + b"]",
        empty=key + b"[]",
        null=key + b"null",
        **options,
    )


class JsonLinesWriter(Writer):
    def new_renderer(self) -> Callable[[Records], memoryview]:
        cutter, names = self.job.cutter, self.job.new_fields
        parts = [_array(Words, names["tokens"], b'"', b'"', escapes=ESCAPES)]
        if cutter.tag_names is not None:
            labels = [orjson.dumps(tag) for tag in cutter.tag_names]
            parts.append(_array(Tags, names["tags"], b"", b"", labels=labels))
        if self.job.offsets:
            parts.append(_array(Offsets, names["offsets"], b"[", b"]", middle=b","))
        parts.append(Part(closing=b"}\n", null=b"}\n"))
        text = Text(opening=b'{"text":"', closing=b'"', null=b'{"text":null', escapes=ESCAPES)
        from_objects, from_lines = RecordWriter(cutter, parts), RecordWriter(cutter, [text, *parts])

        def render(records: Records) -> memoryview:
            writer = from_lines if records.rest is None else from_objects
            return writer.write(records.texts, records.rest)

        return render


READERS = {"jsonl": read}
WRITERS = {"jsonl": JsonLinesWriter}
