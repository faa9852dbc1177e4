import datetime
import json
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest
from corpus_tools import SENTENCES, many_lines, read_lines, write_lines

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files

pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


def convert(table, job, threads=1, **options):
    pq.write_table(table, "in.parquet", **options)
    convert_files("in.parquet", "out.parquet", job, threads=threads)
    return pq.read_table("out.parquet")


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.dictionary("int32", "string")])
def test_columns_survive_and_gain_lists(segmenter, tagger, kind):
    texts = [*SENTENCES, None]
    table = pa.table(
        {
            "id": pa.array([2**64 - 1] * len(texts), pa.uint64()),
            "text": pa.array(texts, kind),
            "nested": [{"a": [1, None], "b": Decimal("0.10")}] * len(texts),
        },
        metadata={"source": "test"},
    )
    result = convert(table, Job(segmenter, tagger, offsets=True), row_group_size=3)
    assert result.select(table.column_names).to_pylist() == table.to_pylist()
    assert result.select(table.column_names).schema == table.schema
    assert result.schema.metadata == table.schema.metadata
    words = segmenter.cut_batch(SENTENCES)
    assert result["tokens"].to_pylist() == [*words, None]
    assert result["tags"].to_pylist() == [*tagger.tag_batch(words), None]
    spans = [list(map(list, segmenter.spans(text))) for text in SENTENCES]
    assert result["offsets"].to_pylist() == [*spans, None]


def test_the_bytes_are_the_same_on_any_number_of_threads(segmenter, monkeypatch):
    from hmmfast.corpus.formats import parquet

    monkeypatch.setattr(parquet, "BATCH_SIZE", 2000)
    monkeypatch.setattr(parquet, "ROW_GROUP_SIZE", 20_000)
    lines, outputs = many_lines(1000), set()
    for threads in 1, 3:
        result = convert(pa.table({"text": lines}), Job(segmenter), threads, compression="zstd")
        assert result["tokens"].to_pylist() == segmenter.cut_batch(lines)
        outputs.add(Path("out.parquet").read_bytes())
    assert len(outputs) == 1
    metadata = pq.read_metadata("out.parquet")
    assert metadata.num_row_groups > 1
    assert metadata.row_group(0).column(0).compression == "ZSTD"
    assert metadata.row_group(0).column(0).statistics.has_min_max


def test_repeated_long_texts_come_in_small_batches():
    from hmmfast.corpus.formats import parquet

    pq.write_table(pa.table({"text": ["a" * 20_000] * 1000}), "in.parquet")
    with Path("in.parquet").open("rb") as file:
        sizes = [parse().size for parse in parquet.read(file, "in.parquet", Job(None), True)]
    assert max(sizes) < 2 * parquet.BATCH_SIZE < sum(sizes)


@pytest.mark.parametrize("codec", ["none", "lz4", "gzip"])
def test_tables_without_rows_or_texts(codec):
    empty = convert(pa.table({"text": pa.array([], pa.string())}), Job(None), compression=codec)
    assert (empty.column_names, len(empty)) == (["text", "tokens"], 0)
    nulls = convert(pa.table({"text": [None]}), Job(None), compression=codec)
    assert nulls["tokens"].to_pylist() == [None]


def test_files_from_spark_keep_their_times_and_show_the_new_column():
    stale = {"org.apache.spark.sql.parquet.row.metadata": "{}"}
    times = [datetime.datetime(9999, 12, 31, 1, 2, 3, 4)]
    pq.write_table(
        pa.table({"text": ["a"], "until": times}, metadata=stale),
        "in.parquet",
        use_deprecated_int96_timestamps=True,
    )
    convert_files("in.parquet", "out.parquet", Job(None))
    result = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit="us")
    assert result.read()["until"].to_pylist() == times
    assert result.schema.column(1).physical_type == "INT96"
    assert not any(b"spark" in key for key in result.metadata.metadata)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"id": [1], "body": ["a"]}, "no field 'text'; the fields are 'id', 'body'"),
        ({"text": [1]}, "holds int64, not strings"),
        ({"text": ["a"], "tokens": [1]}, "already a field"),
        ({"text": pa.array([b"a", b"\xff"]).view(pa.string())}, "row 2: not valid UTF-8"),
    ],
)
def test_faults(columns, message):
    with pytest.raises(InputError, match=message):
        convert(pa.table(columns), Job(None))
    assert [path.name for path in Path().iterdir()] == ["in.parquet"]


def test_a_damaged_file():
    Path("in.parquet").write_bytes(b"PAR1 and no more")
    with pytest.raises(InputError, match=r"in\.parquet: can't be read as Parquet"):
        convert_files("in.parquet", "out.parquet", Job(None))


def test_files_are_joined_under_one_schema():
    for name, columns in {"a": {"text": ["x"]}, "b": {"text": ["y"], "id": [1]}}.items():
        pq.write_table(pa.table(columns), f"{name}.parquet")
    convert_files(["a.parquet", "a.parquet"], "out.parquet", Job(None))
    assert pq.read_table("out.parquet")["tokens"].to_pylist() == [["x"], ["x"]]
    with pytest.raises(InputError, match=r"b\.parquet has another schema"):
        convert_files(["a.parquet", "b.parquet"], "out.parquet", Job(None))


@pytest.mark.parametrize(
    ("unit", "values"),
    [
        ("us", [253402300799999999, -62135596800000000, None]),  # the years 9999 and 1
        ("ns", [1700000000123456789, None]),
    ],
)
def test_int96_times_from_any_program_are_exact(unit, values):
    times = pa.array(values, pa.timestamp(unit))
    nested = pa.StructArray.from_arrays([times], ["at"])
    table = pa.table({"text": ["a"] * len(values), "until": times, "nested": nested})
    convert(table, Job(None), use_deprecated_int96_timestamps=True, store_schema=False)
    result = pq.ParquetFile("out.parquet", coerce_int96_timestamp_unit=unit)
    assert result.read(table.column_names) == table
    assert result.schema.column(1).physical_type == "INT96"


def test_each_column_keeps_its_codec_and_type():
    pytest.importorskip("pyarrow", "19")
    table = pa.table({"n": [Decimal("1.50")], "list": [[1]], "text": ["a"]})
    codecs = {"n": "gzip", "list.list.item": "none", "text": "zstd"}
    options = {"store_decimal_as_integer": True, "use_compliant_nested_type": False}
    convert(table, Job(None), compression=codecs, **options)
    group = pq.read_metadata("out.parquet").row_group(0)
    assert [group.column(i).compression for i in range(3)] == ["GZIP", "UNCOMPRESSED", "ZSTD"]
    assert (group.column(0).physical_type, group.column(1).path_in_schema) == (
        "INT32",
        "list.list.item",
    )


def test_sorting_is_declared_only_where_it_holds():
    order = (pq.SortingColumn(0),)
    table = pa.table({"id": [3, 4, 1, 2], "text": ["a"] * 4})
    convert(table, Job(None), row_group_size=2, sorting_columns=order)
    metadata = pq.read_metadata("out.parquet")
    assert [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)] == [2, 2]
    assert metadata.row_group(1).sorting_columns == order
    convert_files(["in.parquet"] * 2, "out.parquet", Job(None))
    assert not pq.read_metadata("out.parquet").row_group(0).sorting_columns


NESTED = [
    {"title": "题", "meta": {"note": "好 啊。是"}, "turns": [{"say": "A b"}, None, {"say": None}]},
    {"title": None, "meta": None, "turns": None},
    {"title": "", "meta": {"note": None}, "turns": []},
    {"title": "末", "meta": {"note": "c"}, "turns": [{"say": "一。二"}]},
]


@pytest.mark.parametrize("sentences", [False, True])
@pytest.mark.parametrize("batch_rows", [1, 3])
def test_nested_fields_give_what_json_gives(tagger, monkeypatch, sentences, batch_rows):
    from hmmfast.corpus.formats import parquet

    monkeypatch.setattr(parquet, "MAX_BATCH_ROWS", batch_rows)
    fields = ["turns.say", "title", "meta.note"]
    job = Job(None, tagger, field=fields, offsets=True, lowercase=True, sentences=sentences)
    convert_files(write_lines(Path("in.jsonl"), map(json.dumps, NESTED)), "out.jsonl", job)
    expected = list(map(json.loads, read_lines(Path("out.jsonl"))))
    assert convert(pa.Table.from_pylist(NESTED), job).to_pylist() == expected
    assert expected[0]["turns_say_tokens"][0] == ([["a", "b"]] if sentences else ["a", "b"])

    for name in "in.jsonl", "in.parquet":
        convert_files(name, f"{name}.txt", replace(job, offsets=False, output_format="text"))
    from_json, from_parquet = (read_lines(Path(f"in.{kind}.txt")) for kind in ("jsonl", "parquet"))
    assert list(filter(None, from_json)) == list(filter(None, from_parquet))


def test_dotted_names_maps_and_other_lists():
    table = pa.table(
        {
            "a": [{"b": "x"}],
            "a.b": ["y"],
            "map": pa.array([{"k": "z"}], pa.map_(pa.string(), pa.string())),
            "large": pa.array([["p q"]], pa.large_list(pa.string())),
            "fixed": pa.array([["r"]], pa.list_(pa.string(), 1)),
        }
    )
    [row] = convert(table, Job(None, field=["a.b", "map.k", "large", "fixed"])).to_pylist()
    assert list(row.values())[5:] == [["y"], ["z"], [["p", "q"]], [["r"]]]
    with pytest.raises(InputError, match=r"in\.parquet: no field 'a.c'; the fields are 'a.b'"):
        convert(table, Job(None, field="a.c"))
