"""Bytes on their way in and out: encodings, compression, and files that change or aren't text."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from corpus_tools import many_lines, read_lines, write_lines

from hmmfast import InputError
from hmmfast._support import text_files
from hmmfast._support.compression import ZSTD
from hmmfast.corpus import Job, convert_files

zstd = import_module(ZSTD)
IN, OUT, SPLIT = Path("in.txt"), Path("out.txt"), Job(None)
CODECS = {".gz": gzip, ".zst": zstd, ".bz2": bz2, ".xz": lzma}
LINES = [" ".join(line.split()) for line in many_lines(50)]
DATA = "".join(f"{line}\n" for line in LINES).encode()


def through_a_job(data, name=IN, encoding="utf-8"):
    Path(name).write_bytes(data)
    convert_files(name, OUT, Job(None, encoding=encoding), threads=2)
    return read_lines(OUT)


def as_a_word_list(data, name=IN, encoding="utf-8"):
    Path(name).write_bytes(data)
    return [line for _, line in text_files.read_lines(name, encoding)]


@pytest.fixture(params=[through_a_job, as_a_word_list])
def read(request, small_blocks):
    return request.param


@pytest.mark.parametrize("named", ["utf-8", "gb18030", "utf-16", "utf-32"])
@pytest.mark.parametrize("saved", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_decides_the_encoding(read, saved, named):
    data = "\ufeff上海\r\n𩽾\u0a0a".encode(saved)
    assert read(data, encoding=named) == read(gzip.compress(data)) == ["上海", "𩽾\u0a0a"]


@pytest.mark.parametrize("named", ["GBK", "cp950", "utf_16_be", "hz", "utf-8-sig", "UTF8"])
def test_without_a_bom_any_of_pythons_encodings_can_be_named(read, named):
    assert read(("上海\r\n" * 80).encode(named), encoding=named) == ["上海"] * 80


@pytest.mark.parametrize(("extension", "codec"), CODECS.items())
def test_compression_follows_an_outputs_name_and_an_inputs_content(extension, codec):
    for data in DATA, b"":
        IN.write_bytes(data)
        convert_files(IN, f"out{extension}", SPLIT)
        written = Path(f"out{extension}").read_bytes()
        assert written and codec.decompress(written) == data
        assert through_a_job(written) == LINES[: len(data)]


@pytest.mark.parametrize("codec", CODECS.values())
@pytest.mark.parametrize("padding", [0, 4, 100_000])
def test_every_stream_is_read(read, codec, padding):
    streams = [codec.compress(part) + bytes(padding) for part in (b"", DATA[:100], b"", DATA[100:])]
    assert read(b"".join(streams)) == LINES


@pytest.mark.parametrize(("extension", "codec"), CODECS.items())
def test_damage_in_any_stream_is_an_error(read, extension, codec):
    whole = codec.compress(DATA)
    damaged = [whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :] for at in (0, 1, 2)]
    for bad in *damaged, whole[:1], whole[:5], whole[:-3], b"text\n":
        for data in bad, whole + bad:
            with pytest.raises(InputError, match="can't be read"):
                read(data, f"in{extension}")


def test_zstd_may_begin_with_a_skippable_frame(read):
    assert read(b"\x50\x2a\x4d\x18\x03\0\0\0abc" + zstd.compress(DATA)) == LINES


def test_zstd_is_written_with_a_checksum():
    convert_files(write_lines(IN, ["abcdefgh"]), "out.zst", SPLIT)
    with pytest.raises(InputError, match="checksum"):
        through_a_job(Path("out.zst").read_bytes().replace(b"abc", b"abd"))


def tar(compression, format):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}", format=format) as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return buffer.getvalue()


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("a.txt", DATA)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "data", "what"),
    [
        ("in.tar.gz", tar("gz", tarfile.GNU_FORMAT), "a tar archive"),
        ("in.tbz", tar("bz2", tarfile.PAX_FORMAT), "a tar archive"),
        ("in", tar("", tarfile.USTAR_FORMAT), "a tar archive"),
        ("in.zip", zipped(), "a zip archive"),
        ("in.gz", gzip.compress(gzip.compress(DATA)), "compressed twice"),
        ("in.pdf", b"%PDF-1.7\n", "a PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_text_is_called_what_it_is(read, name, data, what):
    with pytest.raises(InputError, match=f"{name} is not text but {what}"):
        read(data, name)


@pytest.mark.parametrize("name", ["in.conllu", "in.CoNLLU.gz"])
def test_conllu_is_refused_unless_it_is_called_text(name):
    with pytest.raises(InputError, match="is CoNLL-U"):
        through_a_job(gzip.compress(b"a\n"), name)
    assert convert_files(name, OUT, Job(None, format="text")).records == 1


def convert_while(change):
    IN.write_bytes(DATA * 20)
    os.utime(IN, (0, 0))
    changes = [change]
    convert_files(IN, OUT, SPLIT, threads=1, progress=lambda *_: changes and changes.pop()())


@pytest.mark.parametrize(
    ("change", "what"),
    [
        (lambda: os.truncate(IN, len(DATA) * 10), "shrank"),
        (lambda: IN.write_bytes(DATA.upper() * 20), "changed"),
        (lambda: IN.write_bytes(DATA.upper() * 21), "changed"),
    ],
)
def test_an_input_that_is_cut_or_rewritten_is_an_error(small_blocks, change, what):
    with pytest.raises(InputError, match=rf"in\.txt: the file {what} while it was read"):
        convert_while(change)
    assert not OUT.exists()


def test_an_input_may_grow(small_blocks):
    def append():
        with IN.open("ab") as file:
            file.write(b"more\n")

    convert_while(append)
    assert read_lines(OUT) == [*LINES * 20, "more"]
