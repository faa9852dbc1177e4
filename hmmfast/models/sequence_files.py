"""Read sequences of symbols from a text file: one sequence a line, or FASTA."""

import csv
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, groupby, islice

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError
from hmmfast.models.labels import refuse_measurements

Observations = list[str | None]
NumberedLines = Iterable[tuple[int, str]]

# Such as "a, b, c" or "a,b,c": split at spaces, these would give symbols that nobody meant.
_DELIMITED = re.compile(
    r"F+([,;|，；、])(?:(?: *F+\1|\1)+(?: *F+)?|F+)".replace("F", r"[^\s,;|，；、]")
)
_JSON = re.compile(r'\[\s*["\'\d\[][^,]*,.*\],?|\{\s*".*')
_FASTA = re.compile(r"> ?\w.*\n\s*[A-Za-z][A-Za-z*.-]*\s*")
_FASTQ = re.compile(r"@\w.*\n[A-Za-z]+\s*\n\+.*")
_DECIMAL = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")
# A file's layout is judged from the start of its first lines.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 20, 10_000
_MOST_HEADER_LINES = 5


def read_sequences(
    path: str | os.PathLike[str],
    *,
    delimiter: str | None = None,
    missing: Collection[str] = (),
    encoding: str = "utf-8",
    skip_lines: int | None = None,
    skip_columns: int | None = None,
) -> Iterator[Observations]:
    """The sequence on each line that isn't blank, or those of a FASTA file.

    `skip_lines` are left out at the top, and `skip_columns` at the left. With None, anything there
    that looks like a title, a header or row names is an error. See `split_symbols` for the rest.
    """
    lines = islice(read_lines(path, encoding), skip_lines, None)
    filled = ((number, line) for number, line in lines if line.strip())
    sample = list(islice(filled, _SAMPLE_LINES))
    try:
        top = [line for _, line in sample]
        if _FASTQ.fullmatch("\n".join(top[:3])):
            raise InputError(f"line {sample[0][0]}: this is FASTQ; convert it to FASTA")
        if not delimiter and _FASTA.fullmatch("\n".join(top[:2])):
            yield from _fasta_sequences(chain(sample, filled), missing)
            return
        _check_separators(sample, delimiter)
        survey = _Survey()
        for number, line in chain(sample, filled):
            try:
                symbols = split_symbols(line, delimiter, missing)[skip_columns:]
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None
            if symbols:
                survey.add(number, symbols)
                yield symbols
        survey.check(skip_lines is None, skip_columns is None)
    except InputError as error:
        if str(error).startswith(f"{path}, line "):  # `read_lines` names the file itself.
            raise
        raise InputError(f"{path}, {error}") from None


def split_symbols(
    line: str, delimiter: str | None = None, missing: Collection[str] = ()
) -> Observations:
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


def _fasta_sequences(lines: NumberedLines, missing: Collection[str]) -> Iterator[Observations]:
    """A line that starts with ">" names the sequence below it, whose letters may be in any case."""
    missing = {symbol.upper() for symbol in missing}
    for is_name, group in groupby(lines, lambda numbered: numbered[1].startswith(">")):
        if not is_name:
            yield split_symbols("".join(line for _, line in group).upper(), "", missing)


def _check_separators(sample: list[tuple[int, str]], delimiter: str | None) -> None:
    """Refuse a file of which half the lines would be split wrongly."""
    if delimiter == " ":
        return
    faults = [
        (number, fault) for number, line in sample if (fault := _fault(line.strip(" "), delimiter))
    ]
    if faults and 2 * len(faults) >= len(sample):
        raise InputError("line {}: {}".format(*faults[0]))


def _fault(line: str, delimiter: str | None) -> str | None:
    if _JSON.fullmatch(line):
        return "this looks like JSON or a Python list; write the symbols alone, between spaces"
    if delimiter and delimiter in line:
        return None
    if delimiter and "\t" in line.strip():
        return "the symbols seem to be separated by tabs; give --delimiter '\\t'"
    start = line[:_SAMPLE_CHARACTERS].strip()
    # Between characters, punctuation is a separator only if every field is one character.
    if (match := _DELIMITED.fullmatch(start)) and (
        delimiter != "" or all(len(field.strip()) < 2 for field in start.split(match[1]))
    ):
        return (
            f"the symbols seem to be separated by {match[1]!r}; say so with --delimiter, or give"
            " --delimiter ' ' if that is part of them"
        )
    if delimiter is None and all(
        symbol[0] == symbol[-1] == '"' != symbol for symbol in line.split()
    ):
        return "the symbols are in quotes; give --delimiter, or --delimiter ' ' to keep the quotes"
    return None


class _Survey:
    """Counts a file's symbols, to tell at its end whether they were sequences at all."""

    def __init__(self) -> None:
        self._counts: Counter[str | None] = Counter()
        self._line_starts: set[str | None] = set()
        self._top: list[tuple[int, Observations]] = []
        self._n_lines = self._longest = 0

    def add(self, number: int, symbols: Observations) -> None:
        self._counts.update(symbols)
        self._line_starts.add(symbols[0])
        self._n_lines, self._longest = self._n_lines + 1, max(self._longest, len(symbols))
        if len(self._top) < _SAMPLE_LINES:
            self._top.append((number, symbols))

    def check(self, may_have_header: bool, may_have_row_names: bool) -> None:
        counts = self._counts
        del counts[None]
        if not counts:
            return
        try:
            refuse_measurements(list(map(_as_number, counts)), counts.total())
            if self._longest < 2:
                raise InputError(
                    "no line has two symbols; put each sequence on one line, and give --characters"
                    " or --delimiter if its symbols aren't separated by spaces"
                )
            if may_have_row_names and self._has_row_names():
                raise InputError(
                    f"each line starts with a name of its own, such as {self._top[-1][1][0]!r};"
                    " give --skip-columns 1, or --skip-columns 0 if these are symbols"
                )
        except InputError as error:
            raise InputError(f"from line {self._top[0][0]}: {error}") from None
        if may_have_header and (number := self._last_header_line()):
            raise InputError(
                f"line {number}: this seems to be a title or a header, since its symbols don't"
                f" occur below; give --skip-lines {number}, or --skip-lines 0 to keep it"
            )

    def _has_row_names(self) -> bool:
        n_own = sum(self._counts[symbol] == 1 for symbol in self._line_starts)
        # Rows numbered from 0 or 1 can share their first numbers with the symbols.
        is_numbered = self._n_lines > 9 and all((s or "0").isdecimal() for s in self._line_starts)
        return (
            len(self._line_starts) == self._n_lines > 2
            and (n_own > self._n_lines / 2 or (is_numbered and n_own > 2))
            and _is_beyond_chance(n_own, self._counts - Counter(self._line_starts))
        )

    def _last_header_line(self) -> int:
        """The last of the top lines whose symbols mostly never come again, or 0."""
        below, last = self._counts.copy(), 0
        for number, symbols in self._top[:_MOST_HEADER_LINES]:
            below -= Counter(symbols)
            distinct = set(symbols) - {None}
            n_own = len(distinct - below.keys())
            if 2 * n_own > len(distinct) and _is_beyond_chance(n_own, below):
                last = number
        return last


def _is_beyond_chance(n_new: int, others: Counter[str | None]) -> bool:
    """Good-Turing: new symbols turn up about as often as those that were seen once."""
    rate = (sum(count == 1 for count in others.values()) + 1) / (others.total() + 1)
    return rate < 0.05 and rate**n_new < 0.03


def _as_number(symbol: str | None) -> str | float | None:
    return float(symbol.replace(",", ".")) if symbol and _DECIMAL.fullmatch(symbol) else symbol
