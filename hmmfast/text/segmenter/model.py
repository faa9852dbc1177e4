"""The `Segmenter` class. What needs NumPy is imported on first use, to keep start-up short."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from hmmfast._support.model_file import SavedModel, StoredModel
from hmmfast.errors import InputError
from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.cutting.word_lists import checked_words, read_dictionary
from hmmfast.text.segmenter._cutter import BmesCutter
from hmmfast.text.segmenter._scores import ScoreTables
from hmmfast.text.segmenter._user_words import UserWords
from hmmfast.text.segmenter.tables import KINDS, Tables, decode_words, encode_words

if TYPE_CHECKING:
    from hmmfast.models import HMM
    from hmmfast.models.explanation import Explanation
    from hmmfast.text.segmenter.counts import SegmenterCounts
    from hmmfast.text.segmenter.lattice import Lattice, Segmentation


class Segmenter(SavedModel):
    """Cuts text into words. Immutable, and safe to share between threads.

    Get one from `load` or `train`.

    >>> Segmenter.load("zh").with_words(["San Jose"]).cut("他住在San Jose附近")[-2:]
    ['San Jose', '附近']
    """

    _file_kind = "segmenter"

    def __init__(self, tables: Tables, scores: ScoreTables, words: Iterable[str] = ()) -> None:
        self._tables = tables
        self._scores = scores
        self._user_words = tuple(dict.fromkeys(words))
        matcher = UserWords(self._user_words) if self._user_words else None
        self._cutter = BmesCutter(scores, tables.has_rules, matcher)

    @classmethod
    def train(
        cls, sentences: Iterable[Sequence[str]], kind: str = "bigram", *, rules: bool = False
    ) -> Segmenter:
        """Count a model from sentences, each a list of words.

        `kind` is "bigram", or "classic" for the textbook model. With `rules`, Latin words, numbers,
        links and emoji stay whole whatever the corpus does with them.
        """
        _check_kind(kind)
        return cls.from_counts(cls.count(sentences), kind, rules=rules)

    @staticmethod
    def count(sentences: Iterable[Sequence[str]]) -> SegmenterCounts:
        """The first half of `train`. Counts pickle, add up, and can be multiplied by a weight."""
        from hmmfast.text.segmenter.counts import count_sentences

        return count_sentences(sentences)

    @classmethod
    def from_counts(
        cls, counts: SegmenterCounts, kind: str = "bigram", *, rules: bool = False
    ) -> Segmenter:
        """The second half of `train`."""
        from hmmfast.text.segmenter.training import estimate_tables

        _check_kind(kind)
        tables = estimate_tables(counts, kind, bool(rules))
        return cls(tables, tables.compile())

    def with_words(self, words: Iterable[str]) -> Segmenter:
        """A segmenter that also keeps these words whole."""
        return type(self)(self._tables, self._scores, [*self._user_words, *checked_words(words)])

    def with_dictionary(self, path: str | os.PathLike[str], encoding: str = "utf-8") -> Segmenter:
        """`with_words` for a file with a word on each line. jieba's other columns are ignored."""
        words = [*self._user_words, *read_dictionary(path, encoding)]
        return type(self)(self._tables, self._scores, words)

    def cut(self, text: str) -> list[str]:
        """The words of `text`. Whitespace is dropped; all else comes out once, as typed."""
        return self._cutter.words(text)

    def cut_batch(self, texts: Iterable[str], *, threads: int | None = None) -> list[list[str]]:
        """`cut` for each text."""
        return self._cutter.words_batch(texts, threads)

    def cut_arrow(self, strings: Any, *, threads: int | None = None) -> Any:
        """`cut` from a column of Arrow strings to one of lists of strings; nulls stay null."""
        from hmmfast.text.bulk.arrow import cut_arrow

        return cut_arrow(self._cutter, strings, threads)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where each word lies in `text`, as (start, end) in code points."""
        return self._cutter.spans(text)

    def tags(self, text: str) -> str:
        """B, M, E or S for each character of each word."""
        lengths = (end - start for start, end in self.spans(text))
        return "".join("S" if n == 1 else f"B{'M' * (n - 2)}E" for n in lengths)

    def nbest(self, text: str, n: int = 5) -> list[Segmentation]:
        """The `n` likeliest ways to cut `text`, best first: `.words`, and `.probability`."""
        return self._lattice(text).nbest(n)

    def confidence(self, text: str) -> list[float]:
        """For each word of `cut(text)`, the probability that it is a word there."""
        return self._lattice(text).word_probabilities(self.spans(text))

    def explain(self, text: str) -> Explanation:
        """The trellis behind `cut(text)`, to print, show in a notebook or plot."""
        return self._lattice(text).explain()

    @property
    def kind(self) -> str:
        """Either "bigram" or "classic"."""
        return self._tables.kind

    @property
    def rules(self) -> bool:
        """Whether Latin words, numbers, links and emoji are kept whole by rule."""
        return self._tables.has_rules

    @property
    def user_words(self) -> tuple[str, ...]:
        return self._user_words

    def cutter(self, mode: str = "words") -> Cutter:
        """The compiled form that `hmmfast.corpus` runs."""
        return self._cutter

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words that training saw."""
        return self._tables.words()

    @cached_property
    def hmm(self) -> HMM:
        """The textbook four-state model of the training corpus, over its characters."""
        from hmmfast.text.segmenter.textbook_hmm import textbook_hmm

        return textbook_hmm(self._tables)

    def __repr__(self) -> str:
        return f"<Segmenter: {self.kind}, {len(self._user_words):,} user words>"

    def _lattice(self, text: str) -> Lattice:
        from hmmfast.text.segmenter.lattice import Lattice

        return Lattice(text, self._tables, *self._cutter.steps(text))

    def _to_stored(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        arrays = {**self._tables.arrays(), "user_words": encode_words(self._user_words)}
        return {"kind": self.kind, "rules": self.rules}, arrays

    @classmethod
    def _from_stored(cls, stored: StoredModel) -> Segmenter:
        tables = Tables.from_stored(stored)
        words = checked_words(decode_words(stored.array("user_words", "B")))
        return cls(tables, tables.compile(), words)


def cut(text: str) -> list[str]:
    """The words of `text`, by the bundled Chinese model."""
    return _bundled_cutter().words(text)


@cache
def _bundled_cutter() -> Cutter:
    return Segmenter.load("zh").cutter()


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"kind must be 'bigram' or 'classic', not {kind!r}")
