"""The storage that a location is in, and output files in any of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from hmmfast._support.compression import compressing
from hmmfast.corpus.io.local import LocalPath, StandardStream
from hmmfast.corpus.io.locations import STANDARD_STREAM, URL, split_compression


def storage_at(location: str) -> LocalPath:
    if location == STANDARD_STREAM:
        return StandardStream(location)
    if not URL.match(location):
        return LocalPath(location)
    from hmmfast.corpus.io.remote import RemotePath  # needs fsspec

    return RemotePath(location)


@contextmanager
def create_file(location: str) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, compressed as its extension says."""
    compression = split_compression(location)[1]
    with storage_at(location).create() as file, compressing(file, compression) as stream:
        yield stream
