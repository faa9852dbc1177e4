import bz2
import gzip
import io
import os
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from hmmfast import InputError, ModelFileError
from hmmfast._support import model_file
from hmmfast._support.atomic import partial_name, remove_partials, write_atomically
from hmmfast._support.text_files import open_text, read_lines


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(entry.name, entry.read_bytes()) for entry in tmp_path.iterdir()] == [("out", b"old")]


@pytest.mark.posix
def test_a_write_keeps_links_permissions_and_devices(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    for target in (link, os.devnull):
        with write_atomically(target) as file:
            file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


@pytest.mark.posix
def test_a_descriptor_is_written_where_it_stands(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        (tmp_path / "link").symlink_to(f"/dev/fd/{log.fileno()}")
        log.write(b"before ")
        with write_atomically(tmp_path / "link") as file:
            file.write(b"new")
        log.write(b" after")
    assert (tmp_path / "log").read_bytes() == b"before new after"


@contextmanager
def as_user(number):
    os.setresuid(number, number, 0)
    try:
        yield
    finally:
        os.setresuid(0, 0, 0)


@pytest.fixture
def others_file():
    """A file of user 1234, in a folder that anyone may write to."""
    if not hasattr(os, "setresuid") or os.getuid() != 0:
        pytest.skip("needs to act as several users")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        path = Path(folder, "out")
        path.write_bytes(b"old text")
        os.chown(path, 1234, 5678)
        yield path


@pytest.mark.parametrize("data", [b"new", b"new and longer"])
@pytest.mark.parametrize(("user", "mode"), [(0, 0o440), (1234, 0o640), (4321, 0o666)])
def test_a_replaced_file_keeps_its_owner_group_and_mode(others_file, user, mode, data):
    others_file.chmod(mode)
    with as_user(user), write_atomically(others_file) as file:
        file.write(data)
    status = others_file.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 5678, mode)
    assert [path.read_bytes() for path in others_file.parent.iterdir()] == [data]


@pytest.mark.parametrize(("user", "mode"), [(1234, 0o444), (4321, 0o644)])
def test_a_file_that_the_user_may_not_write_is_refused(others_file, user, mode):
    others_file.chmod(mode)
    with as_user(user), pytest.raises(PermissionError, match="out"), write_atomically(others_file):
        pass
    assert others_file.read_bytes() == b"old text"


def test_only_abandoned_partial_files_of_the_named_targets_are_removed(tmp_path):
    first, second = (tmp_path / ("long" * 20 + end) for end in "12")
    abandoned, other = (tmp_path / partial_name(path.name) for path in (first, second))
    abandoned.touch()
    other.touch()
    with write_atomically(first):
        remove_partials([first, tmp_path / "missing" / "out"])
    assert set(tmp_path.iterdir()) == {first, other}


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    path = tmp_path / "missing" / "out"
    with pytest.raises(FileNotFoundError) as caught, write_atomically(path):
        pass
    assert caught.value.filename == str(path)


@pytest.mark.parametrize("line", [1, 2, 5000])
def test_bad_bytes_are_placed_on_their_line(tmp_path, line):
    path = tmp_path / "text"
    path.write_bytes("你好\r\n".encode() * (line - 1) + "你好".encode()[:-1])
    with pytest.raises(InputError, match=f"line {line}: not valid utf-8"):
        list(read_lines(path))


def test_an_open_file_is_read_as_it_is_whatever_its_name(tmp_path):
    (tmp_path / "text.gz").write_bytes(gzip.compress("上海".encode("utf-16")))
    with gzip.open(tmp_path / "text.gz") as file:
        assert list(read_lines(file)) == [(1, "上海")]


def test_a_truncated_archive_is_an_input_error(tmp_path):
    path = tmp_path / "text.gz"
    path.write_bytes(gzip.compress(b"line\n" * 100)[:-9])
    with pytest.raises(InputError, match="can't be read"):
        list(read_lines(path))


def test_any_changed_or_missing_byte_of_a_model_is_noticed():
    data = model_file.pack("toy", {"size": 2}, {"table": np.eye(2)})
    assert model_file.unpack(data, "toy").array("table", "d", 2).tolist() == [[1, 0], [0, 1]]
    for at in range(len(data)):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]):
            with pytest.raises(ModelFileError):
                model_file.unpack(damaged, "toy")


def test_a_model_of_another_kind_or_a_later_format_says_so(monkeypatch):
    data = model_file.pack("toy", {}, {})
    with pytest.raises(ModelFileError, match="holds a 'toy' model"):
        model_file.unpack(data, "segmenter")
    monkeypatch.setattr(model_file, "FORMAT_VERSION", 0)
    with pytest.raises(ModelFileError, match="upgrade"):
        model_file.unpack(data, "toy")


class Trickle(io.RawIOBase):
    """A pipe that delivers a byte at a time."""

    def __init__(self, data):
        self.source = io.BytesIO(data)

    def readable(self):
        return True

    def readinto(self, buffer):
        return self.source.readinto(buffer[:1])


@pytest.mark.parametrize("compress", [bytes, gzip.compress, bz2.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
def test_marks_may_arrive_in_parts(compress, encoding):
    data = "北京\n上海".encode(encoding)
    pipe = io.BufferedReader(Trickle(compress(data[:1]) + compress(data[1:])))
    stream, found = open_text(pipe, "pipe", None, "utf-8")
    assert stream.read() == data
    assert found.startswith(encoding)


def test_telling_the_encoding_waits_for_no_more_than_a_line():
    pipe = Trickle(b"a\nb\n")
    open_text(io.BufferedReader(pipe), "pipe", None, "utf-8")
    assert pipe.source.tell() == 2
