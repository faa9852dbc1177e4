"""Lists of user words: one per line, with or without jieba's frequency and tag columns."""

import os
import re
from collections.abc import Iterable

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError, InputTypeError

MAX_WORD_LENGTH = 1000

_NUMBER = r"(?P<frequency>[0-9]+(?:\.[0-9]+)?)"
_AFTER_CHINESE = r"(?<=[^\s\x00-\u2fff])"
# Endings that can only be columns.
_COLUMNS = [
    re.compile(pattern)
    for pattern in [
        rf"\t(?:{_NUMBER}(?!\S))?",
        rf"{_AFTER_CHINESE}\s+{_NUMBER}(?:\s+[\w-]+)?$",
        rf"{_AFTER_CHINESE}\s+(?:[a-z]{{1,2}}|eng|nrt|nrfg)$",
        rf"(?<![0-9])[,;] *{_NUMBER}(?:[,;] *[\w-]*)?$",
        rf"\s+{_NUMBER}\s+(?:[a-z]+|[A-Z_]{{2,}})$",
    ]
]
# Endings such as that of `iPhone 15`, which are columns only in a file that has columns.
_POSSIBLE_COLUMNS = [
    re.compile(pattern)
    for pattern in [
        rf"\s+{_NUMBER}$",
        rf"{_AFTER_CHINESE}\s+[a-z]+$",
        r"\s+(?:[a-z]{1,2}|eng|nrt|nrfg)$",
    ]
]
_SEPARATOR = re.compile(r"[\s,;]")


def checked_words(words: Iterable[str]) -> list[str]:
    """The words without the whitespace around them."""
    if isinstance(words, str) or not isinstance(words, Iterable):
        raise InputTypeError(f"user words must be a list of str, not {type(words).__name__}")
    checked = []
    for number, word in enumerate(words):
        if not isinstance(word, str):
            raise InputTypeError(f"user word {number} must be a str, not {type(word).__name__}")
        word = word.strip()
        if len(word) > MAX_WORD_LENGTH:
            raise _too_long(f"user word {number}")
        if len(word.splitlines()) != 1:
            raise InputError(f"user word {number} is empty or holds a line break: {word!r}")
        checked.append(word)
    return checked


def read_dictionary(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The words of a dictionary file, less those of frequency 0, by which jieba means no word."""
    entries = []
    for number, text in read_lines(path, encoding):
        if len(text) > MAX_WORD_LENGTH:
            raise _too_long(f"{path}, line {number}")
        entries += [line.lstrip().rstrip(" ") for line in text.splitlines() if line.strip()]

    # Of the entries that could hold a separator, those whose end is, or may be, columns.
    spaced = [entry for entry in entries if _SEPARATOR.search(entry)]
    columns = {entry: found for entry in spaced if (found := _search(_COLUMNS, entry))}
    possible = {
        entry: found
        for entry in spaced
        if entry not in columns and (found := _search(_POSSIBLE_COLUMNS, entry))
    }
    if any("\t" not in entry for entry in columns):
        columns |= possible
    elif entries and all(entry in possible for entry in entries):
        raise InputError(
            f"{path}: can't tell whether the end of {entries[0]!r} is part of the word or a"
            " column; put a tab after each word"
        )

    words = []
    for entry in entries:
        found = columns.get(entry)
        if found is None or found.groupdict().get("frequency") != "0":
            words.append(entry[: found.start() if found else None].rstrip())
    return words


def _search(patterns: list[re.Pattern[str]], entry: str) -> re.Match[str] | None:
    for pattern in patterns:
        if (found := pattern.search(entry)) and found.start():
            return found
    return None


def _too_long(place: str) -> InputError:
    return InputError(f"{place} is over the limit of {MAX_WORD_LENGTH:,} characters for a word")
