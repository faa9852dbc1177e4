"""Counts laid out as arrays of word and tag numbers, which every estimate starts from."""

from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from hmmfast.text.tagger._tables import IMPOSSIBLE, SCORE_UNITS
from hmmfast.text.tagger.counts import TagCounts

Ints = NDArray[np.int64]
AnyFloats = NDArray[np.floating]

# No table by tag gets more cells than this, however large the corpus and its tag set.
MAX_CELLS = 1 << 22


def quantize(log_scores: AnyFloats) -> NDArray[np.int16]:
    """Scores as a model stores them."""
    units = np.rint(log_scores * SCORE_UNITS).clip(IMPOSSIBLE, -1 - IMPOSSIBLE)
    return units.astype(np.int16)


def quantize_to_bytes(log_scores: AnyFloats) -> NDArray[np.int8]:
    """The scores of the large tables, which must be small to stay in cache."""
    units = np.rint(log_scores * SCORE_UNITS).clip(-127, 127)
    return units.astype(np.int8)


class Corpus:
    """Token 0, word 0 and the last state stand for the sentence boundary.

    Words are numbered from the commonest, which keeps a model's busiest rows together in memory.
    Those that only the `lexicon` has come last.
    """

    def __init__(self, counts: TagCounts, tags: list[str], lexicon: Mapping[str, str]) -> None:
        self.n_tags = len(tags)
        # Per bigram: two tokens, and how often they occur.
        self.left, self.right = counts.bigrams >> 32, counts.bigrams & 0xFFFFFFFF
        self.count = counts.counts

        tag_numbers = {tag: number for number, tag in enumerate(tags)}
        self.token_tag = np.array([self.n_tags, *(tag_numbers[tag] for _, tag in counts.tokens)])
        self.token_count = np.bincount(self.right, self.count)

        seen: dict[str, int] = {}
        arrival = np.array([seen.setdefault(word, len(seen)) for word, _ in counts.tokens])
        order = np.argsort(-np.bincount(arrival, self.token_count[1:]), kind="stable")
        self.token_word = np.concatenate([[0], np.argsort(order)[arrival] + 1])
        self.n_counted_words = len(seen)
        self.words: list[str] = np.array(list(seen), object)[order].tolist()
        self.words += [word for word in lexicon if word not in seen]

        # A tag that a scheme needs may have no count.
        tag_counts = np.bincount(self.token_tag, self.token_count).clip(0.5)
        self.tag_shares: AnyFloats = tag_counts / tag_counts.sum()

    def tag_counts(self, words: Ints) -> Iterator[tuple[Ints, NDArray[np.float32]]]:
        """Some of `words` at a time, with a row of counts by tag for each."""
        n_rows = MAX_CELLS // self.n_tags
        for start in range(0, len(words), n_rows):
            part = words[start : start + n_rows]
            word_rows = np.full(len(self.words) + 1, -1)
            word_rows[part] = np.arange(len(part))
            rows = word_rows[self.token_word]
            tokens = np.flatnonzero(rows >= 0)
            counts = np.zeros((len(part), self.n_tags), np.float32)
            counts[rows[tokens], self.token_tag[tokens]] = self.token_count[tokens]
            yield part, counts

    def by_tag(self, rows: Ints, tokens: Ints, n_rows: int) -> AnyFloats:
        """A table of counts, to which each bigram adds at its row and at its token's tag."""
        n_states = self.n_tags + 1
        counts = np.bincount(
            rows * n_states + self.token_tag[tokens], self.count, n_rows * n_states
        )
        return counts.reshape(n_rows, n_states)  # type: ignore[return-value]

    def commonest_tags(self) -> Ints:
        """One for each counted word, from word 1."""
        by_word = np.lexsort((-self.token_count, self.token_word))
        leaders = by_word[np.flatnonzero(np.diff(self.token_word[by_word])) + 1]
        return self.token_tag[leaders]
