"""Parquet, through pyarrow. The other columns pass through as they are read."""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

from hmmfast._support.extras import require
from hmmfast.corpus.formats.writer import Writer
from hmmfast.corpus.io.locations import split_compression
from hmmfast.corpus.io.storage import create_file
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, fault_in_fields
from hmmfast.errors import HmmfastError, InputError
from hmmfast.text.bulk.arrow import ListBuilder, as_column, holds_strings

pa = require("pyarrow", "arrow")
pq = require("pyarrow.parquet", "arrow")

BATCH_SIZE = 1 << 21
MAX_BATCH_ROWS = 1 << 14
N_SAMPLED_ROWS = 64
ROW_GROUP_SIZE = 1 << 24
# Spark trusts this copy of the schema, and would not see the new columns.
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Records]:
    if not file.seekable() or split_compression(name)[1]:
        raise InputError(f"{name}: Parquet can't be read from a pipe or a compressed file")
    try:
        yield from _read(file, name, job, is_written)
    except (HmmfastError, MemoryError):
        raise
    except Exception as error:  # pyarrow's, or any file system's
        reason = " ".join(str(error).split())
        raise InputError(f"{name}: can't be read as Parquet: {reason}") from error


def _read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Records]:
    metadata = pq.read_metadata(file)
    # Spark's INT96 times are microseconds; as nanoseconds, dates such as 9999-12-31 overflow.
    unit = "us" if SPARK_SCHEMA in (metadata.metadata or {}) else None
    parquet = pq.ParquetFile(
        file,
        metadata=metadata,
        buffer_size=1 << 20,
        pre_buffer=False,
        coerce_int96_timestamp_unit=unit,
    )
    schema, field = parquet.schema_arrow, job.text_field
    if fault := fault_in_fields(schema.names, job, is_written=is_written):
        raise InputError(f"{name}: {fault}")
    if not holds_strings(kind := schema.field(field).type):
        raise InputError(f"{name}: the field {field!r} holds {kind}, not strings")

    options, first_row = _write_options(metadata), 1
    for batch in _batches(parquet, None if is_written else [field]):
        texts, numbers = as_column(batch[field]), range(first_row, first_row + len(batch))
        yield Records(name, texts, numbers, batch.nbytes, rest=(batch, options), unit="row")
        first_row += len(batch)


def _batches(parquet: Any, columns: list[str] | None) -> Iterator[Any]:
    """At least one, so that a file without rows keeps its schema."""
    if parquet.metadata.num_rows == 0:
        yield pa.RecordBatch.from_pylist([], parquet.schema_arrow)
        return
    # The metadata's sizes count a repeated value once, so measure some rows too.
    sample = next(parquet.iter_batches(N_SAMPLED_ROWS, None, columns, use_threads=False))
    for index in range(parquet.num_row_groups):
        group = parquet.metadata.row_group(index)
        row_size = max(
            group.total_byte_size // max(group.num_rows, 1), sample.nbytes // len(sample)
        )
        n_rows = min(BATCH_SIZE // (row_size + 1) + 1, MAX_BATCH_ROWS)
        yield from parquet.iter_batches(n_rows, [index], columns, use_threads=False)


def _write_options(metadata: Any) -> dict[str, Any]:
    """What keeps the output like the input."""
    codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups else "SNAPPY"
    columns = [metadata.schema.column(i) for i in range(metadata.num_columns)]
    return {
        "compression": {"UNCOMPRESSED": "NONE", "UNKNOWN": "SNAPPY"}.get(codec, codec),
        "use_deprecated_int96_timestamps": any(
            column.physical_type == "INT96" for column in columns
        ),
        # The least and greatest token help no query, and take a sixth of the time to write.
        "write_statistics": [column.path for column in columns],
    }


class ParquetWriter(Writer):
    # Encoding is half of the work and takes one thread, so more would only wait with their rows.
    max_threads = 4

    def new_renderer(self) -> Callable[[Records], tuple[Records, Any]]:
        builder = ListBuilder(self.job.cutter, offsets=self.job.offsets)

        def render(records: Records) -> tuple[Records, Any]:
            batch = records.rest[0]
            for kind, lists in builder.build(records.texts).items():
                batch = batch.append_column(self.job.new_fields[kind], lists)
            return records, batch

        return render

    @contextmanager
    def open(self, path: str) -> Iterator[Callable[[Any], object]]:
        if split_compression(path)[1]:
            raise InputError(f"{path}: Parquet has its own compression; drop the last extension")
        with create_file(path) as file, closing(RowGroups(file)) as row_groups:
            yield row_groups.add
            row_groups.flush()


class RowGroups:
    """Gathers batches into row groups of a useful size."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file
        self.writer: Any = None
        self.batches: list[Any] = []
        self.size = 0
        # After Ctrl-C, `close` may be called while another thread is still writing.
        self.lock = threading.Lock()

    def add(self, rendered: tuple[Records, Any]) -> None:
        records, batch = rendered
        if self.writer is None:
            metadata = {k: v for k, v in (batch.schema.metadata or {}).items() if k != SPARK_SCHEMA}
            schema = batch.schema.with_metadata(metadata)
            self.writer = pq.ParquetWriter(self.file, schema, **records.rest[1])
        elif batch.schema != self.writer.schema:
            raise InputError(
                f"{records.file} has another schema than the first input; write to a folder"
            )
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
