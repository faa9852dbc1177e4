"""JSON and delimited tables: whole jobs, and the compiled parsers against `json` and `csv`."""

import csv
import io
import json
from contextlib import suppress
from pathlib import Path

from hmmfast import HmmfastError
from hmmfast.corpus import Job, convert_files
from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._delimited import DelimitedRows, Dialect
from hmmfast.text.bulk._json import JsonObjects, split_array

from ._tools import bundled, small_tagger, text_target, written

OBJECTS = [
    '{"text": "小明\\n\\ud83d\\ude00", "id": -1.5e+3}\n{"text": null}\n',
    '{"a": [{"b": "é\\u00e9"}, null, [{"\\u0062": ["😀", ""]}]], "c": [true, false, NaN, 0]}',
    '{"a": {"b": 1}, "a.b": "\\"x\\\\/", "a" : {}, "z": -Infinity}',
]
ARRAY = '[{"text": "好。A"},\n {"text": "b", "n": [1, {}]}\n]\n'
TABLE = 'id,text\n1,"小明,""是""\n人"\r\n"2", a"b\r3,\n'


@text_target(*OBJECTS, ARRAY, TABLE)
def records(data, folder):
    options = {"sentences": len(data) % 2, "lowercase": len(data) % 3}
    job = Job(bundled(), small_tagger(), offsets=True, **options)
    for suffix in ("jsonl", "json", "csv", "tsv"):
        source, output = written(data, folder, f"input.{suffix}"), Path(folder, f"output.{suffix}")
        with suppress(HmmfastError):
            convert_files(source, output, job, threads=1, rejects=Path(folder, "rejects"))
            if suffix == "jsonl":
                for line in filter(bytes.strip, output.read_bytes().split(b"\n")):
                    # Unlike orjson, json takes the NaNs and lone surrogates that other fields keep.
                    assert "tokens" in json.loads(line.decode())


def texts_at(value, path):
    """The UTF-8 of the texts that `path` leads to, with b"" for a null."""
    if value is None:
        return [b""]
    if isinstance(value, list):
        return [text for item in value for text in texts_at(item, path)]
    if path is None:
        return [str.encode(value)]
    key = max((key for key in dict.keys(value) if f"{path}.".startswith(f"{key}.")), key=len)
    return texts_at(value[key], None if key == path else path[len(key) + 1 :])


@text_target(*OBJECTS)
def json_objects(data, folder):
    lines = Column()
    lines.add_lines(data)
    for path in "text", "a.b":
        expected, bad_rows = [], []
        for row, line in enumerate(lines):
            try:
                record = json.loads(line.decode("utf-8-sig"), parse_int=float)
                assert isinstance(record, dict)
                assert "id" not in record or path == "text"
                expected += texts_at(record, path)
            except (ValueError, TypeError, AssertionError):
                bad_rows.append(row)
        found = JsonObjects(data, lines, [path.encode()], [b"id"] * (path != "text"), True)
        assert (list(found.texts), [row for row, *_ in found.faults]) == (expected, bad_rows)


@text_target(ARRAY)
def json_array(data, folder):
    def load(text):
        return json.dumps(json.loads(text.decode("latin-1"), parse_int=float))

    data = b"[" + data[1:]
    items, end, _ = split_array(data, 0, len(data))
    try:
        expected = load(data)
    except ValueError:
        assert data[end:].rstrip(b" \t\r\n") != b"]"
    else:
        assert load(b"[%b]" % b",".join(items)) == expected
        assert data[end:].strip() == b"]"


@text_target(TABLE)
def delimited_rows(data, folder):
    dialect = Dialect(b",", is_quoted=True, is_padded=len(data) % 2)
    found = DelimitedRows(data, dialect, [1, 0], 2)

    # However the file is cut into blocks, the rows are the same.
    end = dialect.whole_rows(data[: data.rfind(b"\n", 0, len(data) * 2 // 3) + 1])
    halves = [DelimitedRows(half, dialect, [1, 0], 2) for half in (data[:end], data[end:])]
    assert [*halves[0].texts, *halves[1].texts] == list(found.texts)

    with suppress(UnicodeDecodeError):
        text = io.StringIO(data.decode().replace("\0", "\uffff"), newline="")
        try:
            rows = list(csv.reader(text, strict=True, skipinitialspace=len(data) % 2))
        except csv.Error:
            assert any(n_cells == -1 for *_, n_cells in found.faults)
        else:
            cells = [cell for row in rows if len(row) == 2 for cell in reversed(row)]
            assert [text.decode().replace("\0", "\uffff") for text in found.texts] == cells
            assert [n for *_, n in found.faults] == [len(r) or 1 for r in rows if len(r) != 2]
