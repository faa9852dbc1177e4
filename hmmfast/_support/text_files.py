"""Text files as users save them: compressed or not, in one encoding each."""

import codecs
import io
import os
from collections.abc import Iterator
from typing import BinaryIO

import webencodings

from hmmfast.errors import InputError

UTF32_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)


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
    from xopen import xopen  # slow to import

    if isinstance(source, str | os.PathLike):
        name, file = os.fspath(source), xopen(source, "rb", threads=0)
    else:
        name, file = getattr(source, "name", "the file"), io.BytesIO(source.read())
    number, encoding = 0, check_encoding(encoding)
    with io.BufferedReader(file) as stream:  # type: ignore[type-var]
        try:
            encoding = encoding_of(stream.peek(), encoding)
            for number, line in enumerate(io.TextIOWrapper(stream, encoding), 1):
                # Files that were joined end to end have a BOM on later lines too.
                yield number, line.removesuffix("\n").removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            # The block that failed starts within the line after the last one read.
            lines_ahead = error.object[: error.start].decode(encoding, "ignore").count("\n")
            raise undecodable(name, number + 1 + lines_ahead, encoding, option) from None
        except Exception as error:  # each decompressor has errors of its own
            raise InputError(f"{name}, line {number + 1}: can't be read: {error}") from error
