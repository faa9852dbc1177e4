import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner
from corpus_tools import write_lines

import hmmfast
from hmmfast.cli import main

TEXT = "他来到北京 ok"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command, text=TEXT, exit_code=0):
    result = CliRunner().invoke(main, command.split(), input=text)
    assert result.exit_code == exit_code, result.output
    return result


def test_segment_is_quiet_in_a_pipeline():
    result = run("segment")
    assert (result.stdout, result.stderr) == (" ".join(hmmfast.cut(TEXT)) + "\n", "")
    assert run(r"segment -d \t").stdout == "\t".join(hmmfast.cut(TEXT)) + "\n"


def test_a_summary_follows_a_written_file():
    assert run("segment -o out.txt").stderr.startswith("1 record in 1 file; read 0.0 MB in ")
    assert run("segment -o out.txt --quiet").stderr == ""
    assert "1 rejected, in bad.txt" in run("segment --format jsonl --rejects bad.txt").stderr
    run("segment out.txt -o folder/")
    assert "1 skipped" in run("segment out.txt -o folder/").stderr


@pytest.mark.parametrize(
    ("saved", "option"), [("utf-8", ""), ("utf-16", ""), ("gb18030", "--words-encoding gbk")]
)
def test_word_lists_have_an_encoding_of_their_own(saved, option):
    Path("words.txt").write_bytes("蓝莓酥 900 n\r\n云鲸 0\r\n".encode(saved))
    Path("stop.txt").write_bytes("他\r\n\r\n吃\r\n".encode(saved))
    command = f"segment --encoding GBK --user-dict words.txt --stop-words stop.txt {option}"
    summary = run(f"{command} -o out.txt", "他 吃 蓝莓酥".encode("gbk")).stderr
    assert Path("out.txt").read_text("utf-8") == "蓝莓酥\n"
    assert summary.endswith("; 1 user word read, 1 left out for a count of 0; 2 stop words read\n")


@pytest.mark.posix
def test_a_word_list_from_a_pipe():
    reading, writing = os.pipe()
    os.write(writing, "蓝莓酥饼干 zz\n".encode())
    os.close(writing)
    result = run(
        f"tag --encoding gb18030 --user-dict /dev/fd/{reading}", "蓝莓酥饼干".encode("gbk")
    )
    os.close(reading)
    assert result.stdout == "蓝莓酥饼干/zz\n"


def test_user_words_break_known_words_only_when_forced():
    write_lines(Path("words.txt"), ["到北"])
    assert "北京" in run("segment --user-dict words.txt").stdout.split()
    assert "到北" in run("segment --user-dict words.txt --force-user-words").stdout.split()


def test_a_user_words_tag_follows_it_into_any_case_or_width():
    write_lines(Path("words.txt"), ["iphone pro\tORG", "US\tns", "us\tr"])
    text, command = "买iPhone Pro和ＩＰＨＯＮＥ ＰＲＯ，US，us", "tag --user-dict words.txt -d |"
    assert run(f"{command} --keep-tags ORG,ns,r", text).stdout == (
        "iPhone Pro/ORG|ＩＰＨＯＮＥ ＰＲＯ/ORG|US/ns|us/r\n"
    )
    assert "iPhone Pro/ORG" in run(f"{command} --entities --output-format text", text).stdout
    write_lines(Path("words.txt"), ["Apple\tbrand"])
    for exact in "--force-user-words", "--pretokenized":
        assert run(f"{command} {exact} --keep-tags brand", "apple Apple").stdout == "Apple/brand\n"


def test_a_user_word_that_search_adds_has_its_own_tag():
    write_lines(Path("words.txt"), ["中华 brand"])
    command = "tag --search --user-dict words.txt --keep-tags brand"
    assert run(command, "在中华人民共和国").stdout == "中华/brand\n"


def test_a_whole_header_is_not_one_field():
    result = run("segment --format csv --field a,b", "a,b\n你,好\n", exit_code=1)
    assert "no field 'a,b'; the fields are 'a', 'b'" in result.stderr


def test_fields_sentences_and_lower_case():
    record = json.dumps({"a": "OK。Ok", "b": {"c": "ok"}})
    options = "--format jsonl --field a --field b.c --sentences --lowercase --drop-punctuation"
    result = json.loads(run(f"segment {options}", record).stdout)
    assert (result["a_tokens"], result["b_c_tokens"]) == ([["ok"], ["ok"]], [["ok"]])
    assert run(f"count {options}", record).stdout == "ok\t3\n"


def test_keep_tags():
    command, text = "tag --model en --pretokenized --keep-tags", "The dog ran ."
    assert run(f"{command} NOUN,VERB", text).stdout == "dog/NOUN ran/VERB\n"
    assert "no tag 'n'; its tags are: ADJ ADP" in run(f"{command} n", text, exit_code=1).stderr


def test_tag():
    words = hmmfast.cut(TEXT)
    tags = hmmfast.Tagger.load("zh").tag(words)
    assert run("tag").stdout == " ".join(map("{}/{}".format, words, tags)) + "\n"
    assert json.loads(run("tag --output-format jsonl").stdout)["tags"] == tags
    assert run("tag --model en --pretokenized", "The dog ran .").stdout == (
        "The/DET dog/NOUN ran/VERB ./PUNCT\n"
    )


def test_jieba_with_user_words():
    pytest.importorskip("jieba")
    write_lines(Path("words.txt"), ["到北京 99999999 zz"])
    options = "--model jieba --user-dict words.txt"
    assert run(f"segment {options}").stdout == "他来 到北京 ok\n"
    assert run(f"tag {options}").stdout.endswith(" 到北京/zz ok/eng\n")
    pairs = run("tag --segmenter jieba --user-dict words.txt").stdout.split()
    assert [pair.split("/")[0] for pair in pairs] == ["他来", "到北京", "ok"]
    assert "1 skipped" not in run(f"tag {options} words.txt -o out/").stderr
    assert "1 skipped" in run(f"tag {options} words.txt -o out/").stderr


def test_count():
    assert run("count --pretokenized --drop-punctuation --top 2", "c b ， b a ， ，").stdout == (
        "b\t2\na\t1\n"
    )


def test_info_names_the_kernel():
    assert f"kernel     {hmmfast.build_info().kernel}" in run("info").stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("segment missing.txt", "missing.txt: "),
        ("segment -o missing/out.txt", "out.txt: "),
        ("segment --user-dict missing.txt", "missing.txt: "),
        ("segment --model a.txt", "a.txt"),
        ("segment --format jsonl", "standard input, line 1: not valid JSON"),
        ("segment a.txt -o a.txt", "also an input"),
        ("segment --user-dict a.txt -o a.txt", "also an input"),
        ("count --stop-words a.txt --rejects a.txt", "also an input"),
    ],
)
def test_errors_take_one_line(command, message):
    write_lines(Path("a.txt"), ["云鲸"])
    [line] = run(command, exit_code=1).stderr.splitlines()
    assert message in line
    assert Path("a.txt").read_text("utf-8") == "云鲸\n"


@pytest.mark.parametrize(
    "command",
    [
        "segment --threads 0",
        "segment --encoding klingon",
        "tag --model jieba --pretokenized",
        "segment --model jieba --force-user-words",
        "count --pretokenized --user-dict a.txt",
    ],
)
def test_usage_errors(command):
    assert "Usage:" in run(command, exit_code=2).stderr
