"""Files of lines: compression, encodings, and blocks that end with a line."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, BinaryIO

from hmmfast.corpus.formats import split_compression
from hmmfast.corpus.storage import storage_of
from hmmfast.errors import InputError
from hmmfast.text.bulk._columns import Column

BLOCK_SIZE = 1 << 18  # with its output, about one core's cache
MAX_LINE_SIZE = 1 << 28

MAGIC_NUMBERS = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<zst>\x28\xb5\x2f\xfd)|(?P<bz2>BZh\d1AY&SY)|(?P<xz>\xfd7zXZ\x00)"
)

# Bytes that another encoding can't decode become 0xFF and their hex digits. That is never valid
# UTF-8, so the record that holds them is found and reported as any other.
MARK_BAD_BYTES = "hmmfast-mark"


def _mark_bad_bytes(error: Any) -> tuple[str, int]:
    return "\udcff" + error.object[error.start : error.end].hex(), error.end


codecs.register_error(MARK_BAD_BYTES, _mark_bad_bytes)


def _through(compression: str | None, file: BinaryIO, mode: str) -> AbstractContextManager[Any]:
    """A stream over `file`, which stays open."""
    if compression is None:
        return nullcontext(file)
    from xopen import xopen  # slow to import

    # Without threads, xopen runs no other program and its output is reproducible.
    return xopen(file, mode, threads=0, format=compression)  # type: ignore[call-overload, no-any-return]


@contextmanager
def create_file(path: str) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, compressed as its extension says."""
    compression = split_compression(path)[1]
    with storage_of(path).create(path) as file, _through(compression, file, "wb") as stream:
        yield stream


def read_blocks(file: io.BufferedReader, name: str, encoding: str) -> Iterator["Block"]:
    """Blocks of whole lines as UTF-8, which is not checked yet, without a BOM."""
    first_line = 1
    try:
        magic = MAGIC_NUMBERS.match(file.peek())
        compression = magic.lastgroup if magic else split_compression(name)[1]
        with _through(compression, file, "rb") as stream:
            # From a pipe, take what is there: its writer may be waiting for the answer.
            is_live = compression is None and not file.seekable()
            read, read_line = _utf8_readers(stream, encoding, is_live)
            while data := read(BLOCK_SIZE):
                tail = b"" if data.endswith(b"\n") else read_line(MAX_LINE_SIZE)
                if len(tail) >= MAX_LINE_SIZE:
                    number = first_line + data.count(b"\n")
                    raise InputError(
                        f"{name}, line {number}: longer than the limit of"
                        f" {MAX_LINE_SIZE >> 20} MiB; split it with line feeds"
                    )
                block = Block(data, tail, first_line)
                first_line += len(block.lines)
                yield block
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor and file system has errors of its own
        raise InputError(f"{name}, after line {first_line - 1}: can't be read: {error}") from error


def _utf8_readers(
    stream: io.BufferedReader, encoding: str, is_live: bool
) -> tuple[Callable[[int], bytes], Callable[[int], bytes]]:
    if encoding == "utf-8":
        return stream.read1 if is_live else stream.read, stream.readline
    text = io.TextIOWrapper(stream, encoding, MARK_BAD_BYTES, newline="\n")
    return (
        lambda size: text.read(size).encode(errors="surrogateescape"),
        lambda size: text.readline(size).encode(errors="surrogateescape"),
    )


class Block:
    """The lines of `data`, whose last one `tail` completes. Only that line is copied."""

    def __init__(self, data: bytes, tail: bytes, first_line: int) -> None:
        if first_line == 1:
            data, tail = (data + tail).removeprefix(codecs.BOM_UTF8), b""
            if b"\n" not in data:  # so this is the whole file, which may end its lines with CR
                data = data.replace(b"\r", b"\n")
        end = data.rfind(b"\n") + 1 if tail else len(data)
        self.pieces = memoryview(data)[:end], data[end:] + tail
        self.size = len(data) + len(tail)
        self.lines = Column()
        for piece in self.pieces:
            self.lines.add_lines(piece)
        self.numbers = range(first_line, first_line + len(self.lines))
