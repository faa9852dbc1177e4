"""What differs between systems, met as a user meets it. `.ci/platforms` runs these on Windows."""

import os
import subprocess
import sys

import pytest

from hmmfast._native import system

TEXT, WORDS = "小明是中国人\n".encode(), "小明 是 中国人\n".encode()
COMMAND = [sys.executable, "-m", "hmmfast"]


def hmmfast(*arguments, stdin=b""):
    done = subprocess.run([*COMMAND, *map(str, arguments)], input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done


@pytest.fixture
def corpus(tmp_path):
    folder = tmp_path / "语料 一"
    for name in ("甲.txt", "新闻/乙.txt"):
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_bytes(TEXT)
    return folder


@pytest.mark.parametrize("pattern", ["", os.path.join("**", "*.txt")])  # noqa: PTH118
def test_native_paths_with_chinese_names_are_mirrored(corpus, tmp_path, pattern):
    output = tmp_path / "结果"
    hmmfast("segment", corpus / pattern, "-o", f"{output}{os.sep}")
    assert (output / "甲.txt").read_bytes() == (output / "新闻" / "乙.txt").read_bytes() == WORDS


def test_a_run_resumes_and_notices_an_edit_that_keeps_size_and_date(corpus, tmp_path):
    output, edited = tmp_path / "结果", corpus / "甲.txt"
    hmmfast("segment", corpus, "-o", output)
    untouched, before = (output / "新闻" / "乙.txt").stat(), edited.stat()
    edited.write_bytes(TEXT.replace("中".encode(), "美".encode()))
    os.utime(edited, ns=(before.st_atime_ns, before.st_mtime_ns))
    hmmfast("segment", corpus, "-o", output)
    assert "美国" in (output / "甲.txt").read_text("utf-8")
    assert (output / "新闻" / "乙.txt").stat().st_mtime_ns == untouched.st_mtime_ns


def test_pipes_carry_utf8_whatever_the_code_page(tmp_path):
    # Ctrl-Z would end the input of a Windows program that reads in text mode.
    assert hmmfast("segment", stdin=TEXT + b"\x1a\n" + TEXT).stdout.count(WORDS) == 2
    assert "中".encode() in hmmfast("explain", "中国").stdout
    failed = subprocess.run([*COMMAND, "segment", tmp_path / "没有.txt"], capture_output=True)
    assert "没有.txt".encode() in failed.stderr


def test_output_can_be_thrown_away(corpus):
    hmmfast("segment", corpus / "甲.txt", "-o", os.devnull)


def test_a_closed_pipe_ends_the_command_quietly(tmp_path):
    (tmp_path / "big.txt").write_bytes(TEXT * 200_000)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "segment", tmp_path / "big.txt"], **pipes) as process:
        assert process.stdout.readline() == WORDS
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


INTERRUPTED = """
import pathlib, signal, sys, threading, time
from hmmfast.cli import main

def press_ctrl_c():
    while len(list(pathlib.Path(sys.argv[1]).parent.iterdir())) < 2:  # until the partial file
        time.sleep(0.05)
    signal.raise_signal(signal.SIGINT)

threading.Thread(target=press_ctrl_c, daemon=True).start()
main(["segment", "-o", sys.argv[1]])
"""


def test_ctrl_c_during_a_wait_for_input_keeps_the_old_output(tmp_path):
    output = tmp_path / "out.txt"
    output.write_bytes(b"old")
    with subprocess.Popen(
        [sys.executable, "-c", INTERRUPTED, output], stdin=subprocess.PIPE
    ) as job:
        job.stdin.write(TEXT * 100)
        job.stdin.flush()
        assert job.wait(60) == 130
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (r"C:\语料\a.txt", "C:/语料/a.txt"),
        ("/C:/a.txt", "C:/a.txt"),
        (r"\\?\C:\a.txt", "C:/a.txt"),
        (r"\\server\share\a.txt", "//server/share/a.txt"),
        (r"\\?\UNC\server\share\a.txt", "//server/share/a.txt"),
    ],
)
def test_a_backslash_separates_only_on_windows(typed, expected, monkeypatch):
    for is_windows in (True, False):
        monkeypatch.setattr(system, "IS_WINDOWS", is_windows)
        assert system.with_slashes(typed) == (expected if is_windows else typed)


def test_wildcards_are_expanded_where_the_shell_leaves_them(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(system, "IS_WINDOWS", True)
    for name in ("b.txt", "a.txt", "[a].txt"):
        (tmp_path / name).touch()
    typed = ["?.txt", "[a].txt", "none*"]
    assert system.expand_wildcards(typed) == ["a.txt", "b.txt", "[a].txt", "none*"]
