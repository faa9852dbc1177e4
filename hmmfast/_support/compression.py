"""gzip, zstd, bzip2 and xz. The libraries are imported on first use."""

import io
import re
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any, BinaryIO, cast

EXTENSIONS = {"gz": "gz", "zst": "zst", "zstd": "zst", "bz2": "bz2", "xz": "xz"}
# zstd may open with a skippable frame, as pzstd writes; bzip2 with the end of an empty stream.
MAGIC_NUMBERS = (
    rb"(?P<gz>\x1f\x8b)|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)"
    rb"|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\x00)"
)
ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
CHUNK_SIZE = 1 << 16


def compression_by_name(path: str) -> str | None:
    _, dot, extension = path.rpartition(".")
    return EXTENSIONS.get(extension.lower()) if dot else None


def decompressed(file: io.BufferedReader, expected: str | None) -> io.BufferedReader:
    """What `file` holds, by its first bytes. Damaged ones still get the `expected` compression."""
    magic = re.match(MAGIC_NUMBERS, file.peek())
    compression = magic.lastgroup if magic else expected
    if compression is None:
        return file
    if compression == "gz":
        return cast(io.BufferedReader, _xopen(file, "rb", "gz"))
    if compression == "zst":
        zstd = import_module(ZSTD)
        longest_window = zstd.DecompressionParameter.window_log_max  # as `zstd --long` needs
        options = {longest_window: longest_window.bounds()[1]}
        streams = _JoinedStreams(file, lambda: zstd.ZstdDecompressor(options=options))
    elif compression == "bz2":
        streams = _JoinedStreams(file, import_module("bz2").BZ2Decompressor)
    else:
        streams = _JoinedStreams(file, import_module("lzma").LZMADecompressor)
    return io.BufferedReader(streams)


def compressing(file: BinaryIO, compression: str | None) -> AbstractContextManager[BinaryIO]:
    """A stream into `file`, which stays open. Each has a checksum and is the same in every run."""
    if compression is None:
        return nullcontext(file)
    if compression != "zst":
        return _xopen(file, "wb", compression)
    zstd = import_module(ZSTD)
    options = {zstd.CompressionParameter.checksum_flag: True}
    stream = zstd.ZstdFile(file, "wb", options=options)
    stream.write(b"")  # so that an empty file is still a frame
    return io.BufferedWriter(stream)


def _xopen(file: Any, mode: Any, compression: str) -> BinaryIO:
    from xopen import xopen  # slow to import

    # Without threads, xopen runs no other program.
    return cast(BinaryIO, xopen(file, mode, threads=0, format=compression))


class _JoinedStreams(io.RawIOBase):
    """Compressed streams end to end, with any zeros between them.

    Python's own bzip2 and xz readers stop in silence at a later stream that they can't start.
    """

    def __init__(self, file: io.BufferedReader, new_decompressor: Callable[[], Any]) -> None:
        self._file, self._new_decompressor = file, new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = b""
        while len(buffer) and not data:
            chunk = b""
            if self._decompressor.eof:
                chunk = self._decompressor.unused_data
                while not (chunk := chunk.lstrip(b"\0")):
                    if not (chunk := self._file.read(CHUNK_SIZE)):
                        return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (chunk := self._file.read(CHUNK_SIZE)):
                raise EOFError("the compressed data ends too soon")
            data = self._decompressor.decompress(chunk, len(buffer))
        buffer[: len(data)] = data
        return len(data)
