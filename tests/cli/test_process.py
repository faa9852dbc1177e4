"""What only a real process shows: signals, pipes, terminals and imports."""

import os
import signal
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from corpus_tools import many_lines, start_hmmfast, wait_until, write_lines


@pytest.fixture
def big(tmp_path):
    return write_lines(tmp_path / "big.txt", many_lines(1000) * 50)


def test_each_line_is_answered_before_the_next_is_read():
    with start_hmmfast("segment", "-j", 3) as process:
        for number in range(6):
            process.stdin.write(f"北京 {number}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline().decode() == f"北京 {number}\n"
        assert process.communicate() == (b"", b"")
    assert process.returncode == 0


@pytest.mark.parametrize("threads", [1, 3])
def test_a_closed_pipe_ends_quietly(big, threads):
    with start_hmmfast("segment", big, "-j", threads) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


@pytest.mark.parametrize("signal_", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.posix
def test_a_signal_ends_quietly_and_leaves_no_file(big, signal_):
    with start_hmmfast("segment", "-o", big.with_name("out.txt"), "-j", 3) as process:
        process.stdin.write(big.read_bytes())
        process.stdin.flush()
        process.send_signal(signal_)
        assert process.wait() == 128 + signal_
        assert process.stderr.read() == b""
    assert list(big.parent.iterdir()) == [big]


@pytest.mark.posix
@pytest.mark.parametrize(("output", "threads"), [("-", 3), ("/dev/stdout", 1)])
def test_ctrl_c_while_nobody_reads_the_output(big, output, threads):
    with start_hmmfast("segment", big, "-o", output, "-j", threads) as process:
        for _ in range(20_000):
            process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert process.stderr.read() == b""


@pytest.mark.posix
def test_ctrl_c_during_shards_leaves_only_whole_files(big):
    for number in range(40):
        big.with_name(f"{number}.txt").hardlink_to(big)
    out = big.with_name("out")
    with start_hmmfast("segment", big.parent, "-o", out, "-j", 2) as process:
        wait_until(lambda: any(out.glob("*.txt")))
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (b"", b"")
    assert process.returncode == 130
    files = [path for path in out.iterdir() if path.is_file()]
    assert len(files) < 40
    assert len({(path.suffix, path.stat().st_size) for path in files}) == 1


@pytest.mark.posix
@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize(("output", "name"), [("-", "standard output"), ("/dev/full", "/dev/full")])
def test_a_full_disk(big, output, name):
    with Path("/dev/full").open("wb") as full:
        process = start_hmmfast("segment", big, "-o", output, stdout=full)
        assert process.communicate()[1].decode() == f"Error: {name}: No space left on device\n"
    assert process.returncode == 1


@pytest.mark.posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_naming_standard_output_keeps_what_the_file_held(tmp_path, name):
    log = write_lines(tmp_path / "log", ["before"])
    with log.open("ab") as file:
        start_hmmfast("segment", "-o", name, stdout=file).communicate(b"after")
    assert log.read_bytes() == b"before\nafter\n"


def test_pipes_carry_utf8_and_no_argument_is_expanded(tmp_path):
    write_lines(tmp_path / "语料" / "甲.txt", ["小明是"])
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}}
    process = start_hmmfast("segment", Path("语料", "*.txt"), "-d", "*", **options)
    assert process.communicate()[0].decode() == "小明*是\n"
    assert "乙.txt" in start_hmmfast("segment", "乙.txt", **options).communicate()[1].decode()


@pytest.mark.parametrize("stream", ["stdin", "stdout"])
def test_a_redirection_cannot_destroy_the_input(big, stream):
    before = big.read_bytes()
    with big.open("rb" if stream == "stdin" else "ab") as file:
        arguments = ["-o", big] if stream == "stdin" else [big]
        process = start_hmmfast("segment", *arguments, **{stream: file})
        assert b"is also an input" in process.communicate()[1]
    assert big.read_bytes() == before


@pytest.mark.posix
def test_a_terminal_gets_a_progress_bar(big):
    import fcntl
    import termios

    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    start_hmmfast("segment", big, "-o", os.devnull, stderr=terminal).communicate()
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen)
    os.close(terminal)
    assert "%|" in shown
    assert "B/s]" in shown


def test_plain_text_imports_nothing_heavy(big):
    argv = [sys.executable, "-X", "importtime", "-m", "hmmfast", "segment", big, "-o", os.devnull]
    lines = subprocess.run(argv, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "click" in imported
    assert not imported & {"numpy", "pyarrow", "tqdm", "xopen", "fsspec", "concurrent.futures"}
