"""A file of lines, in any compression and encoding, as blocks of whole lines in UTF-8."""

import codecs
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from hmmfast._support.text_files import open_text, with_whole_start
from hmmfast.corpus.io.locations import split_compression
from hmmfast.errors import InputError
from hmmfast.text.bulk._columns import count_line_feeds

BLOCK_SIZE = 1 << 18  # with its output, about one core's cache
MAX_LINE_SIZE = 1 << 28

# Bytes that another encoding can't decode become 0xFF and their hex digits. That is never valid
# UTF-8, so the record that holds them is found and reported as any other.
MARK_BAD_BYTES = "hmmfast-mark"


def _mark_bad_bytes(error: Any) -> tuple[str, int]:
    return "\udcff" + error.object[error.start : error.end].hex(), error.end


codecs.register_error(MARK_BAD_BYTES, _mark_bad_bytes)


class Block:
    """Whole lines in UTF-8, which is not checked yet, without a BOM."""

    def __init__(self, data: bytes, first_line: int, encoding: str, has_bom: bool) -> None:
        self.data = data
        self.first_line = first_line
        self.encoding, self.has_bom = encoding, has_bom  # those of the file


def read_blocks(file: io.BufferedReader, name: str, encoding: str) -> Iterator[Block]:
    """`encoding` holds unless the file has a BOM."""
    first_line, has_bom = 1, False
    try:
        file = with_whole_start(file)  # here, so that plain text comes back as this object
        stream, encoding = open_text(file, name, split_compression(name)[1], encoding)
        # From a pipe, take what is there: its writer may be waiting for the answer.
        is_live = stream is file and not file.seekable()
        with _as_utf8(stream, encoding, is_live) as (read, read_line):
            while data := read(BLOCK_SIZE):
                if not data.endswith(b"\n"):
                    tail = read_line(MAX_LINE_SIZE)
                    if len(tail) >= MAX_LINE_SIZE:
                        raise InputError(
                            f"{name}, line {first_line + count_line_feeds(data)}: longer than the"
                            f" limit of {MAX_LINE_SIZE >> 20} MiB; split it with line feeds"
                        )
                    data += tail
                if first_line == 1:
                    has_bom = data.startswith(codecs.BOM_UTF8) or encoding == "utf-32"
                    data = data.removeprefix(codecs.BOM_UTF8)
                    if b"\n" not in data:  # so this is the whole file, whose lines may end in CR
                        data = data.replace(b"\r", b"\n")
                yield Block(data, first_line, encoding, has_bom)
                first_line += count_line_feeds(data)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each decompressor and file system has errors of its own
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{name}, after line {first_line - 1}: can't be read: {reason}") from error


@contextmanager
def _as_utf8(
    stream: io.BufferedReader, encoding: str, is_live: bool
) -> Iterator[tuple[Callable[[int], bytes], Callable[[int], bytes]]]:
    """Functions that read up to a size, and up to the end of the line."""
    if encoding == "utf-8":
        yield stream.read1 if is_live else stream.read, stream.readline
        return
    text = io.TextIOWrapper(stream, encoding, MARK_BAD_BYTES, newline="\n")
    yield (
        lambda size: text.read(size).encode(errors="surrogateescape"),
        lambda size: text.readline(size).encode(errors="surrogateescape"),
    )
    text.detach()  # or it would close the stream
