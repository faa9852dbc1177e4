"""Segmentation.

The models differ, so the tokens do: outputs are checked to hold the same characters, and accuracy
has rows of its own. Files repeat the text up to their size.
"""

import functools
import os
import random
from pathlib import Path

import pytest
from harness import Call, Command, head, optional, package_folder, same, utf8_size

import hmmfast
from hmmfast import Segmenter
from hmmfast.text.labelled import read_words
from hmmfast.text.metrics import score_segmenter

jieba, rjieba = optional("jieba"), optional("rjieba")

RJIEBA_LOOP = """
import rjieba, sys
with open(sys.argv[1], encoding="utf-8") as lines, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in lines:
        out.write(" ".join(rjieba.cut(line.rstrip("\\n"))) + "\\n")
"""


def same_characters(ours, theirs):
    return "".join(map("".join, ours[: len(theirs)])) == "".join(
        "".join(map("".join, theirs)).split()
    )


def same_opening_characters(ours, theirs):
    with ours.open(encoding="utf-8") as first, theirs.open(encoding="utf-8") as second:
        pairs = zip(range(20_000), first, second, strict=False)
        return all("".join(a.split()) == "".join(b.split()) for _, a, b in pairs)


@pytest.fixture(scope="module")
def sentences(peoples_daily):
    return [[word for word, _ in sentence] for sentence in peoples_daily]


@pytest.fixture(scope="module")
def options(sentences, tmp_path_factory):
    """The command's options for each way of running it."""
    folder = tmp_path_factory.mktemp("models")
    Segmenter.train(sentences, "classic").save(folder / "classic.hmm")
    entries = (package_folder("jieba") / "dict.txt").read_text(encoding="utf-8").splitlines()
    chosen = random.Random(0).sample(entries, 100_000)
    (folder / "words.txt").write_text("\n".join(chosen), encoding="utf-8")
    return {
        "bundled model": [],
        "classic model": ["--model", folder / "classic.hmm"],
        "100,000 user words": ["--user-dict", folder / "words.txt"],
    }


@pytest.fixture
def out(tmp_path):
    yield tmp_path / "out.txt"
    for path in tmp_path.iterdir():
        path.unlink()


def segment(path, out, *options, threads=1):
    return Command.hmmfast("segment", path, "-o", out, "--threads", threads, *options, output=out)


@pytest.mark.parametrize(
    ("way", "target"), [("bundled model", 8), ("classic model", 15), ("100,000 user words", 5)]
)
def test_command(race, text_file, options, out, way, target):
    big, theirs = text_file(200), out.with_name("rjieba.txt")
    race(
        f"`hmmfast segment`, 200 MB, {way}",
        segment(big, out, *options[way]),
        {"rjieba loop": Command.python(RJIEBA_LOOP, big, theirs, output=theirs, needs=["rjieba"])},
        references={"cp": Command(["cp", big, out.with_name("copy.txt")])},
        work=big.stat().st_size,
        target=target,
        agree=same_opening_characters,
        headline=way == "bundled model",
    )


@pytest.mark.large
@pytest.mark.parametrize("to", ["a file", os.devnull])
def test_two_threads(race, text_file, out, to):
    path, single = text_file(2000), out.with_name("single.txt")
    if to == os.devnull:
        out = single = Path(to)
    race(
        f"`hmmfast segment`, 2 GB, two threads, to {to}",
        segment(path, out, threads=2),
        {"one thread": segment(path, single)},
        work=path.stat().st_size,
        target=1.8,
        threads=2,
        agree=None if to == os.devnull else same,
    )


def race_loop(race, title, texts, **options):
    def loop(cut, texts):
        def run():
            for text in texts:
                cut(text)
            return [cut(text) for text in texts[:20]]

        return run

    few = head(texts, megabytes=0.2)
    race(
        title,
        loop(Segmenter.load("zh").cut, texts),
        {
            "rjieba": Call(prepare=lambda: loop(rjieba.cut, texts)),
            "jieba": Call(prepare=lambda: loop(jieba.lcut, few), work=utf8_size(few)),
        },
        work=utf8_size(texts),
        agree=same_characters,
        **options,
    )


def test_cut(race, lines):
    race_loop(race, "`cut` in a loop over lines", lines, target=3, headline=True)


@pytest.mark.tiny
def test_cut_short(race, lines):
    text = "".join(head(lines, megabytes=3))
    pieces = [text[start : start + 10] for start in range(0, len(text), 10)]
    race_loop(race, "`cut` in a loop, 10 characters each", pieces, target=2)


@pytest.mark.tiny
def test_cut_single_words(race, sentences):
    words = [word for sentence in sentences[:3000] for word in sentence]
    race_loop(race, "`cut` in a loop, one word each", words)


def test_cut_traditional(race, corpora):
    gold = read_words(corpora / "sighan2005" / "as_test_gold.txt.gz")
    race_loop(race, "`cut` in a loop, traditional text", ["".join(words) for words in gold])


def test_cut_web_text(race, corpora, lines):
    english = [" ".join(words) for words in read_words(corpora / "en-ewt" / "train.conllu.gz")]
    mixed = [f"{left} {right[:8]}" for left, right in zip(english, lines, strict=False)]
    race_loop(race, "`cut` in a loop, mostly ASCII web text", mixed)


def test_cut_batch(race, lines):
    segmenter = Segmenter.load("zh")
    spaced = [" ".join(words) for words in segmenter.cut_batch(lines)]
    race(
        "`cut_batch`",
        lambda: segmenter.cut_batch(lines, threads=1),
        {"rjieba": lambda: [rjieba.cut(line) for line in lines]},
        references={"str.split": lambda: [line.split() for line in spaced]},
        work=utf8_size(lines),
        agree=same_characters,
    )


def test_spans(race, lines):
    def loop(function):
        return lambda: sum(len(function(line)) for line in some)

    some, segmenter = head(lines, megabytes=3), Segmenter.load("zh")
    peers = {"rjieba": Call(prepare=lambda: loop(rjieba.tokenize))}
    race("`spans` in a loop", loop(segmenter.spans), peers, work=utf8_size(some), agree=None)


@pytest.mark.parametrize("method", ["tags", "confidence", "nbest", "explain"])
def test_methods_without_a_peer(race, lines, method):
    few, function = head(lines, megabytes=0.1), getattr(Segmenter.load("zh"), method)
    race(f"`{method}` in a loop", lambda: [function(line) for line in few], work=utf8_size(few))


@pytest.mark.large
def test_one_long_line(race, lines):
    text = "".join(lines)
    text *= round(100e6 / len(text.encode()))
    tenth = text[: len(text) // 10]
    race(
        "`cut`, one 100 MB line",
        lambda: len(hmmfast.cut(text)),
        {"rjieba": Call(lambda: len(rjieba.cut(tenth)), work=len(tenth.encode()))},
        work=len(text.encode()),
        agree=None,
    )


@pytest.mark.tiny
def test_first_cut(race):
    def first_cut(package):
        return Command.python(f"import {package}; [*{package}.cut('他来到北京')]", needs=[package])

    race(
        "New process to first cut",
        first_cut("hmmfast"),
        {"jieba": first_cut("jieba")},
        references={"rjieba": first_cut("rjieba"), "empty Python": Command.python("")},
        target=3,
    )


def test_training(race, sentences):
    for kind in ("bigram", "classic"):
        race(
            f"`Segmenter.train`, {kind}, People's Daily",
            functools.partial(Segmenter.train, sentences, kind),
        )


@pytest.mark.parametrize(
    ("name", "path"),
    [
        ("SIGHAN PKU", "sighan2005/pku_test_gold.txt.gz"),
        ("SIGHAN AS", "sighan2005/as_test_gold.txt.gz"),
        ("UD GSDSimp test", "zh-gsd/test.conllu.gz"),
    ],
)
def test_accuracy(race, corpora, sentences, name, path):
    gold = list(read_words(corpora / path))
    cuts = {"bundled": hmmfast.cut, "jieba": pytest.importorskip("jieba").lcut}
    if name == "SIGHAN PKU":
        for kind in ("bigram", "classic"):
            cuts[f"{kind} trained on People's Daily"] = Segmenter.train(sentences, kind).cut
    scores = {
        model: round(score_segmenter(functools.partial(map, cut), gold, set().__contains__).f1, 4)
        for model, cut in cuts.items()
    }
    race.note(f"Word F1, {name}", scores)
