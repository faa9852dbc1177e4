import gzip
import io
import os

import numpy as np
import pytest

from hmmfast import InputError, ModelFileError
from hmmfast._support import model_file
from hmmfast._support.atomic import partial_name, remove_partials, write_atomically
from hmmfast._support.text_files import read_lines


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), write_atomically(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(entry.name, entry.read_bytes()) for entry in tmp_path.iterdir()] == [("out", b"old")]


def test_a_write_keeps_links_permissions_and_devices(tmp_path):
    path, link = tmp_path / "out", tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    for target in (link, os.devnull):
        with write_atomically(target) as file:
            file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)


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


@pytest.mark.parametrize("named", ["utf-8", "gb18030", "utf-16", "utf-32"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_decides_the_encoding(tmp_path, saved, named):
    (tmp_path / "text").write_bytes("\ufeff上海\r\n𩽾".encode(saved))
    assert list(read_lines(tmp_path / "text", named)) == [(1, "上海"), (2, "𩽾")]


@pytest.mark.parametrize("named", ["GBK", "cp950", "utf_16_be", "hz", "utf-8-sig", "utf-7"])
def test_without_a_bom_any_of_pythons_encodings_can_be_named(named):
    assert list(read_lines(io.BytesIO("上海".encode(named)), named)) == [(1, "上海")]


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
