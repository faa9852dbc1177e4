import json
import re
from pathlib import Path

import pytest
from corpus_tools import SENTENCES, awkward_text, joined, many_lines, read_lines, write_lines
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from hmmfast import InputError, InputTypeError
from hmmfast.corpus import Job, convert_files
from hmmfast.corpus.io import blocks

IN, OUT = Path("in.txt"), Path("out.txt")


def convert(data, job, **options):
    IN.write_bytes(data.encode() if isinstance(data, str) else data)
    convert_files(IN, OUT, job, **options)
    return read_lines(OUT)


def split(line, delimiter):
    """The inverse of joining with escapes."""
    tokens = re.findall(rf"((?:\\.|[^\\])+?)(?:{re.escape(delimiter)}|\Z)", line, re.DOTALL)
    return [re.sub(r"\\(.)", r"\1", token, flags=re.DOTALL) for token in tokens]


@pytest.mark.parametrize("threads", [1, 3])
def test_each_line_gives_its_tokens(segmenter, small_blocks, threads):
    lines = [*SENTENCES, *many_lines(300), "很长的一行" * 500]
    assert convert("\n".join(lines), Job(segmenter), threads=threads) == joined(segmenter, lines)


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("", []),
        ("\n\n", ["", ""]),
        ("\ufeffa b\r\nc\r\n", ["a b", "c"]),
        ("a\rb\vc\x85d\u2028e\n", ["a b c d e"]),
        ("a\rb\r", ["a", "b"]),
        ("a\0b", ["a\0b"]),
        ("BZh is no archive\n", ["BZh is no archive"]),
    ],
)
def test_what_ends_a_line(data, expected):
    assert convert(data, Job(None)) == expected


@settings(max_examples=40)
@given(st.lists(awkward_text), st.sampled_from(["/", "｜", "||", "<--a long delimiter-->"]))
def test_tokens_can_be_read_back_whatever_the_delimiter(segmenter, lines, delimiter):
    output = convert("".join(f"{line}\n" for line in lines), Job(segmenter, delimiter=delimiter))
    assert [split(line, delimiter) for line in output] == segmenter.cut_batch(lines)


def test_escapes_appear_only_where_a_token_can_hold_the_delimiter(segmenter):
    assert convert("在San Jose\\", Job(segmenter.with_words(["云鲸"]))) == ["在 San Jose \\"]
    with_space = segmenter.with_words(["San Jose"])
    assert convert("在San Jose\\", Job(with_space)) == ["在 San\\ Jose \\\\"]


@pytest.mark.parametrize("extension", [".gz", ".zst", ".bz2", ".xz"])
def test_compression_by_extension_or_content(segmenter, small_blocks, extension):
    lines = many_lines(50)
    with xopen(f"in{extension}", "w", threads=0) as file:
        file.write("\n".join(lines))
    convert_files(f"in{extension}", f"out{extension}", Job(segmenter), threads=2)
    assert convert(Path(f"out{extension}").read_bytes(), Job(None)) == joined(segmenter, lines)
    assert not Path(f"out{extension}").read_bytes().startswith("第".encode())

    with pytest.raises(InputError, match=r"in\.txt, after line \d+: can't be read"):
        convert(Path(f"in{extension}").read_bytes()[:-10], Job(None))


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16", "utf-8-sig", "UTF8"])
def test_other_encodings_give_utf8(segmenter, small_blocks, encoding):
    lines = many_lines(50)
    data = "\r\n".join(lines).encode(encoding)
    assert convert(data, Job(segmenter, encoding=encoding)) == joined(segmenter, lines)


@pytest.mark.parametrize(
    ("encoding", "bad"),
    [("utf-8", "中文".encode("gbk")), ("utf-8", "中".encode()[:2]), ("gbk", b"\xff")],
)
def test_bad_bytes_name_the_line_and_keep_the_old_output(segmenter, small_blocks, encoding, bad):
    OUT.write_text("before")
    data = "好\n".encode(encoding) * 700 + bad + b"\n" + bad
    with pytest.raises(InputError, match=rf"in\.txt, line 701: not valid {encoding}.*--encoding"):
        convert(data, Job(segmenter, encoding=encoding), threads=3)
    assert OUT.read_text() == "before"
    assert set(Path().iterdir()) == {IN, OUT}


def test_a_rejected_line_leaves_an_empty_one():
    assert convert(b"a\n\xff b\nc\n", Job(None), rejects="bad.txt") == ["a", "", "c"]
    assert re.fullmatch(rb"in\.txt, line 2: .*\t\xff b\n", Path("bad.txt").read_bytes())


def test_a_line_past_the_limit_is_refused(small_blocks, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_LINE_SIZE", 1000)
    with pytest.raises(InputError, match="line 2: longer than the limit"):
        convert("a\n" + "b" * 2000, Job(None))


def test_filters_keep_the_offsets_of_what_is_left():
    job = Job(None, offsets=True, drop_punctuation=True, stop_words=["的", "The"])
    [line] = convert("The the 𩽾 的 ， …… ～ + 的确 C++ 👍", job)
    assert json.loads(line)["tokens"] == ["the", "𩽾", "的确", "C++", "👍"]
    assert json.loads(line)["offsets"] == [[4, 7], [8, 9], [21, 23], [24, 27], [28, 29]]


def test_tags_as_pairs_and_as_json_lines(segmenter, tagger):
    words = segmenter.cut_batch(SENTENCES)
    tags = tagger.tag_batch(words)
    pairs = [" ".join(map("{}/{}".format, *row)) for row in zip(words, tags, strict=True)]
    assert convert("\n".join(SENTENCES), Job(segmenter, tagger)) == pairs

    convert_files(IN, "out.jsonl", Job(segmenter, tagger))
    assert list(map(json.loads, read_lines(Path("out.jsonl")))) == [
        {"text": text, "tokens": tokens, "tags": labels}
        for text, tokens, labels in zip(SENTENCES, words, tags, strict=True)
    ]


def test_filters_act_after_tagging(tagger):
    [everything] = convert("他 的 书 。 好", Job(None, tagger))
    [kept] = convert("他 的 书 。 好", Job(None, tagger, drop_punctuation=True, stop_words=["的"]))
    assert kept.split() == everything.split()[::2]


@pytest.mark.parametrize(("tag", "columns"), [("NOUN", "NOUN\t_"), ("nn", "_\tnn"), (None, "_\t_")])
def test_conllu(segmenter, tag, columns):
    from hmmfast import Tagger

    tagger = tag and Tagger.train([[("北京", tag)]])
    write_lines(IN, ["北京。\tok", " "])
    convert_files(IN, "out.conllu", Job(segmenter, tagger))
    assert read_lines(Path("out.conllu")) == [
        "# text = 北京。 ok",
        f"1\t北京\t_\t{columns}\t_\t_\t_\t_\tSpaceAfter=No",
        f"2\t。\t_\t{columns}\t_\t_\t_\t_\t_",
        f"3\tok\t_\t{columns}\t_\t_\t_\t_\t_",
        "",
    ]


def test_jiebas_whitespace_tokens_stay_in_lists_only():
    pytest.importorskip("jieba")
    from hmmfast.compat import jieba

    tokenizer = jieba.Tokenizer()
    tokens = [tokenizer.lcut(line) for line in SENTENCES]
    words = [" ".join(" ".join(row).split()) for row in tokens]
    assert convert("\n".join(SENTENCES), Job(tokenizer)) == words
    records = convert("\n".join(SENTENCES), Job(tokenizer, output_format="jsonl"))
    assert [json.loads(record)["tokens"] for record in records] == tokens


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ""},
        {"delimiter": "\\"},
        {"delimiter": "\n"},
        {"format": "docx"},
        {"search": True},
        {"field": ["a.b", "a_b"]},
        {"encoding": "base64"},
        {"output_field": "text"},
        {"offsets": True, "output_format": "text"},
    ],
)
def test_bad_options(options):
    with pytest.raises(InputError):
        Job(None, **options)


def test_arguments_of_the_wrong_type():
    with pytest.raises(InputTypeError, match="loaded model"):
        Job("zh")
    with pytest.raises(InputTypeError, match="stop_words"):
        Job(None, stop_words="stop.txt")
