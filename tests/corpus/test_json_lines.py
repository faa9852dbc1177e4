import json
from pathlib import Path

import pytest
from corpus_tools import awkward_text, read_lines, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files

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
    "[" * 100_000: "recursion",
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
