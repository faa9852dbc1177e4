"""Lines of text from a file that may be compressed."""

import codecs
import os
from collections.abc import Iterator

from hmmfast.errors import InputError


def undecodable(path: object, line_number: int, encoding: str) -> InputError:
    """The error for bytes that are not text in `encoding`."""
    return InputError(
        f"{path}, line {line_number}: not valid {encoding}; the file is cut short or in another"
        " encoding, which you can name with --encoding (encoding= in Python), such as gb18030"
    )


def check_encoding(encoding: str) -> str:
    """The codec's own name for `encoding`."""
    try:
        "".encode(encoding)  # unlike codecs.lookup, refuses codecs such as base64
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; try utf-8, gb18030 or big5") from None
    return codecs.lookup(encoding).name


def read_lines(path: str | os.PathLike[str], encoding: str = "utf-8") -> Iterator[tuple[int, str]]:
    """Yield each line with its number, from 1, and without its line end or a BOM."""
    from xopen import xopen  # slow to import

    number = 0
    with xopen(path, "rt", encoding=check_encoding(encoding), threads=0) as file:
        try:
            for number, line in enumerate(file, 1):
                # Files that were joined end to end have a BOM on later lines too.
                yield number, line.removesuffix("\n").removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            # The block that failed starts within the line after the last one read.
            lines_ahead = error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise undecodable(path, number + 1 + lines_ahead, encoding) from None
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{path}, line {number + 1}: can't be read: {error}") from error
