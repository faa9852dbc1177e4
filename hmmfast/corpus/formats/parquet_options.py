"""How to read and write Parquet so that the input's columns come out as they went in."""

import inspect
import io
from collections.abc import Iterator
from typing import Any

from hmmfast._support.extras import require
from hmmfast.corpus.formats.arrow_fields import first_key
from hmmfast.errors import InputError

pa = require("pyarrow", "arrow")
pq = require("pyarrow.parquet", "arrow")

# Spark trusts this copy of the schema, and would not see the new columns.
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
CODEC_NAMES = {"UNCOMPRESSED": "NONE", "UNKNOWN": "SNAPPY", "LZ4_RAW": "LZ4"}


def _columns(metadata: Any) -> list[Any]:
    return [metadata.schema.column(i) for i in range(metadata.num_columns)]


def int96_unit(file: io.BufferedReader, metadata: Any) -> str:
    """The unit in which the file's INT96 times are exact.

    They have nanoseconds and any year. Arrow's have either: 9999-12-31 overflows as nanoseconds.
    """
    paths = [column.path for column in _columns(metadata) if column.physical_type == "INT96"]
    if not paths or SPARK_SCHEMA in (metadata.metadata or {}):  # Spark has only microseconds
        return "us"

    def times(unit: str) -> Iterator[Any]:
        parquet = pq.ParquetFile(file, metadata=metadata, coerce_int96_timestamp_unit=unit)
        names = sorted({first_key(path, parquet.schema_arrow.names) for path in paths})
        for batch in parquet.iter_batches(columns=names, use_threads=False):
            for column in batch.columns:
                yield from _times_in(column)

    has_nanoseconds = overflows = False
    for micro, nano in zip(times("us"), times("ns"), strict=True):
        if micro.dtype != nano.dtype:
            micro, nano = micro.view("int64"), nano.view("int64")
            has_nanoseconds |= (nano != 1000 * micro).any()  # both overflow alike
            overflows |= (abs(micro) >= 2**63 // 1000).any()
    if has_nanoseconds and overflows:
        raise InputError(
            "its INT96 times have both nanoseconds and years outside 1678 to 2261,"
            " which can't be copied exactly; use --output-format text"
        )
    return "ns" if has_nanoseconds else "us"


def _times_in(array: Any) -> Iterator[Any]:
    if pa.types.is_timestamp(array.type):
        yield array.drop_null().to_numpy()
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _times_in(child)
    elif array.type.num_fields:
        yield from _times_in(array.values)


def write_options(metadata: Any, schema: Any, is_joined: bool) -> dict[str, Any]:
    """For a file of this schema, which starts with the columns that `metadata` describes."""
    columns = _columns(metadata)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]

    def of_type(logical_type: str) -> list[Any]:
        return [column for column in columns if column.logical_type.type == logical_type]

    # These hold for the whole file, so in a mixed one the newer form of timestamp is used.
    has_int96 = any(column.physical_type == "INT96" for column in columns)
    options: dict[str, Any] = {
        "use_deprecated_int96_timestamps": has_int96 and not of_type("TIMESTAMP"),
        "use_compliant_nested_type": not any(".list.item." in f"{c.path}." for c in columns),
        "store_decimal_as_integer": any("INT" in c.physical_type for c in of_type("DECIMAL")),
        "write_time_adjusted_to_utc": any(
            "UTC=true" in str(c.logical_type) for c in of_type("TIME")
        ),
    }
    known = inspect.signature(pq.ParquetWriter).parameters  # older releases lack the last two
    options = {name: value for name, value in options.items() if name in known}
    # The other options name columns by path, and the paths within lists depend on the writer.
    sample = io.BytesIO()
    pq.ParquetWriter(sample, schema, **options).close()
    paths = [column.path for column in _columns(pq.read_metadata(sample))]

    codecs = [groups[0].column(i).compression if groups else "SNAPPY" for i in range(len(columns))]
    codecs += [max(codecs, key=codecs.count)] * (len(paths) - len(codecs))
    options["compression"] = {p: CODEC_NAMES.get(c, c) for p, c in zip(paths, codecs, strict=True)}
    # The least and greatest token help no query, and take a sixth of the time to write.
    options["write_statistics"] = paths[: len(columns)]
    orders = [group.sorting_columns for group in groups]
    if orders and orders[0] and orders.count(orders[0]) == len(orders) and not is_joined:
        options["sorting_columns"] = orders[0]
    return options
