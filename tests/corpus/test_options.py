"""The options that reshape tokens, in each format."""

import csv
import json
import pickle
import sys
from collections import Counter
from pathlib import Path

import pytest
from corpus_tools import SENTENCES, read_lines, write_lines

from hmmfast import InputError, Tagger
from hmmfast.corpus import Job, convert_files, count_words
from hmmfast.text.sentences import sentences

TEXTS = [*SENTENCES, "他说：“好。”\n中国科学院计算所在北京！增长3.5%。", "。", " "]


def results(job, extension, texts=TEXTS):
    """The new fields of each record."""
    source, output = Path(f"in{extension}"), Path(f"out{extension}")
    if extension == ".jsonl":
        convert_files(write_lines(source, [json.dumps({"text": t}) for t in texts]), output, job)
        rows = list(map(json.loads, read_lines(output)))
    else:
        pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
        pq.write_table(pa.table({"text": texts}), source)
        convert_files(source, output, job)
        rows = pq.read_table(output).to_pylist()
    return [{key: row[key] for key in job.new_fields()} for row in rows]


def lines(job, texts, output="out.txt"):
    convert_files(write_lines(Path("in.txt"), texts), output, job)
    return read_lines(Path(output))


in_records = pytest.mark.parametrize("extension", [".jsonl", ".parquet"])


@in_records
def test_sentences_are_nested_lists_with_offsets_in_the_whole_text(segmenter, tagger, extension):
    job = Job(segmenter, tagger, sentences=True, offsets=True)
    *rows, null = results(job, extension, [*TEXTS, None])
    assert null == {"tokens": None, "tags": None, "offsets": None}
    for text, row in zip(TEXTS, rows, strict=True):
        assert row["tokens"] == [segmenter.cut(sentence) for sentence in sentences(text)]
        assert row["tags"] == tagger.tag_batch(row["tokens"])
        assert row["tokens"] == [[text[a:b] for a, b in spans] for spans in row["offsets"]]


def test_a_sentence_a_line(small_blocks):
    job, texts = Job(None, sentences=True), ["好 啊。“是！” 对", "", "3.5"] * 20
    assert lines(job, texts) == ["好 啊。", "“是！”", "对", "3.5"] * 20
    comments = [line for line in lines(job, texts[:1], "out.conllu") if line.startswith("#")]
    assert comments == ["# text = 好 啊。", "# text = “是！”", "# text = 对"]
    [record] = map(json.loads, lines(job, ["一。二"], "out.jsonl"))
    assert record == {"text": "一。二", "tokens": [["一。"], ["二"]]}
    Path("in.txt").write_bytes(b"a\n\xff\n")
    with pytest.raises(InputError, match="line 2: not valid utf-8"):
        convert_files("in.txt", "out.txt", job)


@in_records
def test_lower_case_is_pythons_and_leaves_the_offsets(extension):
    capitals = [char for char in map(chr, range(sys.maxunicode + 1)) if char.lower() != char]
    text = " ".join([*capitals, "İSTANBUL", "ΟΔΟΣ", "ΣΑΣΑ", "iPhone手机", "𩽾"])
    [row] = results(Job(None, lowercase=True, offsets=True), extension, [text])
    assert row["tokens"] == text.lower().split()
    assert [text[start:end] for start, end in row["offsets"]] == text.split()


def test_lower_case_comes_after_tagging_and_before_stop_words():
    job = Job(None, Tagger.load("en"), lowercase=True, stop_words=["the", "RAN"])
    assert lines(job, ["The Bush Ran"]) == ["bush/PROPN"]
    write_lines(Path("in.txt"), ["Ab ab AB The"])
    assert count_words("in.txt", Job(None, lowercase=True, stop_words=["the"]))[0] == {"ab": 3}


def test_each_option_reaches_workers_and_receipts(segmenter, tagger):
    options = {"field": ["a", "b.c"], "search": True, "sentences": True, "lowercase": True}
    options |= {"keep_tags": ["NN"], "word_tags": {"书": "NN"}}
    jobs = [Job(segmenter, tagger, **{name: value}) for name, value in options.items()]
    fingerprints = [job.fingerprint for job in jobs]
    assert len({*fingerprints, Job(segmenter, tagger).fingerprint}) == len(jobs) + 1
    assert [pickle.loads(pickle.dumps(job)).fingerprint for job in jobs[::5]] == fingerprints[::5]


@in_records
def test_entities(extension):
    tagged = [[("在", "O"), ("New", "B-LOC"), ("York", "I-LOC"), ('"明"', "B-PER"), ("。", "O")]]
    job = Job(None, Tagger.train(tagged * 5), entities=True)
    place = {"text": "New\nYork", "start": 2, "end": 10, "type": "LOC"}
    person = {"text": '"明"', "start": 11, "end": 14, "type": "PER"}
    assert results(job, extension, ['在 New\nYork "明" 。', "在", None]) == [
        {"entities": [place, person]},
        {"entities": []},
        {"entities": None},
    ]


def test_entities_in_flat_formats():
    tagger = Tagger.train([[("在", "O"), ("New", "B-LOC"), ("York", "I-LOC")]] * 5)
    job = Job(None, tagger, entities=True)
    [record] = map(json.loads, lines(job, ["在 New York"]))
    assert record["entities"] == [{"text": "New York", "start": 2, "end": 10, "type": "LOC"}]
    as_text = Job(None, tagger, entities=True, output_format="text")
    assert lines(as_text, ["在 New York"]) == ["New\\ York/LOC"]
    convert_files(write_lines(Path("in.csv"), ["text", "在 New York"]), "out.csv", job)
    assert list(csv.reader(read_lines(Path("out.csv")))) == [
        ["text", "entities", "entities_tags", "entities_offsets"],
        ["在 New York", "New\\ York", "LOC", "2..10"],
    ]


@in_records
def test_search_in_lists(segmenter, tagger, extension):
    rows = results(Job(segmenter, tagger, search=True, offsets=True), extension)
    for text, row in zip(TEXTS, rows, strict=True):
        assert row["tokens"] == segmenter.cut_for_search(text)
        spans = list(map(tuple, row["offsets"]))
        assert spans == segmenter.spans(text, search=True)
        tag_of = dict(zip(spans, row["tags"], strict=True))
        assert [tag_of[span] for span in segmenter.spans(text)] == tagger.tag(segmenter.cut(text))


def test_search_in_flat_formats(segmenter):
    text = "中华人民共和国/国务院"
    job, words = Job(segmenter, search=True, delimiter="/"), segmenter.cut_for_search(text)
    assert len("".join(words)) > len(text)
    assert lines(job, [text]) == ["/".join(word.replace("/", "\\/") for word in words)]
    rows = [line.split("\t") for line in lines(job, [text], "out.conllu")[1:-1]]
    ranges = [f"TokenRange={start}:{end}" for start, end in segmenter.spans(text, search=True)]
    assert ([row[1] for row in rows], [row[9] for row in rows]) == (words, ranges)
    assert count_words("in.txt", job)[0] == Counter(words)


@in_records
def test_search_with_jieba(extension):
    pytest.importorskip("jieba")
    from hmmfast.compat import jieba
    from hmmfast.compat.jieba import posseg

    tokenizer = jieba.Tokenizer()
    rows = results(Job(tokenizer, search=True, offsets=True), extension)
    for text, row in zip(TEXTS, rows, strict=True):
        found = [(word, *span) for word, span in zip(row["tokens"], row["offsets"], strict=True)]
        assert found == list(tokenizer.tokenize(text, mode="search"))
    tagged = Job(posseg.POSTokenizer(tokenizer), search=True, keep_tags=["nt"])
    assert lines(tagged, ["在 中国科学院"]) == ["中国/nt 科学/nt 学院/nt 科学院/nt 中国科学院/nt"]


@pytest.mark.parametrize("extension", [".jsonl", ".csv", ".parquet"])
def test_partition_folders_become_columns_when_joined(extension):
    for day in 1, 2:
        path = Path(f"data/day={day}/city=a%2Cb/p{extension}")
        write_lines(path, ['{"text": "x"}'] if extension == ".jsonl" else ["text", "x"])
        if extension == ".parquet":
            pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
            pq.write_table(pa.table({"text": ["x"]}), path)
    output = Path(f"out{extension}")
    convert_files("data", output, Job(None))
    if extension == ".csv":
        assert read_lines(output) == ["text,day,city,tokens", 'x,1,"a,b",x', 'x,2,"a,b",x']
    else:
        is_json = extension == ".jsonl"
        rows = map(json.loads, read_lines(output)) if is_json else pq.read_table(output).to_pylist()
        assert list(rows) == [
            {"text": "x", "day": n, "city": "a,b", "tokens": ["x"]} for n in (1, 2)
        ]
