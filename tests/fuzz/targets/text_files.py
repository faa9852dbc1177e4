"""Plain text through a corpus job, compressed files, and the names of inputs."""

import bz2
import gzip
import io
import lzma
from contextlib import suppress
from pathlib import Path

from hmmfast import InputError
from hmmfast._support.text_files import read_lines
from hmmfast.corpus import Job, convert_files
from hmmfast.corpus.io import locations

from ._tools import bundled, text_target, written


@text_target(
    "\ufeff小明是 中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
    "小明/nr 是/v [中国/ns 人/n]nt\n",
)
def utf8(data, folder):
    """The file path accepts exactly what Python's decoder does, and loses no character."""
    data = b"a" + data  # Not the mark of a compressed file, nor a BOM.
    output = Path(folder, "output.txt")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    try:
        convert_files(written(data, folder), output, Job(bundled(), format="text"), threads=1)
    except InputError:
        assert text is None or "\0" in text  # NULs may be taken for UTF-16.
    else:
        kept, given = (t.replace("\ufeff", "").split() for t in (output.read_text("utf-8"), text))
        assert "".join(kept) == "".join(given)
        assert "".join(bundled().cut(text)) == "".join(text.split())


@text_target(
    *(codec.compress("甲\n".encode()) + codec.compress(b"b\n") for codec in (bz2, lzma)),
    gzip.compress("甲\r\nb".encode("utf-16"), mtime=0),
)
def compressed(data, folder):
    """A file is refused, or gives all that Python's own readers find in it."""
    try:
        lines = list(read_lines(io.BytesIO(data)))
    except InputError:
        return
    for codec in bz2, lzma, gzip:
        with suppress(OSError, EOFError, ValueError, lzma.LZMAError):
            theirs = list(read_lines(io.BytesIO(codec.decompress(data))))[:-1]
            assert lines[: len(theirs)] == theirs


@text_target(
    "zip://d/../a.csv::simplecache::https://me:pw@[::1]:80/%2e%2e/x.zip?k=1#f",
    "s3://bucket//day=1/a.jsonl.gz?versionId=1",
)
def location(data, folder):
    """No URL leads an output out of its folder."""
    url = data.decode(errors="replace")
    assert "".join(locations.split_suffix(url)) == url
    path = locations.as_rooted_path(url)
    assert path.startswith("/") and ".." not in path.split("/")
