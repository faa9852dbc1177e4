"""The formats, by name and by file extension. Each one's module is imported on first use."""

import io
import posixpath
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hmmfast.corpus.io.locations import extension_of, split_compression
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, Unparsed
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
    ".xlsx": "xlsx",
    ".conllu": "conllu",
}
BINARY_FORMATS = ("parquet", "xlsx")
# The inputs whose fields these output formats can keep.
MADE_FROM = {"jsonl": ["text", "jsonl"], "xlsx": ["text", "csv", "tsv", "plain-tsv", "xlsx"]}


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
    if job.output_format is None:
        return "jsonl" if input_format == "text" and (job.offsets or job.entities) else input_format
    if input_format not in MADE_FROM.get(job.output_format, [input_format]):
        raise InputError(
            f"the other fields of {input_format} can't be kept in {job.output_format} output"
        )
    return job.output_format


def fitted_to_name(job: Job, input_format: str, label: str, output: str) -> Job:
    """The job with the output format that the output's extension asks for, if it can be had."""
    wanted = named_format(output)
    if job.output_format is not None or wanted is None:
        return job
    if wanted == "text":  # which the other formats are too, but for the binary ones
        return replace(job, output_format=wanted) if input_format in BINARY_FORMATS else job
    if input_format == "jsonl" and extension_of(output) == ".json":
        return job  # so that an array stays one
    if wanted == "conllu" or input_format in MADE_FROM.get(wanted, ()):
        return replace(job, output_format=wanted)
    is_misnamed = job.format is None or wanted in BINARY_FORMATS
    if is_misnamed and wanted != output_format(input_format, job):
        raise InputError(
            f"{label} is read as {input_format}, which can't be written as {wanted};"
            " name the input's format with --format, or change the output's extension"
        )
    return job


Reader = Callable[[io.BufferedReader, str, Job, bool], Iterator[Records | Unparsed]]


def reader_for(format_: str) -> Reader:
    """`read(file, name, job, is_written)`; the last says whether the fields go to the output."""
    read: Reader = _module(format_).READERS[format_]
    return read


def writer_for(format_: str, job: Job, is_joined: bool) -> "Writer":
    """`is_joined` says whether several inputs go to the one output."""
    writer: Writer = _module(format_).WRITERS[format_](job, is_joined)
    return writer


def _module(format_: str) -> Any:
    homes = {"jsonl": "json_lines", "csv": "delimited", "tsv": "delimited", "xlsx": "excel"}
    return import_module(f"{__name__}.{homes.get(format_.removeprefix('plain-'), format_)}")
