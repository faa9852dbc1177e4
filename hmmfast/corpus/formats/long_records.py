"""Records that may run on past the end of a block."""

from collections.abc import Iterator

from hmmfast.corpus.io.blocks import Block


def read_more(unfinished: bytes, blocks: Iterator[Block]) -> bytes:
    """`unfinished` with what follows it; the very same object at the end of the file.

    It at least doubles, so that however long a record is, parsing it again and again takes
    linear time.
    """
    pieces, size = [], 0
    for block in blocks:
        pieces.append(block.data)
        size += len(block.data)
        if size > len(unfinished):
            break
    return b"".join([unfinished, *pieces] if unfinished else pieces) if size else unfinished
