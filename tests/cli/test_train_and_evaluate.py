import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from hmmfast import Segmenter, Tagger
from hmmfast.cli import main

TAGGED = "我/r 爱/v 北京/ns\n他/r 去/v 上海/ns\n"
ENTITIES = "王\tn\tB-PER\n明\tn\tI-PER\n在\tp\tO\n京\tn\tB-LOC\n"


@pytest.fixture(autouse=True)
def corpus_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"a.txt": TAGGED, "b.tsv": ENTITIES, "empty.txt": ""}.items():
        Path(name).write_text(text, "utf-8")


def run(line, exit_code=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result.output


def scores(line):
    output = run(f"{line} --json")
    return json.JSONDecoder().raw_decode(output, output.index("{"))[0]  # among stderr's notes


@pytest.mark.parametrize("kind", ["bigram", "classic", "crf"])
def test_segmenter(kind):
    run(f"train segmenter a.txt empty.txt -o m.hmm --kind {kind}")
    assert Segmenter.load("m.hmm").kind == kind
    assert scores("evaluate segmenter a.txt --model m.hmm") == {
        **{"sentences": 2, "words": 6, "precision": 1, "recall": 1, "f1": 1},
        **{"oov_rate": 0, "oov_recall": None, "crossings_per_1000": 0},
    }


def test_a_crf_segmenter_knows_the_words_of_a_list():
    Path("words.txt").write_bytes("云鲸 900 nz\n蓝莓酥\n废词 0\n".encode("gb18030"))
    run("train segmenter a.txt -o m.hmm --words words.txt --words-encoding gb18030")
    assert Segmenter.load("m.hmm").vocabulary == {*"我爱他去", "北京", "上海", "云鲸", "蓝莓酥"}


def test_adapting_the_bundled_segmenter():
    Path("style.txt").write_text("他 买了 一个 支付 宝\n" * 20, "utf-8")
    run("train segmenter style.txt -o m.hmm --base zh")
    assert scores("evaluate segmenter style.txt --model m.hmm")["f1"] == 1
    assert Segmenter.load("m.hmm").cut("选择躺平") == ["选择", "躺平"]


@pytest.mark.parametrize(
    "options", ["--kind bigram --base zh", "--base zh --words a.txt", "--kind crf --scheduler x"]
)
def test_options_that_contradict_each_other_are_refused(options):
    run(f"train segmenter a.txt -o m.hmm {options}", 2)
    assert not Path("m.hmm").exists()


def test_crossings_and_jieba():
    Path("gold.txt").write_text("产品 和 服务 好\n", "utf-8")
    Path("words.txt").write_text("和服\n", "utf-8")
    line = "evaluate segmenter gold.txt --user-dict words.txt"
    assert scores(line)["crossings_per_1000"] == 0
    assert scores(f"{line} --force-user-words")["crossings_per_1000"] >= 250
    pytest.importorskip("jieba")
    assert scores("evaluate segmenter a.txt --model jieba")["f1"] == 1


def test_segmenter_scores_with_a_vocabulary_and_user_words():
    Path("words.txt").write_text("北京\n我爱\n", "utf-8")
    output = run("evaluate segmenter a.txt --vocabulary words.txt --user-dict words.txt")
    figures = dict(line.rsplit(maxsplit=1) for line in output.splitlines())
    assert (figures["precision"], figures["recall"]) == ("0.8000", "0.6667")
    assert (figures["OOV rate"], figures["OOV recall"]) == ("0.8333", "0.6000")


def test_tagger():
    assert "10 words in 3 sentences" in run("train tagger a.txt b.tsv -o m.hmm")
    assert Tagger.load("m.hmm").tag(["我", "去", "北京"]) == ["r", "v", "ns"]
    Path("gold.txt").write_text("她/r 爱/n 北京/ns", "utf-8")
    assert scores("evaluate tagger gold.txt --model m.hmm") == {
        **{"sentences": 1, "words": 3, "accuracy": 2 / 3, "entities": None},
        **{"unknown_words": 1, "unknown_accuracy": 1},
        "confusions": [{"gold": "n", "predicted": "v", "count": 1}],
    }
    assert "1  n -> v" in run("evaluate tagger gold.txt --model m.hmm")


def test_entities_are_scored_on_the_column_that_holds_them():
    run("train tagger b.tsv -o m.hmm --column 3")
    entities = scores("evaluate tagger b.tsv --model m.hmm")["entities"]
    assert (entities["f1"], entities["gold"], list(entities["types"])) == (1, 2, ["LOC", "PER"])
    assert "PER" in run("evaluate tagger b.tsv --model m.hmm")


@pytest.mark.parametrize("model", ["segmenter", "tagger"])
def test_failures_are_one_line_and_lose_nothing(model):
    Path("link.txt").hardlink_to("a.txt")
    Path("bad.txt").write_text(TAGGED + "他/r 去\n", "utf-8")
    Path("m.hmm").write_text("old")
    for line, message in {
        f"train {model} a.txt -o link.txt": "also an input",
        f"train {model} bad.txt -o m.hmm": "bad.txt, line 3",
        f"train {model} missing.txt -o m.hmm": "missing.txt",
        f"train {model} empty.txt -o m.hmm": " no ",
        f"evaluate {model} empty.txt": "no words to score",
        f"evaluate {model} a.txt --model m.hmm": "not an hmmfast model",
    }.items():
        output = run(line, exit_code=1)
        assert message in output
        assert output.count("\n") == 1
    assert (Path("a.txt").read_text("utf-8"), Path("m.hmm").read_text()) == (TAGGED, "old")


def test_jiebas_tags_are_scored_on_the_gold_words():
    pytest.importorskip("jieba")
    Path("c.txt").write_text("我/r 爱/n 北/ns 京/ns\n", "utf-8")
    result = scores("evaluate tagger c.txt --model jieba")
    assert result["accuracy"] == 0.75
    assert result["confusions"] == [{"gold": "n", "predicted": "v", "count": 1}]


def test_a_model_with_other_tags_is_pointed_out():
    assert "name a --model" in run("evaluate tagger a.txt")
    assert "name a --model" not in run("evaluate tagger a.txt --model zh-pos")
