"""Lists of user words: one per line, with or without jieba's frequency and tag columns."""

import os
import re
from collections.abc import Iterable

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError, InputTypeError

MAX_WORD_LENGTH = 1000

_NUMBER = r"[0-9]+(?:\.[0-9]+)?"
_JIEBA_TAG = r"(?:[a-z]{1,2}|eng|nrt|nrfg)"
_AFTER_CHINESE = r"(?<=[^\s\x00-\u2fff])"
_GAP = r"[^\S\n]"
_ENTRY = rf"""(?mx)^{_GAP}*(?:
        # Before a tab there is only the word.
        (?P<tabbed>\S[^\t\n]*)(?P<after_tab>\t.*)
        | (?P<word>\S[^\s,;]*(?:(?:{_GAP}|[,;])[^\s,;]*)*?)
        (?:
            (?P<columns>
                {_AFTER_CHINESE}{_GAP}+(?:{_NUMBER}(?:{_GAP}+[\w-]+)?|{_JIEBA_TAG})
                | (?<![0-9])[,;]\ *{_NUMBER}(?:[,;]\ *[\w-]*)?
                | {_GAP}+{_NUMBER}{_GAP}+(?:[a-z]+|[A-Z_]{{2,}})
            )
            # An ending such as that of `iPhone 15` is a column only in a file that has columns.
            | (?P<unsure>{_GAP}+(?:{_NUMBER}|{_JIEBA_TAG}) | {_AFTER_CHINESE}{_GAP}+[a-z]+)
        )?{_GAP}*
    )$"""
_ZERO = re.compile(r"[\s,;]*0(?![.0-9])")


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
        checked.append(str(word))
    return checked


def read_dictionary(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[str]:
    """The words of a dictionary file, less those of frequency 0, by which jieba means no word."""
    lines = [line for _, line in read_lines(path, encoding)]
    if max(map(len, lines), default=0) > MAX_WORD_LENGTH:
        raise _too_long(f"{path}, line {lines.index(max(lines, key=len)) + 1}")
    # Splitting again treats Unicode's rarer line breaks as line ends too.
    text = "\n".join("\n".join(lines).splitlines())
    # Pasting from a web page turns spaces into no-break spaces.
    entries = re.findall(_ENTRY, text.replace("\xa0", " "))
    if entries and all(unsure for *_, unsure in entries):
        raise InputError(
            f"{path}: can't tell whether the end of {''.join(entries[0])!r} is part of the word or"
            " a column; put a tab after each word"
        )

    has_columns = any(columns for _, _, _, columns, _ in entries)
    words = []
    for tabbed, after_tab, word, columns, unsure in entries:
        if unsure and not has_columns:
            words.append(word + unsure)
        elif "0" not in (rest := columns or after_tab or unsure) or not _ZERO.match(rest):
            words.append(word or tabbed.rstrip())
    return words


def _too_long(place: str) -> InputError:
    return InputError(f"{place} is over the limit of {MAX_WORD_LENGTH:,} characters for a word")
