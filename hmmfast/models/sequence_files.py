"""Read sequences of symbols from a text file, one sequence a line."""

import csv
import os
import re
from collections.abc import Collection, Iterator

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError

# Such as "a, b, c" or "a,b,c": split at spaces, these would give symbols that nobody meant.
_DELIMITED = re.compile(r"[^\s,;]+([,;])(?:\s*[^\s,;]+\1)+\s*[^\s,;]*\1*|[^\s,;]+([,;])[^\s,;]+")


def read_sequences(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    missing: Collection[str] = (),
    encoding: str = "utf-8",
) -> Iterator[list[str | None]]:
    """The sequence on each line that isn't blank. See `split_symbols` for the options."""
    is_first, has_moves = True, False
    for number, line in read_lines(path, encoding):
        try:
            if is_first and delimiter is None and (match := _DELIMITED.fullmatch(line.strip())):
                raise InputError(
                    f"the symbols seem to be separated by {match[1] or match[2]!r}; say so with"
                    " --delimiter, or give --delimiter ' ' if that is part of them"
                )
            symbols = split_symbols(line, delimiter, missing)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        if symbols:
            is_first, has_moves = False, has_moves or len(symbols) > 1
            yield symbols
    if not is_first and not has_moves:
        raise InputError(
            f"{path}: no line has two symbols; put each sequence on one line, and give --characters"
            " or --delimiter if its symbols aren't separated by spaces"
        )


def split_symbols(
    line: str, delimiter: str | None = None, missing: Collection[str] = ()
) -> list[str | None]:
    """Split at whitespace; into characters if `delimiter` is empty; or else as a CSV row.

    The symbols in `missing`, and empty CSV fields, become None.
    """
    symbols: list[str]
    if delimiter is None or delimiter == " ":
        symbols = line.split()
    elif not delimiter:
        symbols = list("".join(line.split()))
    else:
        try:
            fields = next(
                csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True)
            )
        except (csv.Error, TypeError, ValueError) as error:
            raise InputError(f"can't be split at {delimiter!r}: {error}") from None
        symbols = [field.strip() for field in fields]
        while symbols and not symbols[-1]:  # Spreadsheets pad the shorter rows.
            symbols.pop()
    return [symbol if symbol and symbol not in missing else None for symbol in symbols]
