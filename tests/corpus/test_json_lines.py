import json
from pathlib import Path

import pytest
from corpus_tools import awkward_text, read_lines, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files
from hmmfast.corpus.formats import json_lines

IN, OUT = Path("in.jsonl"), Path("out.jsonl")
GOOD = '{"text":"a b"}'
BAD = {
    '{"text": "a"': "not valid JSON",
    '{"text":"a"} {"text":"b"}': "not valid JSON",
    '["text"]': "not a JSON object",
    '"text"': "not a JSON object",
    '{"id": 1, "body": "a"}': "no field 'text'; the fields are 'id', 'body'",
    '{"text": 3}': "is a number, not a string",
    '{"text": ["a"]}': "is an array, not a string",
    '{"text": "\\ud800"}': "surrogate",
    '{"text": "a", "tokens": 7}': "already a field 'tokens'.*--output-field",
    "[" * 100_000: "nested too deeply",
}


def convert(lines, job, **options):
    convert_files(write_lines(IN, lines), OUT, job, **options)
    return read_lines(OUT)


@settings(max_examples=40)
@given(st.lists(st.none() | awkward_text | st.text(st.characters(codec="utf-8"))), st.booleans())
def test_tokens_and_offsets_are_the_segmenters(segmenter, texts, ensure_ascii):
    lines = [json.dumps({"text": text}, ensure_ascii=ensure_ascii) for text in texts]
    assert list(map(json.loads, convert(lines, Job(segmenter, offsets=True)))) == [
        {
            "text": text,
            "tokens": None if text is None else segmenter.cut(text),
            "offsets": None if text is None else list(map(list, segmenter.spans(text))),
        }
        for text in texts
    ]


@pytest.mark.parametrize(
    "other",
    [
        '"z": 123456789012345678901234567890, "a": 1.10, "n": null',
        f'"huge": {"9" * 5000}, "e": 1e999',
        '"nan": NaN, "half": "\\ud83d"',
        '"meta": {"text": "x", "tokens": "}"}',
    ],
    ids=["numbers", "huge", "python", "nested"],
)
def test_other_fields_keep_their_bytes(other):
    start = f'{{ "text" : "a\\nb\\u4e2d", {other} '
    assert convert([start + "} "], Job(None)) == [start + ',"tokens":["a","b中"]}']


def test_bom_crlf_and_blank_lines_change_nothing():
    saved = [f"\ufeff{GOOD}\r", "\r", " ", GOOD]
    assert convert(saved, Job(None)) == convert([GOOD, GOOD], Job(None))


def test_field_names(tagger):
    job = Job(None, tagger, field="正文", output_field='w"', offsets=True)
    [line] = convert(['{"正文": "书", "tokens": 1}'], job)
    assert json.loads(line) == {
        "正文": "书",
        "tokens": 1,
        'w"': ["书"],
        'w"_tags': tagger.tag(["书"]),
        'w"_offsets': [[0, 1]],
    }


def test_text_output_has_a_line_per_record():
    lines = ['{"text": "a\\nb", "tokens": 1}', '{"text": null}']
    assert convert(lines, Job(None, output_format="text")) == ["a b", ""]


@pytest.mark.parametrize("line", BAD, ids=lambda line: line[:30])
def test_a_bad_record_stops_the_run(small_blocks, line):
    with pytest.raises(InputError, match=rf"in\.jsonl, line 31: .*{BAD[line]}"):
        convert([GOOD] * 30 + [line, "also bad"], Job(None), threads=2)
    assert not OUT.exists()


def test_rejects_are_kept_whole_and_counted(small_blocks):
    bad = [line.encode() for line in BAD] + [b'{"text":"\xff"}']
    IN.write_bytes(b"".join(b"%b\n%b\n" % (GOOD.encode(), line) for line in bad))
    summary = convert_files(IN, OUT, Job(None), rejects="bad.txt", threads=2)
    assert (summary.records, summary.rejected) == (len(bad), len(bad))
    assert read_lines(OUT) == ['{"text":"a b","tokens":["a","b"]}'] * len(bad)
    reports = [line.split(b"\t") for line in Path("bad.txt").read_bytes().splitlines()]
    assert [data for _, data in reports] == bad
    assert reports[-1][0].startswith(b"in.jsonl, line %d: not valid utf-8" % (2 * len(bad)))


def extended(record, **options):
    [line] = convert([json.dumps(record)], Job(None, **options))
    return {key: value for key, value in json.loads(line).items() if key not in record}


def test_several_fields():
    record = {"title": "a b", "meta": {"note": "中"}}
    assert extended(record, field=["meta.note"]) == {"tokens": ["中"]}
    assert extended(record, field=["title", "meta.note"], offsets=True) == {
        "title_tokens": ["a", "b"],
        "title_offsets": [[0, 1], [2, 3]],
        "meta_note_tokens": ["中"],
        "meta_note_offsets": [[0, 1]],
    }


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"a": [{"b": "x y"}, None, {"b": None}, {"b": ""}]}, [["x", "y"], None, None, []]),
        ({"a": [[{"b": ["x", "y"]}], []]}, [[[["x"], ["y"]]], []]),
        ({"a": None}, None),
        ({"a": {"b": "x"}, "a.b": "y"}, ["y"]),
        ({"a.b": "y", "a": {"b": "x"}}, ["y"]),
        ({"ab": 1, "a": {"b.c": 1, "bb": 1, "b": "x"}}, ["x"]),
    ],
)
def test_paths_through_objects_and_lists(record, expected):
    assert extended(record, field="a.b") == {"tokens": expected}


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"a": [{"b": "x"}, {"c": "x"}]}, "no field 'a.b'; the fields are 'a.c'"),
        ({"c": 1}, "no field 'a.b'; the fields are 'c'"),
        ({"a": "x"}, "the field 'a' is a string, not an object"),
        ({"a": {"b": [1]}}, "the field 'a.b' is a number, not a string"),
    ],
)
def test_paths_that_lead_nowhere(record, message):
    with pytest.raises(InputError, match=f"line 1: {message}"):
        extended(record, field="a.b")


def convert_array(text, output="out.json", **options):
    Path("in.json").write_bytes(text.encode())
    convert_files("in.json", output, Job(None), **options)
    return Path(output).read_text("utf-8")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("n_records", [0, 1, 200])
def test_an_array_stays_an_array(small_blocks, monkeypatch, indent, n_records):
    monkeypatch.setattr(json_lines, "BLOCK_SIZE", 300)
    records = [{"text": f"a ],{n}", "more": [{}] * n} for n in range(n_records)]
    expected = [record | {"tokens": record["text"].split()} for record in records]
    text = "\n " + json.dumps(records, indent=indent)
    assert json.loads(convert_array(text, threads=3)) == expected
    assert list(map(json.loads, convert_array(text, "out.jsonl").splitlines())) == expected


def test_bad_items_of_an_array_and_lines_in_a_json_file():
    assert convert_array(f'[1,\n{GOOD},{{\n"a": 1}}]', rejects="bad") == (
        '[\n{"text":"a b","tokens":["a","b"]}\n]\n'
    )
    first, second = read_lines(Path("bad"))
    assert first == "in.json, record 1: not a JSON object\t1"
    assert second.startswith("in.json, record 3: no field 'text'")
    assert convert_array(f"[1]\n{GOOD}", rejects="bad") == '{"text":"a b","tokens":["a","b"]}\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"[{GOOD},\n{GOOD}", "line 2, record 2: not valid JSON: it is cut short"),
        (f"[{GOOD},\n\n{GOOD} {GOOD}]", "line 3, record 2: not valid JSON: Expecting ','"),
        (f"[{GOOD},]", "a comma too many"),
        (f"[{GOOD}][{GOOD}]", "more follows the array"),
    ],
)
def test_a_damaged_array_stops_the_run(text, message):
    with pytest.raises(InputError, match=message):
        convert_array(text, rejects="bad")
