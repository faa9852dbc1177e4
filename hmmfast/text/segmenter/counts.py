"""Counting a segmented corpus. Counts add up, so shards can be counted apart."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputTypeError
from hmmfast.text.segmenter.arcs import STARTS_WORD, arcs_of_cuts
from hmmfast.text.segmenter.characters import Kind, character_kinds, code_points

_WORDS_PER_CHUNK = 1 << 21


@dataclass(frozen=True, eq=False)
class SegmenterCounts:
    """How often each arc leads from one character to the next. A space is a sentence's edge."""

    keys: NDArray[np.int64]  # ascending; previous character << 24 | character << 3 | arc
    weights: NDArray[np.float64]
    words: frozenset[str]

    def __add__(self, other: "SegmenterCounts") -> "SegmenterCounts":
        keys = np.concatenate([self.keys, other.keys])
        weights = np.concatenate([self.weights, other.weights])
        return gather(keys, weights, self.words | other.words)

    def __mul__(self, weight: float) -> "SegmenterCounts":
        return SegmenterCounts(self.keys, self.weights * weight, self.words)

    def columns(self) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
        """Each key's previous character, character and arc."""
        return self.keys >> 24, self.keys >> 3 & 0x1FFFFF, self.keys & 7


def gather(
    keys: NDArray[np.int64], weights: NDArray[np.float64], words: frozenset[str]
) -> SegmenterCounts:
    """Counts from keys in any order, which may repeat."""
    distinct, positions = np.unique(keys, return_inverse=True)
    return SegmenterCounts(distinct, np.bincount(positions, weights).astype(float), words)


def count_sentences(sentences: Iterable[Sequence[str]]) -> SegmenterCounts:
    """Count sentences, each a list of words, in one pass and in bounded chunks."""
    return reduce(add, map(count_words, chunks_of_words(sentences)))


def chunks_of_words(sentences: Iterable[Sequence[str]]) -> Iterator[list[str]]:
    """The words of many whole sentences at a time, with a space after each sentence."""
    if isinstance(sentences, str) or not isinstance(sentences, Iterable):
        raise InputTypeError(f"sentences must be lists of words, not {type(sentences).__name__}")
    words: list[str] = []
    for number, sentence in enumerate(sentences):
        if len(words) >= _WORDS_PER_CHUNK:
            yield words
            words = []
        words += _checked(sentence, number)
        words.append(" ")
    yield words


def _checked(sentence: Sequence[str], number: int) -> list[str]:
    if isinstance(sentence, str) or not isinstance(sentence, Iterable):
        raise InputTypeError(
            f"sentence {number} must be a list of words, not {type(sentence).__name__};"
            " split each line into words first"
        )
    words = list(sentence)
    try:
        "".join(words)
    except TypeError as error:
        raise InputTypeError(f"sentence {number} must hold only words: {error}") from None
    return words


def count_words(words: list[str]) -> SegmenterCounts:
    """Count one of `chunks_of_words`."""
    keys, weights = np.unique(_arc_keys(words), return_counts=True)
    return SegmenterCounts(keys, weights.astype(float), frozenset(" ".join(set(words)).split()))


def count_insides(listed: Mapping[str, float]) -> SegmenterCounts:
    """The arcs inside each word of a list, which says nothing of what comes before or after one."""
    keys = _arc_keys([piece for word in listed for piece in (word, " ")])
    weights = np.repeat(np.array([*listed.values()], float), [len(word) + 1 for word in listed])
    is_inside = ~STARTS_WORD[keys & 7]
    return gather(keys[is_inside], weights[is_inside], frozenset(listed))


def find_cuts(words: list[str]) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """A space and the words' characters, with all whitespace as spaces; and 1 at each cut."""
    chars = code_points(" " + "".join(words)).astype(np.int64)
    is_space = character_kinds()[chars] == Kind.SPACE
    chars[is_space] = ord(" ")
    cuts = np.zeros(len(chars) + 1, np.int8)
    cuts[np.cumsum(np.fromiter(map(len, words), np.int64, len(words))) + 1] = 1
    cuts[:-1] |= is_space
    cuts[1:] |= is_space
    return chars, cuts


def _arc_keys(words: list[str]) -> NDArray[np.int64]:
    chars, cuts = find_cuts(words)
    keys: NDArray[np.int64] = chars[:-1] << 24 | chars[1:] << 3 | arcs_of_cuts(cuts)
    return keys
