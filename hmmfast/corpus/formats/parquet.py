"""Parquet, through pyarrow. The other columns pass through as they are read."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, BinaryIO

from hmmfast._support.extras import require
from hmmfast.corpus.formats.arrow_fields import FieldTexts, first_key
from hmmfast.corpus.formats.parquet_options import SPARK_SCHEMA, int96_unit, write_options
from hmmfast.corpus.formats.writer import Writer, check_binary_output, library_errors
from hmmfast.corpus.io.locations import split_compression
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, Unparsed, fault_in_fields
from hmmfast.errors import InputError
from hmmfast.text.bulk.arrow import ListBuilder, as_column

pa = require("pyarrow", "arrow")
pq = require("pyarrow.parquet", "arrow")

BATCH_SIZE = 1 << 21
MAX_BATCH_ROWS = 1 << 14
N_SAMPLED_ROWS = 64
ROW_GROUP_SIZE = 1 << 24


@dataclass(frozen=True)
class BatchRows:
    batch: Any
    fields: list[FieldTexts]  # whose texts follow one another in `Records.texts`
    metadata: Any  # the file's
    row_group: int


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Unparsed]:
    if not file.seekable() or split_compression(name)[1]:
        raise InputError(f"{name}: Parquet can't be read from a pipe or a compressed file")
    with library_errors(name, "Parquet"):
        metadata = pq.read_metadata(file)
        with _naming(name):
            unit = int96_unit(file, metadata) if is_written else None
        parquet = pq.ParquetFile(
            file,
            metadata=metadata,
            buffer_size=1 << 20,
            pre_buffer=False,
            coerce_int96_timestamp_unit=unit,
        )
        names = parquet.schema_arrow.names
        wanted = [first_key(path, names) for path in job.text_fields]
        if fault := fault_in_fields(names, wanted, job.new_fields() if is_written else []):
            raise InputError(f"{name}: {fault}")
        first_row = 1
        for group, batch in _batches(parquet, None if is_written else sorted(set(wanted))):
            yield partial(_parse, name, job, batch, metadata, group, first_row)
            first_row += len(batch)


def _batches(parquet: Any, columns: list[str] | None) -> Iterator[tuple[int, Any]]:
    """With their row groups. At least one, so that a file without rows keeps its schema."""
    if parquet.metadata.num_rows == 0:
        yield 0, pa.RecordBatch.from_pylist([], parquet.schema_arrow)
        return
    # The metadata's sizes count a repeated value once, so measure some rows too.
    sample = next(parquet.iter_batches(N_SAMPLED_ROWS, None, columns, use_threads=False))
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        row_size = max(
            group.total_byte_size // max(group.num_rows, 1), sample.nbytes // len(sample)
        )
        n_rows = min(BATCH_SIZE // (row_size + 1) + 1, MAX_BATCH_ROWS)
        for batch in parquet.iter_batches(n_rows, [index], columns, use_threads=False):
            yield index, batch


def _parse(name: str, job: Job, batch: Any, metadata: Any, group: int, first_row: int) -> Records:
    with _naming(name):
        fields = [FieldTexts(batch, path, job.field is not None) for path in job.text_fields]
    texts = as_column(*(field.texts for field in fields))
    rows = cache(lambda: [row for field in fields for row in field.rows()])
    if len(fields) > 1 and job.output_format is not None:  # lines of tokens come row by row
        order = sorted(range(len(texts)), key=rows().__getitem__)
        texts = texts.reordered(order)
        rows().sort()
    rest = BatchRows(batch, fields, metadata, group)
    return Records(
        name, texts, len(batch), batch.nbytes, rest, unit="row",
        number_of=lambda text: first_row + rows()[text],
    )  # fmt: skip


class ParquetWriter(Writer):
    # Encoding is half of the work and takes one thread, so more would only wait with their rows.
    max_threads = 4

    def new_renderer(self) -> Callable[[Records], tuple[Records, Any]]:
        job = self.job
        builder = ListBuilder(job.cutter, job.results(), job.lowercase)

        def render(records: Records) -> tuple[Records, Any]:
            batch, names, first = records.rest.batch, iter(job.new_fields()), 0
            for key, value in records.partition.items():
                if key not in batch.schema.names:
                    kind = _partition_type(value)
                    batch = batch.append_column(key, pa.repeat(pa.scalar(value, kind), len(batch)))
            results = builder.build(records.texts, is_split=job.sentences)
            for field in records.rest.fields:
                for lists in results:
                    column = field.nested(lists.slice(first, len(field.texts)))
                    batch = batch.append_column(next(names), column)
                first += len(field.texts)
            return records, batch

        return render

    @contextmanager
    def open(self, file: BinaryIO, name: str) -> Iterator[Callable[[Any], object]]:
        check_binary_output(name, "Parquet")
        with closing(RowGroups(file, self.is_joined)) as row_groups:
            yield row_groups.add
            row_groups.flush()


def _partition_type(value: str | int | None) -> Any:
    return pa.int64() if isinstance(value, int) else pa.string()


class RowGroups:
    """Gathers batches into row groups of a useful size."""

    def __init__(self, file: BinaryIO, is_joined: bool) -> None:
        self.file, self.is_joined = file, is_joined
        self.writer: Any = None
        self.batches: list[Any] = []
        self.size = self.input_group = 0
        self.is_sorted = False
        # After Ctrl-C, `close` may be called while another thread is still writing.
        self.lock = threading.Lock()

    def add(self, rendered: tuple[Records, Any]) -> None:
        records, batch = rendered
        if self.writer is None:
            metadata = {k: v for k, v in (batch.schema.metadata or {}).items() if k != SPARK_SCHEMA}
            schema = batch.schema.with_metadata(metadata)
            options = write_options(records.rest.metadata, schema, self.is_joined)
            self.writer = pq.ParquetWriter(self.file, schema, **options)
            self.is_sorted = "sorting_columns" in options
        elif batch.schema != self.writer.schema:
            raise InputError(
                f"{records.file} has another schema than the first input; write to a folder"
            )
        if self.is_sorted and records.rest.row_group != self.input_group:
            self.flush()  # an order holds within a row group, not from one to the next
        self.input_group = records.rest.row_group
        self.batches.append(batch)
        self.size += batch.nbytes
        if self.size >= ROW_GROUP_SIZE:
            self.flush()

    def flush(self) -> None:
        if self.batches:
            with self.lock:
                self.writer.write_table(pa.Table.from_batches(self.batches))
        self.batches, self.size = [], 0

    def close(self) -> None:
        if self.writer is not None:
            with self.lock:
                self.writer.close()


READERS = {"parquet": read}
WRITERS = {"parquet": ParquetWriter}
