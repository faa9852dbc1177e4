"""The jieba drop-in.

Each row checks its tokens against jieba's. rjieba, a Rust port, is the fastest peer, but its
tokens differ from jieba's on some lines. Loops drop each line's result, as a streaming job does.
"""

import random
from collections import deque

import pytest
from harness import Call, Command, head, optional, utf8_size

from hmmfast.compat import jieba as fast

jieba, posseg, rjieba = optional("jieba"), optional("jieba.posseg"), optional("rjieba")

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


def race_lines(race, title, lines, ours, theirs, rust, *, jieba_megabytes=0.1, **options):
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
    return head(lines, megabytes=3)


def test_lcut(race, some):
    race_lines(
        race,
        "`jieba.lcut` per line",
        some,
        fast.lcut,
        jieba.lcut,
        rjieba.cut,
        target=2,
        headline=True,
    )


@pytest.mark.tiny
def test_lcut_of_queries(race, lines):
    queries = [line[:10] for line in lines]
    race_lines(race, "`jieba.lcut`, ten characters", queries, fast.lcut, jieba.lcut, rjieba.cut)


@pytest.mark.parametrize("name", ["cut", "cut_for_search", "tokenize"])
def test_generators(race, some, name):
    ours, theirs = getattr(fast, name), getattr(jieba, name)
    race_lines(
        race,
        f"`list(jieba.{name}(line))`",
        some,
        lambda line: list(ours(line)),
        lambda line: list(theirs(line)),
        getattr(rjieba, name),
        target=1.5,
    )


@pytest.mark.parametrize("threads", [1, 2])
def test_batch(race, some, threads):
    race(
        f"`jieba.lcut_batch`, threads={threads}",
        lambda: fast.lcut_batch(some, threads=threads),
        {"rjieba": lambda: [rjieba.cut(line) for line in some]},
        work=utf8_size(some),
        agree=lambda ours, _: ours[:500] == [jieba.lcut(line) for line in some[:500]],
        threads=threads,
    )


def test_full_mode(race, some):
    race_lines(
        race,
        "`jieba.lcut`, full mode",
        some,
        lambda line: fast.lcut(line, True),
        lambda line: jieba.lcut(line, True),
        rjieba.cut_all,
    )


def test_posseg(race, some):
    contenders = fast.posseg.lcut, posseg.lcut, rjieba.tag
    race_lines(race, "`posseg.lcut` per line", some, *contenders, jieba_megabytes=0.02, target=2)


def test_user_words(race, some):
    ours, theirs, rust = fast.Tokenizer(), jieba.Tokenizer(), rjieba.Jieba()
    for word in pieces_of(some, 10_000):
        for tokenizer in ours, theirs, rust:
            tokenizer.add_word(word, 20, "n")
    race_lines(race, "`jieba.lcut`, 10,000 user words", some, ours.lcut, theirs.lcut, rust.cut)


def pieces_of(lines, count):
    rng = random.Random(0)
    text = "".join(filter(str.isalpha, "".join(head(lines, megabytes=3))))
    starts = [rng.randrange(len(text)) for _ in range(count)]
    return [text[start : start + rng.randint(2, 5)] for start in starts]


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
        f"100,000 `add_word` calls {'with' if frequency else 'without'} a frequency,"
        " and a cut after every hundred",
        adding(fast.Tokenizer),
        {"jieba": adding(loaded_jieba)},
        target=1,
    )


@pytest.mark.parametrize("length", [100_000, 1_000_000])
def test_repeated_character(race, length):
    text = "哈" * length
    race(
        f"One character {length:,} times",
        lambda: fast.lcut(text),
        {"rjieba": lambda: rjieba.cut(text)},
        work=utf8_size([text]),
        agree=lambda ours, theirs: "".join(ours) == "".join(theirs),
    )


@pytest.mark.tiny
def test_warm_start(race):
    fast.lcut("杭研")
    first_cut = "; print(list(jieba.cut('他来到了网易杭研大厦')))"
    race(
        "Process start to the first cut, with a warm cache",
        Command.python("from hmmfast.compat import jieba" + first_cut),
        {"jieba": Command.python("import jieba" + first_cut, needs=["jieba"])},
        references={
            "rjieba": Command.python("import rjieba as jieba" + first_cut, needs=["rjieba"])
        },
        target=3,
    )


@pytest.mark.parametrize("megabytes", [50, pytest.param(500, marks=pytest.mark.large)])
def test_command(race, text_file, tmp_path, megabytes):
    fast.lcut("杭研")
    path, out, rust_out = text_file(megabytes), tmp_path / "ours.txt", tmp_path / "rjieba.txt"

    def agrees_with_jieba(*_):
        with path.open(encoding="utf-8") as lines, out.open(encoding="utf-8") as results:
            return all(
                next(results).split() == " ".join(jieba.cut(next(lines))).split()
                for _ in range(500)
            )

    race(
        f"`hmmfast segment --model jieba`, {megabytes} MB",
        Command.hmmfast("segment", path, "-o", out, "--model=jieba", "--threads=1", output=out),
        {"rjieba": Command.python(RJIEBA_LOOP, path, rust_out, output=rust_out, needs=["rjieba"])},
        work=path.stat().st_size,
        agree=agrees_with_jieba,
        target=4,
    )
