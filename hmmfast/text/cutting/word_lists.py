"""Lists of user words or stop words. `word_grammar.py` says what one line may hold."""

import os
import re
from collections.abc import Iterable
from functools import cached_property, partial
from itertools import chain, islice
from typing import TYPE_CHECKING

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.cutting._word_columns import read_columns

if TYPE_CHECKING:
    from hmmfast.text.cutting.word_grammar import Entry

MAX_WORD_LENGTH = 1000

# In a Rime dictionary, YAML settings come first and end with a line of three dots.
_RIME_HEAD = re.compile(r"(?:#.*\n|\n|---\n)*[a-z_]+:(?: .*)?\n(?:.*\n)*?\.\.\. *\n")
_LONGEST_HEAD = 500
_JSON = re.compile(r"""\s*(?:[\[{]\s*)+["']\w""")


class WordList:
    """The lines of a file, in order. A count of 0 says that its word is no word, as in jieba."""

    def __init__(self, words: list[str], counts: list[int | None], tags: list[str | None]) -> None:
        self._columns = words, counts, tags
        self.words = words
        self.left_out: list[str] = []
        if 0 in counts:
            self.words = [word for word, count, _ in self.entries if count != 0]
            self.left_out = [word for word, count, _ in self.entries if count == 0]

    @cached_property
    def tags(self) -> dict[str, str]:
        """The tag of each of `words` that has one. A later line wins."""
        return {word: tag for word, n, tag in zip(*self._columns, strict=True) if tag and n != 0}

    @property
    def entries(self) -> "list[Entry]":
        """Every word, `left_out` included, as the jieba drop-in's `add_word` takes it."""
        return list(zip(*self._columns, strict=True))


def read_word_list(path: str | os.PathLike[str], encoding: str = "utf-8") -> WordList:
    """The words of a file or a pipe, or an error that names the first unclear line."""
    rest = read_lines(path, encoding, option="--words-encoding")
    first = list(islice(rest, _LONGEST_HEAD))
    start = "".join(f"{line[:MAX_WORD_LENGTH]}\n" for _, line in first)
    if _JSON.match(start):
        raise InputError(f"{path}, line 1: this is JSON; a word list has one word on each line")
    lines: Iterable[tuple[int, str]] = chain(first, rest)
    if head := _RIME_HEAD.match(start):
        body = islice(lines, head[0].count("\n"), None)
        lines = ((number, _without_keys(line)) for number, line in body if line[:1] != "#")
    return WordList(*read_columns(lines, partial(_read_other_line, path)))


def _without_keys(line: str) -> str:
    """After its word, a line of a Rime dictionary has keys to type, which are not tags."""
    word, *columns = line.split("\t")
    return f"{word}\t{columns[-1] if columns and columns[-1].isdecimal() else ''}"


def _read_other_line(path: object, number: int, line: str) -> "list[Entry]":
    from hmmfast.text.cutting import word_grammar  # slow to import, and most lists never need it

    if len(line) > MAX_WORD_LENGTH:
        raise _too_long(f"{path}, line {number}")
    try:
        # Unicode's rarer line breaks end a word too.
        return list(filter(None, map(word_grammar.parse_line, line.splitlines())))
    except InputError as error:
        raise InputError(f"{path}, line {number}: {error}") from None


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


def _too_long(place: str) -> InputError:
    return InputError(f"{place} is over the limit of {MAX_WORD_LENGTH:,} characters for a word")
