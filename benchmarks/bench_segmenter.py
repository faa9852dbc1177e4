"""Segmentation.

The models differ, so outputs are checked to hold the same characters. pkuseg taught the bundled
model, and was trained on PKU's training set. AS is traditional text, which pkuseg and jieba don't
aim at.
"""

import functools
import os
import random
import re
import time
from itertools import accumulate, pairwise

import pytest
from harness import KINDS, Call, Command, head, optional, package_folder, pkuseg, same, utf8_size

import hmmfast
from hmmfast import Segmenter
from hmmfast.text.cutting.word_lists import read_word_list
from hmmfast.text.labelled import read_words
from hmmfast.text.metrics import score_segmenter

jieba, rjieba = optional("jieba"), optional("rjieba")

RJIEBA_LOOP = """
import rjieba, sys
with open(sys.argv[1], encoding="utf-8") as lines, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in lines:
        out.write(" ".join(rjieba.{cut}(line.rstrip("\\n"))) + "\\n")
"""
# The standards differ on numbers and Latin words, which would count against jieba.
HAN_WORD = re.compile("[一-鿿]{2,}")
GOLD = {
    "SIGHAN PKU": "sighan2005/pku_test_gold.txt.gz",
    "SIGHAN AS": "sighan2005/as_test_gold.txt.gz",
    "Weibo Treebank": "zh-domains/weibo-train.txt.gz",
}


def same_characters(ours, theirs):
    return "".join(map("".join, ours[: len(theirs)])) == "".join(
        "".join(map("".join, theirs)).split()
    )


SPACES = {char for char in map(chr, range(0x3001)) if char.isspace()}


def same_opening_characters(ours, theirs):
    """Line by line. Search mode repeats characters, so their number isn't compared."""
    with ours.open(encoding="utf-8") as first, theirs.open(encoding="utf-8") as second:
        pairs = zip(range(20_000), first, second, strict=False)
        return all({*a} - {" "} <= {*b} and {*b.strip()} - {*a} <= SPACES for _, a, b in pairs)


@pytest.fixture(scope="module")
def sentences(peoples_daily):
    return [[word for word, _ in sentence] for sentence in peoples_daily]


@pytest.fixture(scope="module")
def options(sentences, tmp_path_factory):
    """The command's options for each way of running it."""
    folder = tmp_path_factory.mktemp("models")
    for kind in "bigram", "classic":
        Segmenter.train(sentences, kind).save(folder / f"{kind}.hmm")
    entries = (package_folder("jieba") / "dict.txt").read_text(encoding="utf-8").splitlines()
    chosen = random.Random(0).sample(entries, 100_000)
    (folder / "words.txt").write_text("\n".join(chosen), encoding="utf-8")
    return {
        "bundled model": [],
        "search mode": ["--search"],
        "bigram model": ["--model", folder / "bigram.hmm"],
        "classic model": ["--model", folder / "classic.hmm"],
        "100,000 user words": ["--user-dict", folder / "words.txt"],
    }


@pytest.fixture
def out(tmp_path):
    yield tmp_path / "out.txt"
    for path in tmp_path.iterdir():
        path.unlink()


def segment(path, out, *options, threads=1, build=""):
    arguments = "segment", path, "-o", out, "--threads", threads, *options
    return Command.hmmfast(*arguments, output=out, env={"HMMFAST_KERNEL": build} if build else {})


def race_command(race, text_file, out, title, *options, kind="mixed", build="", **settings):
    big, theirs = text_file(200, kind), out.with_name("rjieba.txt")
    code = RJIEBA_LOOP.format(cut="cut_for_search" if "--search" in options else "cut")

    def rjieba_loop(megabytes, **more):
        return Command.python(code, text_file(megabytes, kind), theirs, needs=["rjieba"], **more)

    size = text_file(20, kind).stat().st_size
    startup = Command.python(code, text_file(0), os.devnull, needs=["rjieba"])
    race(
        f"`segment`, 200 MB, {title}",
        segment(big, out, *options, build=build),
        {"rjieba": rjieba_loop(20, output=theirs, work=size, startup=startup)},
        work=big.stat().st_size,
        agree=same_opening_characters,
        **settings,
    )


@pytest.mark.parametrize(
    ("way", "target"),
    [
        ("bundled model", 10),
        ("search mode", 6),
        ("100,000 user words", 8),
        ("bigram model", 16),
        ("classic model", 22),
    ],
)
def test_command(race, text_file, options, out, way, target):
    headline = way == "bundled model"
    race_command(race, text_file, out, way, *options[way], target=target, headline=headline)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "mixed"])
def test_kinds_of_text(race, text_file, out, kind):
    race_command(race, text_file, out, kind, kind=kind, target=10)


@pytest.mark.parametrize("build", hmmfast.build_info().available[:-1])
def test_narrower_builds(race, text_file, out, build):
    race_command(race, text_file, out, f"the {build} build", build=build)


def test_two_threads(race, text_file, out):
    path, single = text_file(200), out.with_name("single.txt")
    race(
        "`segment`, 200 MB, two threads",
        segment(path, out, threads=2),
        {"one thread": segment(path, single)},
        work=path.stat().st_size,
        target=1.8,
        threads=2,
        agree=same,
    )


def race_loop(race, title, texts, **options):
    def loop(cut, texts):
        def run():
            for text in texts:
                cut(text)
            return [cut(text) for text in texts[:20]]

        return run

    texts, few = head(texts, megabytes=3), head(texts, megabytes=0.1)
    race(
        title,
        loop(Segmenter.load("zh").cut, texts),
        {
            "rjieba": Call(prepare=lambda: loop(rjieba.cut, texts)),
            "jieba": Call(prepare=lambda: loop(jieba.lcut, few), work=utf8_size(few)),
            "pkuseg": Call(prepare=lambda: loop(pkuseg(), few), work=utf8_size(few)),
        },
        work=utf8_size(texts),
        agree=same_characters,
        **options,
    )


def test_cut(race, lines):
    race_loop(race, "`cut` in a loop over lines", lines, target=4, headline=True)


@pytest.mark.tiny
def test_cut_short(race, lines):
    text = "".join(head(lines, megabytes=3))
    pieces = [text[start : start + 10] for start in range(0, len(text), 10)]
    race_loop(race, "`cut` in a loop, 10 characters each", pieces, target=2)


def test_cut_batch(race, lines):
    segmenter, lines = Segmenter.load("zh"), head(lines, megabytes=3)
    spaced = [" ".join(words) for words in segmenter.cut_batch(lines)]
    race(
        "`cut_batch`",
        lambda: segmenter.cut_batch(lines, threads=1),
        {"rjieba": lambda: [rjieba.cut(line) for line in lines]},
        references={"str.split": lambda: [line.split() for line in spaced]},
        work=utf8_size(lines),
        agree=same_characters,
    )


@pytest.mark.large
def test_spans(race, lines):
    def loop(function):
        return lambda: sum(len(function(line)) for line in some)

    some, segmenter = head(lines, megabytes=3), Segmenter.load("zh")
    peers = {"rjieba": Call(prepare=lambda: loop(rjieba.tokenize))}
    race("`spans` in a loop", loop(segmenter.spans), peers, work=utf8_size(some), agree=None)


@pytest.mark.large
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
        {"jieba": first_cut("jieba"), "rjieba": first_cut("rjieba")},
        references={"empty Python": Command.python("")},
    )


def figures(cut, path):
    scores = score_segmenter(functools.partial(map, cut), read_words(path, format="words"), bool)
    return scores.f1, scores.crossings_per_1000


@pytest.mark.parametrize("name", GOLD)
def test_accuracy(race, corpora, name):
    cuts = {"hmmfast": hmmfast.cut, "jieba": pytest.importorskip("jieba").lcut}
    if "PKUSEG_MODEL" in os.environ:
        cuts["pkuseg"] = pkuseg()
    found = {model: figures(cut, corpora / GOLD[name]) for model, cut in cuts.items()}
    race.note(f"Word F1, {name}", {model: round(f1, 3) for model, (f1, _) in found.items()})
    race.note(
        f"Crossings per 1,000 words, {name}",
        {model: round(n, 1) for model, (_, n) in found.items()},
    )


@pytest.mark.parametrize("name", ["SIGHAN PKU", "Weibo Treebank"])
def test_search_recall(race, corpora, name):
    jieba, segmenter = pytest.importorskip("jieba"), Segmenter.load("zh")
    searches = {
        "hmmfast": functools.partial(segmenter.spans, search=True),
        "jieba": lambda text: [(start, end) for _, start, end in jieba.tokenize(text, "search")],
    }
    missed, n_tokens, n_words = dict.fromkeys(searches, 0), dict.fromkeys(searches, 0), 0
    for words in read_words(corpora / GOLD[name], format="words"):
        spans = zip(words, pairwise([0, *accumulate(map(len, words))]), strict=True)
        wanted = {span for word, span in spans if HAN_WORD.fullmatch(word)}
        n_words += len(wanted)
        for model, search in searches.items():
            spans = search("".join(words))
            missed[model] += len(wanted.difference(spans))
            n_tokens[model] += len(spans)
    race.note(
        f"Search mode, % of Chinese words missed, {name}",
        {model: round(100 * n / n_words, 1) for model, n in missed.items()},
    )
    race.note(f"Search mode, tokens, {name}", n_tokens)


def test_training(race, corpora, sentences):
    counts = dict(
        entry[:2] for entry in read_word_list(package_folder("jieba") / "dict.txt").entries
    )
    ways = {
        "classic": {"kind": "classic"},
        "bigram": {"kind": "bigram"},
        "crf": {"kind": "crf"},
        "crf with jieba's words": {"kind": "crf", "words": counts},
    }
    scores, seconds = {}, {}
    for way, arguments in ways.items():
        start = time.perf_counter()
        segmenter = Segmenter.train(sentences, **arguments)
        seconds[way] = round(time.perf_counter() - start, 1)
        scores[way] = round(figures(segmenter.cut, corpora / GOLD["SIGHAN PKU"])[0], 3)
    race.note("Trained on People's Daily: F1 on PKU", scores)
    race.note("Trained on People's Daily: seconds", seconds)


def test_adapting(race, corpora):
    train, dev = (corpora / f"zh-domains/medical-{split}.txt.gz" for split in ("train", "dev"))
    corrected, bundled = list(read_words(train, format="words")), Segmenter.load("zh")
    scores = {"bundled": round(figures(bundled.cut, dev)[0], 3)}
    for n in 200, 2000:
        scores[f"{n:,} sentences"] = round(figures(bundled.adapt(corrected[:n]).cut, dev)[0], 3)
    race.note("Adapted to medical posts: F1", scores)
