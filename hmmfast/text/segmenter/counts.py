"""Counting a segmented corpus. Counts add up, so shards can be counted apart."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputTypeError
from hmmfast.text.segmenter.arcs import ARC_BETWEEN, B, E, M, S
from hmmfast.text.segmenter.characters import Kind, character_kinds, code_points

_WORDS_PER_CHUNK = 1 << 21
_STATE_BY_START_AND_END = np.array([[M, E], [B, S]], np.int8)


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
    if isinstance(sentences, str) or not isinstance(sentences, Iterable):
        raise InputTypeError(f"sentences must be lists of words, not {type(sentences).__name__}")
    earlier: SegmenterCounts | None = None
    words: list[str] = []
    for number, sentence in enumerate(sentences):
        if len(words) >= _WORDS_PER_CHUNK:
            earlier, words = _count_chunk(words, earlier), []
        words += _checked(sentence, number)
        words.append(" ")
    return _count_chunk(words, earlier)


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


def _count_chunk(words: list[str], earlier: SegmenterCounts | None) -> SegmenterCounts:
    keys, weights = np.unique(arc_keys(words), return_counts=True)
    vocabulary = frozenset(" ".join(set(words)).split())
    counts = SegmenterCounts(keys, weights.astype(float), vocabulary)
    return counts if earlier is None else earlier + counts


def arc_keys(words: list[str]) -> NDArray[np.int64]:
    """The key of the arc into each character of the words, laid end to end."""
    chars = code_points(" " + "".join(words)).astype(np.int64)
    is_space = character_kinds()[chars] == Kind.SPACE
    chars[is_space] = ord(" ")
    starts = np.zeros(len(chars) + 1, np.int8)
    starts[np.cumsum(np.fromiter(map(len, words), np.int64, len(words))) + 1] = 1
    starts[:-1] |= is_space
    starts[1:] |= is_space
    states = _STATE_BY_START_AND_END[starts[:-1], starts[1:]]
    keys: NDArray[np.int64] = (
        chars[:-1] << 24 | chars[1:] << 3 | ARC_BETWEEN[states[:-1], states[1:]]
    )
    return keys
