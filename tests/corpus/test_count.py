from collections import Counter
from pathlib import Path

import pytest
from corpus_tools import awkward_text, many_lines, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import InputError
from hmmfast.corpus import Job, count_words, sum_over_files


@pytest.mark.parametrize("threads", [1, 3])
def test_counts_over_files_of_several_formats(segmenter, small_blocks, threads):
    lines = many_lines(3000)
    write_lines(Path("in/a.txt"), lines)
    write_lines(Path("in/b.jsonl"), ['{"text": "北京", "tokens": []}', '{"text": null}'])
    write_lines(Path("in/c.csv"), ["text,tokens", "上海,"])
    counts, summary = count_words("in", Job(segmenter), threads=threads)
    expected = Counter(word for line in [*lines, "北京", "上海"] for word in segmenter.cut(line))
    assert list(counts.items()) == sorted(expected.items(), key=lambda pair: (-pair[1], pair[0]))
    assert (summary.files, summary.records) == (3, 3003)


@settings(max_examples=30)
@given(st.lists(awkward_text | st.text("a\0 ")))
def test_words_that_begin_alike_are_told_apart(lines):
    counts, _ = count_words(write_lines(Path("in.txt"), lines), Job(None))
    assert counts == Counter(" ".join(lines).split())


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("out.txt", "=a\t3\nb,\t2\n"),
        ("out.csv", 'word,count\n\'=a,3\n"b,",2\n'),
        ("out.tsv", "word\tcount\n'=a\t3\nb,\t2\n"),
        ("out.jsonl", '{"word":"=a","count":3}\n{"word":"b,","count":2}\n'),
    ],
)
def test_output_formats(name, expected):
    write_lines(Path("in.txt"), ["c b, =a =a b, =a"])
    count_words("in.txt", Job(None), output=name, min_count=2)
    assert Path(name).read_text() == expected


def test_parquet_output():
    pq = pytest.importorskip("pyarrow.parquet")
    count_words(write_lines(Path("in.txt"), ["b a b"]), Job(None), output="out.parquet", top=1)
    assert pq.read_table("out.parquet").to_pylist() == [{"word": "b", "count": 2}]


def test_bad_lines_and_outputs():
    Path("in.txt").write_bytes(b"a\n\xff a\n")
    with pytest.raises(InputError, match="line 2"):
        count_words("in.txt", Job(None))
    with pytest.raises(InputError, match="also an input"):
        count_words("in.txt", Job(None), output="in.txt")
    counts, summary = count_words("in.txt", Job(None), rejects="bad.txt")
    assert (counts, summary.rejected) == ({"a": 1}, 1)


def test_sums_follow_the_order_of_the_files():
    assert sum_over_files(lambda path: [path.name], ["b", "a"]) == ["b", "a"]
