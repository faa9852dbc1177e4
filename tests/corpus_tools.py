"""Texts and helpers for the tests of the corpus pipeline and its commands."""

import random
import subprocess
import sys
import time

from hypothesis import strategies

SENTENCES = [
    "小明是中国人",
    "他来到北京，参观了博物馆。",
    "这家café在Москва",
    '他说："好\\的"',
    "",
    "  增长7.5%\t全家👨‍👩‍👧点赞 ",
    "见https://example.org/a/rather/long/path?b=1。",
]
# Characters of every UTF-8 length, and all that some format must escape.
awkward_text = strategies.text(
    "小明是中国人。ab1é𩽾 \t\u3000\u2028\x00\x1f\"'\\/,;|｜=-", max_size=60
)


def many_lines(n_lines, seed=0):
    pick = random.Random(seed).choice
    return [f"第{number}行{pick(SENTENCES)}{pick(SENTENCES)}" for number in range(n_lines)]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return path


def read_lines(path):
    return path.read_bytes().decode().split("\n")[:-1]


def joined(segmenter, lines):
    return [" ".join(segmenter.cut(line)) for line in lines]


def contents(folder, receipts=False):
    """Every file's bytes by relative path."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in files
        if receipts or path.parent.name != ".hmmfast"
    }


def start_hmmfast(*arguments, **options):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    argv = [sys.executable, "-m", "hmmfast", *map(str, arguments)]
    return subprocess.Popen(argv, **pipes | options)


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)
