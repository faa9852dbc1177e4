"""The jieba drop-in.

Each row checks its tokens against jieba's. rjieba, a Rust port, is the fastest peer, but its tokens
differ from jieba's on some lines. Loops run on one thread and drop each line's result.
"""

import random
from collections import deque

import pytest
from harness import KINDS, Call, Command, head, optional, utf8_size

from hmmfast.compat import jieba as fast

jieba, posseg, rjieba = optional("jieba"), optional("jieba.posseg"), optional("rjieba")
analyse, pa = optional("jieba.analyse"), optional("pyarrow")

RJIEBA_LOOP = """
import sys, rjieba
with open(sys.argv[1], encoding="utf-8") as lines, open(sys.argv[2], "w", encoding="utf-8") as out:
    for line in lines:
        out.write(" ".join(rjieba.cut(line.rstrip("\\n"))) + "\\n")
"""


def unchecked(ours, theirs):
    return True


def each(function, lines):
    deque(map(function, lines), maxlen=0)


def race_lines(race, title, lines, ours, theirs, rust, *, jieba_megabytes=0.05, **options):
    """Each contender is a function of one line."""
    few = head(lines, megabytes=jieba_megabytes)

    def agrees(_, expected):
        return [ours(line) for line in few] == expected

    race(
        title,
        lambda: each(ours, lines),
        {
            "rjieba": Call(lambda: each(rust, lines), agree=unchecked),
            "jieba": Call(lambda: list(map(theirs, few)), work=utf8_size(few), agree=agrees),
        },
        work=utf8_size(lines),
        **options,
    )


@pytest.fixture(scope="module")
def some(lines):
    return head(lines, megabytes=2)


@pytest.mark.parametrize(
    "kind",
    ["mixed", *(pytest.param(kind, marks=pytest.mark.large) for kind in KINDS if kind != "mixed")],
)
def test_command(race, text_file, tmp_path, kind):
    fast.lcut("杭研")  # fills the cache
    path, out, rust_out = text_file(200, kind), tmp_path / "ours.txt", tmp_path / "rjieba.txt"

    def agrees_with_jieba(*_):
        with path.open(encoding="utf-8") as lines, out.open(encoding="utf-8") as results:
            return all(
                next(results).split() == " ".join(jieba.cut(line)).split()
                for line in head(lines.readlines(200_000), megabytes=0.1)
            )

    def rust(path, **options):
        return Command.python(RJIEBA_LOOP, path, rust_out, needs=["rjieba"], **options)

    part = text_file(20, kind)
    race(
        f"`segment --model jieba`, 200 MB {kind}, 1 thread",
        Command.hmmfast("segment", path, "-o", out, "--model=jieba", "--threads=1", output=out),
        {
            "rjieba": rust(
                part, output=rust_out, work=part.stat().st_size, startup=rust(text_file(0))
            )
        },
        work=path.stat().st_size,
        agree=agrees_with_jieba,
        target=7,
        headline=kind == "mixed",
    )


def test_lcut(race, some):
    contenders = fast.lcut, jieba.lcut, rjieba.cut
    race_lines(race, "`jieba.lcut` per line, 2 MB", some, *contenders, target=2, headline=True)


def test_posseg(race, some):
    contenders = fast.posseg.lcut, posseg.lcut, rjieba.tag
    title = "`posseg.lcut` per line, 2 MB"
    race_lines(race, title, some, *contenders, jieba_megabytes=0.01, target=2.5)


@pytest.mark.tiny
def test_warm_start(race):
    fast.lcut("杭研")
    first_cut = "; print(list(jieba.cut('他来到了网易杭研大厦')))"
    race(
        "Process start to the first cut, warm cache",
        Command.python("from hmmfast.compat import jieba" + first_cut),
        {
            "rjieba": Command.python("import rjieba as jieba" + first_cut, needs=["rjieba"]),
            "jieba": Command.python("import jieba" + first_cut, needs=["jieba"]),
        },
    )


@pytest.mark.tiny
def test_lcut_of_queries(race, lines):
    queries = [line[:10] for line in lines]
    race_lines(race, "`jieba.lcut`, ten characters", queries, fast.lcut, jieba.lcut, rjieba.cut)


@pytest.mark.parametrize(
    "name", ["cut_for_search", pytest.param("tokenize", marks=pytest.mark.large)]
)
def test_generators(race, some, name):
    ours, theirs = getattr(fast, name), getattr(jieba, name)
    race_lines(
        race,
        f"`list(jieba.{name}(line))`, 2 MB",
        some,
        lambda line: list(ours(line)),
        lambda line: list(theirs(line)),
        getattr(rjieba, name),
        target=1.5,
    )


def test_cut_arrow(race, some):
    column = pa.array(some)
    race(
        "`jieba.cut_arrow`, 2 MB, 1 thread",
        lambda: fast.cut_arrow(column, threads=1),
        {"rjieba": lambda: pa.array([rjieba.cut(line) for line in column.to_pylist()])},
        work=utf8_size(some),
        agree=lambda ours, _: ours[:300].to_pylist() == [jieba.lcut(line) for line in some[:300]],
    )


def test_keywords(race, lines):
    few = head(lines, megabytes=0.1)
    race(
        "`analyse.extract_tags` per line, 0.1 MB",
        lambda: [fast.analyse.extract_tags(line) for line in few],
        {"jieba": lambda: [analyse.extract_tags(line) for line in few]},
        work=utf8_size(few),
    )


def test_user_words(race, some):
    ours, theirs, rust = fast.Tokenizer(), jieba.Tokenizer(), rjieba.Jieba()
    for word in pieces_of(some, 10_000):
        for tokenizer in ours, theirs, rust:
            tokenizer.add_word(word, 20, "n")
    title = "`jieba.lcut`, 2 MB, 10,000 user words"
    race_lines(race, title, some, ours.lcut, theirs.lcut, rust.cut)


def test_full_mode(race, some):
    race_lines(
        race,
        "`jieba.lcut`, 2 MB, full mode",
        some,
        lambda line: fast.lcut(line, True),
        lambda line: jieba.lcut(line, True),
        rjieba.cut_all,
    )


@pytest.mark.large
@pytest.mark.parametrize("threads", [1, 2])
def test_batch(race, some, threads):
    race(
        f"`jieba.lcut_batch`, 2 MB, threads={threads}",
        lambda: fast.lcut_batch(some, threads=threads),
        {"rjieba": lambda: [rjieba.cut(line) for line in some]},
        work=utf8_size(some),
        agree=lambda ours, _: ours[:500] == [jieba.lcut(line) for line in some[:500]],
        threads=threads,
    )


def pieces_of(lines, count):
    rng = random.Random(0)
    text = "".join(filter(str.isalpha, "".join(head(lines, megabytes=3))))
    starts = [rng.randrange(len(text)) for _ in range(count)]
    return [text[start : start + rng.randint(2, 5)] for start in starts]


@pytest.mark.large
@pytest.mark.parametrize("frequency", [None, 20])
def test_add_word(race, lines, frequency):
    words, sentence = pieces_of(lines, 100_000), lines[0][:30]

    def adding(new_tokenizer):
        def run():
            tokenizer, results = new_tokenizer(), []
            for number, word in enumerate(words, 1):
                tokenizer.add_word(word, frequency)
                if number % 100 == 0:
                    results.append(tokenizer.lcut(sentence))
            return results, tokenizer.total

        return run

    def loaded_jieba():
        """Copying the dictionary takes a few percent of the time that loading it would."""
        jieba.initialize()
        tokenizer = jieba.Tokenizer()
        vars(tokenizer).update(FREQ=jieba.dt.FREQ.copy(), total=jieba.dt.total, initialized=True)
        return tokenizer

    race(
        f"100,000 `add_word(word, {frequency})`, a cut per hundred",
        adding(fast.Tokenizer),
        {"jieba": adding(loaded_jieba)},
        target=1,
    )


@pytest.mark.large
def test_repeated_character(race):
    text = "哈" * 1_000_000
    race(
        "One character 1,000,000 times",
        lambda: fast.lcut(text),
        {"rjieba": lambda: rjieba.cut(text)},
        work=utf8_size([text]),
        agree=lambda ours, theirs: "".join(ours) == "".join(theirs),
    )
