"""Text files as users save them: compressed or not, in one encoding each."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO

import webencodings

from hmmfast._support.compression import compression_by_name, decompressed
from hmmfast.errors import InputError

UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)
START_SIZE = 512  # enough for every mark that tells what a file holds
# Files that users take for text: where their mark stands, the mark, and what to say.
NOT_TEXT = [
    (257, b"ustar\x00", "a tar archive; unpack it first"),
    (257, b"ustar  \x00", "a tar archive; unpack it first"),
    (0, b"PK\x03\x04", "a zip archive or an Office document; unpack it, or save it as text"),
    (0, b"PK\x05\x06", "an empty zip archive"),
    (0, b"7z\xbc\xaf", "a 7z archive; unpack it first"),
    (0, b"Rar!\x1a", "a RAR archive; unpack it first"),
    (0, b"\x04\x22\x4d\x18", "compressed with LZ4; decompress it first"),
    (0, b"\xff\x06\x00\x00sNaPpY", "compressed with Snappy; decompress it first"),
    (0, b"\x1f\x8b", "compressed twice; decompress it first"),
    (0, b"\xd0\xcf\x11\xe0\xa1", "an old Word or Excel file; save it as text, CSV or .xlsx"),
    (0, b"%PDF-", "a PDF document; extract its text first"),
    (0, b"{\\rtf1", "an RTF document; save it as plain text"),
    (0, b"PAR1\x15", "a Parquet file; end its name in .parquet, or use --format parquet"),
    (0, b"ARROW1\x00", "an Arrow file; save it as Parquet"),
    (0, b"Obj\x01", "an Avro file; save it as Parquet"),
    (0, b"SQLite format 3\x00", "an SQLite database; export the table as CSV"),
    (0, b"\x40\x15\x00\x00", "a Sogou .scel dictionary; convert it to text first"),
    (0, b"\x89PNG\r\n", "a PNG picture"),
    (0, b"\xff\xd8\xff", "a JPEG picture"),
]


def check_encoding(encoding: str) -> str:
    """The codec's own name for `encoding`."""
    try:
        "".encode(encoding)  # unlike codecs.lookup, refuses codecs such as base64
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, gb18030 or big5") from None
    return codecs.lookup(encoding).name.removesuffix("-sig")


def encoding_of(start: bytes, named: str) -> str:
    """The encoding of a file that begins so: the one that its BOM names, or else `named`."""
    if start.startswith(UTF32_MARKS):  # which the web doesn't have, and would take for UTF-16
        return "utf-32"
    fallback = webencodings.Encoding(named, codecs.lookup("latin-1"))
    return check_encoding(webencodings.decode(start[:3], fallback)[1].name)


def with_whole_start(file: io.BufferedReader) -> io.BufferedReader:
    """The same bytes, of which `peek` shows the first line or else `START_SIZE`.

    A pipe may deliver a mark in parts. Waiting for more than a line would stall a writer that is
    waiting for its answer.
    """
    start = file.peek(START_SIZE)
    if not start or len(start) >= START_SIZE or b"\n" in start:
        return file
    return io.BufferedReader(_Rejoined(file.readline(START_SIZE), file))


class _Rejoined(io.RawIOBase):
    """Bytes that were read from a file, and then the rest of it."""

    def __init__(self, start: bytes, rest: io.BufferedReader) -> None:
        self._start, self._rest = io.BytesIO(start), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._start.read(len(buffer)) or self._rest.read1(len(buffer))
        buffer[: len(data)] = data
        return len(data)


def open_text(
    file: io.BufferedReader, name: str, compression: str | None, encoding: str
) -> tuple[io.BufferedReader, str]:
    """The text's bytes and their encoding, given what the file's name and the user say of them."""
    stream = with_whole_start(decompressed(with_whole_start(file), compression))
    start = stream.peek(START_SIZE)
    for offset, mark, description in NOT_TEXT:
        if start.startswith(mark, offset):
            raise InputError(f"{name} is not text but {description}")
    return stream, encoding_of(start, encoding)


def undecodable(
    path: object, line_number: int, encoding: str, option: str = "--encoding"
) -> InputError:
    """The error for bytes that are not text in `encoding`, which `option` names."""
    return InputError(
        f"{path}, line {line_number}: not valid {encoding}; the file is cut short or in another"
        f" encoding, which you can name with {option} (encoding= in Python), such as gb18030"
    )


def read_lines(
    source: str | os.PathLike[str] | BinaryIO,
    encoding: str = "utf-8",
    *,
    option: str = "--encoding",
) -> Iterator[tuple[int, str]]:
    """Yield each line with its number, from 1, and without its line end or a BOM.

    `source` is a path or a binary file, and is read once, so it may be a pipe.
    """
    number, encoding = 0, check_encoding(encoding)
    raw: Any
    if source == "-":
        name, raw = "standard input", io.FileIO(sys.stdin.fileno(), closefd=False)
    elif isinstance(source, str | os.PathLike):
        name, raw = os.fspath(source), io.FileIO(os.fspath(source))
    else:
        name, raw = str(getattr(source, "name", "the file")), io.BytesIO(source.read())
    with io.BufferedReader(raw) as file:
        try:
            # An open file may have been decompressed already, whatever its name.
            compression = compression_by_name(name) if isinstance(raw, io.FileIO) else None
            stream, encoding = open_text(file, name, compression, encoding)
            for number, line in enumerate(io.TextIOWrapper(stream, encoding), 1):
                # Files that were joined end to end have a BOM on later lines too.
                yield number, line.removesuffix("\n").removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            # The block that failed starts within the line after the last one read.
            lines_ahead = error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise undecodable(name, number + 1 + lines_ahead, encoding, option) from None
        except InputError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{name}, line {number + 1}: can't be read: {error}") from error
