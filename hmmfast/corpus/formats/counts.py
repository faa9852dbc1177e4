"""Word frequencies, in each format."""

from collections.abc import Mapping
from typing import BinaryIO

from hmmfast._support.extras import require
from hmmfast.text.bulk._delimited import Dialect


def write_counts(counts: Mapping[str, int], file: BinaryIO, format_: str) -> None:
    if format_ == "parquet":
        pa, pq = require("pyarrow", "arrow"), require("pyarrow.parquet", "arrow")
        schema = pa.schema({"word": pa.string(), "count": pa.int64()})
        pq.write_table(pa.table([list(counts), list(counts.values())], schema=schema), file)
    elif format_ == "xlsx":
        from hmmfast.corpus.formats.excel import NewWorkbook

        workbook = NewWorkbook()
        for word, count in [("word", "count"), *counts.items()]:
            workbook.add_row([word, count])
        workbook.save(file)
    elif format_ == "jsonl":
        import orjson

        file.writelines(orjson.dumps({"word": w, "count": n}) + b"\n" for w, n in counts.items())
    elif format_ == "text":
        file.writelines(f"{word}\t{count}\n".encode() for word, count in counts.items())
    else:
        dialect = Dialect(b"," if format_ == "csv" else b"\t")
        file.write(b"word%bcount\n" % dialect.separator)
        for word, number in counts.items():
            file.write(b"%b%b%d\n" % (dialect.cell(word.encode()), dialect.separator, number))
