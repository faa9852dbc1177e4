"""What a tagger learns from: how often each tagged word follows each other one."""

import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputError, InputTypeError

MAX_WORD_LENGTH = 0xFFFF
_SENTENCES_PER_BATCH = 100_000
_SURROGATE = re.compile("[\ud800-\udfff]")

Token = tuple[str, str]


@dataclass(frozen=True, eq=False)
class TagCounts:
    """Counts of a tagged corpus. The sum of two is the counts of one corpus after the other."""

    tokens: list[Token]  # numbered from 1 in order of appearance; 0 is the sentence boundary
    bigrams: NDArray[np.int64]  # sorted; the first token's number in the upper 32 bits
    counts: NDArray[Any]  # per bigram; fractions if the corpus is weighted

    @property
    def n_words(self) -> int:
        """The length of the corpus."""
        return int(self.counts.sum()) - self.n_sentences

    @property
    def n_sentences(self) -> int:
        return int(self.counts[self.bigrams >> 32 == 0].sum())

    def __add__(self, other: "TagCounts") -> "TagCounts":
        numbers = {token: number for number, token in enumerate(self.tokens, 1)}
        theirs = np.array([0, *(numbers.setdefault(t, len(numbers) + 1) for t in other.tokens)])
        renumbered = theirs[other.bigrams >> 32] << 32 | theirs[other.bigrams & 0xFFFFFFFF]
        bigrams, where = np.unique(np.concatenate([self.bigrams, renumbered]), return_inverse=True)
        counts = np.bincount(where, np.concatenate([self.counts, other.counts]))
        return TagCounts(list(numbers), bigrams, counts.astype(np.int64))


class _TokenNumbers(dict[Token, int]):
    """Numbers each new token, and checks it only then."""

    def __missing__(self, token: Token) -> int:
        number = self[_checked(token)] = len(self) + 1
        return number


class NumberedText(NamedTuple):
    tokens: list[Token]  # as in TagCounts
    stream: NDArray[np.int64]  # their numbers, with a 0 before, between and after the sentences

    def counts(self) -> TagCounts:
        bigrams = self.stream[:-1] << 32 | self.stream[1:]
        return TagCounts(self.tokens, *np.unique(bigrams, return_counts=True))


def count_tags(sentences: Iterable[Iterable[Token]]) -> TagCounts:
    """Count sentences of (word, tag), a batch at a time."""
    rows = numbered_rows(sentences)
    total = number_tokens(islice(rows, _SENTENCES_PER_BATCH)).counts()
    for first in rows:
        total += number_tokens(chain([first], islice(rows, _SENTENCES_PER_BATCH))).counts()
    return total


def numbered_rows(sentences: Iterable[Iterable[Token]]) -> Iterator[tuple[int, Iterable[Token]]]:
    if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
        raise InputTypeError(f"expected sentences of (word, tag), not {type(sentences).__name__}")
    return enumerate(sentences)


def number_tokens(rows: Iterable[tuple[int, Iterable[Token]]]) -> NumberedText:
    numbers, stream = _TokenNumbers(), array("q", [0])
    for row, sentence in rows:
        stream.extend(_number_sentence(sentence, row, numbers))
        if stream[-1]:
            stream.append(0)
    return NumberedText(list(numbers), np.frombuffer(stream, np.int64))


def _number_sentence(sentence: Iterable[Token], row: int, numbers: _TokenNumbers) -> list[int]:
    if not isinstance(sentence, Iterable):
        raise InputTypeError(
            f"sentence {row} must be a list of (word, tag), not {type(sentence).__name__}"
        )
    try:
        return [numbers[token if type(token) is tuple else _checked(token)] for token in sentence]
    except InputError as error:
        raise InputError(f"sentence {row}: {error}") from None
    except TypeError as error:  # ours, or that of an unhashable word or tag
        raise InputTypeError(f"sentence {row}: {error}") from None


def _checked(token: object) -> Token:
    if not isinstance(token, tuple | list | np.ndarray) or len(token) != 2:
        raise InputTypeError(f"expected a (word, tag) pair, found {token!r:.60}")
    word, tag = token
    if not isinstance(word, str):
        raise InputTypeError(f"a word must be a str, found {word!r:.60}")
    if len(word) > MAX_WORD_LENGTH:
        raise InputError(f"a word of {len(word):,} characters is over the limit of 65,535")
    if isinstance(tag, str):
        if _SURROGATE.search(tag):  # a model's tags are stored as JSON
            raise InputError(f"the tag {tag!r} holds a lone surrogate")
        return str.__str__(word), str.__str__(tag)
    if isinstance(tag, Integral) and abs(int(tag)) < 1 << 63:
        return str.__str__(word), int(tag)  # type: ignore[return-value]
    raise InputTypeError(f"the tag of {word!r} must be a str or an int, found {tag!r:.60}")
