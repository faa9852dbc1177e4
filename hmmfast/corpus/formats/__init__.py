"""The formats, by name and by file extension. Each one's module is imported on first use."""

import io
import posixpath
from collections.abc import Callable, Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hmmfast.corpus.io.locations import extension_of, split_compression
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.errors import InputError

if TYPE_CHECKING:
    from hmmfast.corpus.formats.writer import Writer

# The first extension of a format is the one that we give to files.
EXTENSIONS = {
    ".txt": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".tsv": "tsv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".conllu": "conllu",
}


def named_format(path: str) -> str | None:
    """The format that the extension stands for."""
    return EXTENSIONS.get(extension_of(path))


def format_of(path: str) -> str:
    """The format in which to read a file."""
    format_ = named_format(path)
    return "text" if format_ in (None, "conllu") else format_


def with_format(path: str, format_: str) -> str:
    """`path` with the extension of another format, compressed as before."""
    uncompressed = split_compression(path)[0]
    stem = posixpath.splitext(uncompressed)[0] if named_format(path) else uncompressed
    extension = next(extension for extension, name in EXTENSIONS.items() if name == format_)
    return stem + extension + path[len(uncompressed) :]


def output_format(input_format: str, job: Job) -> str:
    """The format in which to write the result for an input."""
    if job.output_format == "jsonl" and input_format not in ("text", "jsonl"):
        raise InputError(f"the other fields of {input_format} can't be kept in jsonl output")
    if job.offsets and input_format == "text":
        return "jsonl"
    return job.output_format or input_format


Reader = Callable[[io.BufferedReader, str, Job, bool], Iterator[Records]]


def reader_for(format_: str) -> Reader:
    """`read(file, name, job, is_written)`; the last says whether the fields go to the output."""
    read: Reader = _module(format_).READERS[format_]
    return read


def writer_for(format_: str, job: Job) -> "Writer":
    writer: Writer = _module(format_).WRITERS[format_](job)
    return writer


def _module(format_: str) -> Any:
    homes = {"jsonl": "json_lines", "csv": "delimited", "tsv": "delimited"}
    return import_module(f"{__name__}.{homes.get(format_.removeprefix('plain-'), format_)}")
