"""The `Segmenter` class. What needs NumPy is imported on first use, to keep start-up short."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence, Set
from functools import cache, cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any

from hmmfast._support.checks import check_integer
from hmmfast._support.model_file import SavedModel, StoredModel
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.cutting.word_lists import checked_words, read_word_list
from hmmfast.text.segmenter.decoding import BmesCutter
from hmmfast.text.segmenter.decoding._scores import CompiledTables
from hmmfast.text.segmenter.tables import KINDS, Tables, decode_lines, encode_lines

if TYPE_CHECKING:
    from hmmfast.models import HMM
    from hmmfast.models.explanation import Explanation
    from hmmfast.text.segmenter.counts import SegmenterCounts
    from hmmfast.text.segmenter.decoding._user_words import UserWords
    from hmmfast.text.segmenter.lattice import Cuts, Segmentation

MAX_NBEST = 1_000_000
MAX_NBEST_CHARACTERS = 100_000_000
PLAIN_LIST_COUNT = 10  # stands for the count of a training word that is given none


class Segmenter(SavedModel):
    """Cuts text into words. Immutable, and safe to share between threads.

    Get one from `load` or `train`.

    >>> Segmenter.load("zh").with_words(["San Jose"]).cut("他住在San Jose附近")[-2:]
    ['San Jose', '附近']
    """

    _file_kind = "segmenter"

    def __init__(
        self,
        tables: Tables,
        user_words: Mapping[str, bool] | None = None,  # whether each is forced
        compiled: CompiledTables | None = None,
    ) -> None:
        self._tables = tables
        self._compiled = compiled or CompiledTables(tables)
        self._user_words = user_words or {}
        self._matchers = self._matcher(forced=True), self._matcher(forced=False)
        self._cutter = BmesCutter(self._compiled, *self._matchers)

    @classmethod
    def train(
        cls,
        sentences: Iterable[Sequence[str]],
        kind: str = "bigram",
        *,
        words: Iterable[str] | Mapping[str, float] | None = None,
        rules: bool = False,
    ) -> Segmenter:
        """Learn a model from sentences, each a list of words.

        `kind` is "bigram", "classic" for the textbook model, or "crf" for the most accurate, which
        knows whole words: those of the corpus, and any in `words`, a list or a dict of counts.
        With `rules`, punctuation stands alone and Latin words, numbers and links stay whole,
        whatever the corpus does with them.
        """
        _check_kind(kind)
        if kind == "crf":
            from hmmfast.text.segmenter.training.crf import train_crf

            return cls(train_crf(sentences, _listed(words), bool(rules)))
        if words is not None:
            raise InputError(f"a {kind} model can't learn from a word list; use the kind 'crf'")
        return cls.from_counts(cls.count(sentences), kind, rules=rules)

    def adapt(self, sentences: Iterable[Sequence[str]]) -> Segmenter:
        """A `crf` segmenter that follows these sentences' words, and keeps what this one knows."""
        from hmmfast.text.segmenter.training.crf import adapt_crf

        return type(self)(adapt_crf(self._tables, sentences), self._user_words)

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
        from hmmfast.text.segmenter.training.counted_models import estimate_tables

        _check_kind(kind)
        if kind == "crf":
            raise InputError("a crf model needs the sentences themselves; use Segmenter.train")
        return cls(estimate_tables(counts, kind, bool(rules)))

    def with_words(self, words: Iterable[str], force: bool = False) -> Segmenter:
        """A segmenter that also keeps these words whole, wherever that breaks no word it knows.

        With `force` they are kept wherever their exact characters occur.
        """
        return self._with_checked_words(checked_words(words), force)

    def with_dictionary(
        self, path: str | os.PathLike[str], encoding: str = "utf-8", *, force: bool = False
    ) -> Segmenter:
        """`with_words` for a file with a word on each line. Its other columns are ignored."""
        return self._with_checked_words(read_word_list(path, encoding).words, force)

    def cut(self, text: str) -> list[str]:
        """The words of `text`. Whitespace is dropped; all else comes out once, as typed."""
        return self._cutter.words(text)

    def cut_for_search(self, text: str) -> list[str]:
        """The words of `text`, and the known words inside and across them, in order of place."""
        return self._search_cutter.words(text)

    def cut_batch(self, texts: Iterable[str], *, threads: int | None = None) -> list[list[str]]:
        """`cut` for each text."""
        return self._cutter.words_batch(texts, threads)

    def cut_arrow(
        self,
        strings: Any,
        *,
        search: bool = False,
        offsets: bool = False,
        threads: int | None = None,
    ) -> Any:
        """`cut` from a column of Arrow strings to one of lists of strings; nulls stay null.

        With `offsets`, each row is a struct of "tokens" and their "offsets".
        """
        from hmmfast.text.bulk.arrow import cut_arrow

        return cut_arrow(self._search_cutter if search else self._cutter, strings, threads, offsets)

    def spans(self, text: str, search: bool = False) -> list[tuple[int, int]]:
        """Where each word of `cut` or `cut_for_search` lies, as (start, end) in code points."""
        return (self._search_cutter if search else self._cutter).spans(text)

    def tags(self, text: str) -> str:
        """B, M, E or S for each character of each word."""
        lengths = (end - start for start, end in self.spans(text))
        return "".join("S" if n == 1 else f"B{'M' * (n - 2)}E" for n in lengths)

    def nbest(self, text: str, n: int = 5) -> list[Segmentation]:
        """The `n` likeliest ways to cut `text`, best first: `.words`, and `.probability`."""
        n, cuts = check_integer(n, "n", most=MAX_NBEST), self._cuts(text)
        if n * len(text) > MAX_NBEST_CHARACTERS:
            raise InputError(
                f"{n:,} cuts of {len(text):,} characters are over the limit of"
                f" {MAX_NBEST_CHARACTERS:,} in all; ask for fewer, or split the text"
            )
        return cuts.nbest(n)

    def confidence(self, text: str) -> list[float]:
        """For each word of `cut(text)`, the probability that it is a word there."""
        return self._cuts(text).word_probabilities(self.spans(text))

    def explain(self, text: str) -> Explanation:
        """The trellis behind `cut(text)`, to print, show in a notebook or plot."""
        return self._cuts(text).explain()

    @property
    def kind(self) -> str:
        """ "bigram", "classic" or "crf"."""
        return self._tables.kind

    @property
    def rules(self) -> bool:
        """Whether rules settle punctuation, Latin words, numbers and links."""
        return self._tables.has_rules

    @property
    def user_words(self) -> tuple[str, ...]:
        return tuple(self._user_words)

    def cutter(self, mode: str = "words") -> Cutter:
        """The compiled form that `hmmfast.corpus` runs, for the mode "words" or "search"."""
        if mode not in ("words", "search"):
            raise InputError(f"mode must be 'words' or 'search', not {mode!r}")
        return self._search_cutter if mode == "search" else self._cutter

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The words that training saw, in the corpus or in its word list."""
        return frozenset(self._tables.vocabulary_lines().splitlines())

    @cached_property
    def hmm(self) -> HMM:
        """The textbook four-state model of the training corpus, over its characters."""
        from hmmfast.text.segmenter.textbook_hmm import textbook_hmm

        return textbook_hmm(self._tables)

    def __repr__(self) -> str:
        return f"<Segmenter: {self.kind}, {len(self._user_words):,} user words>"

    @cached_property
    def _search_cutter(self) -> Cutter:
        return BmesCutter(self._compiled, *self._matchers, is_for_search=True)

    def _with_checked_words(self, words: list[str], force: bool) -> Segmenter:
        user_words = {**self._user_words, **dict.fromkeys(words, bool(force))}
        return type(self)(self._tables, user_words, self._compiled)

    def _matcher(self, *, forced: bool) -> UserWords | None:
        words = [word for word, is_forced in self._user_words.items() if is_forced is forced]
        if not words:
            return None
        from hmmfast.text.segmenter.decoding._user_words import UserWords
        from hmmfast.text.segmenter.forms import caseless_forms

        return UserWords(words, {} if forced else caseless_forms())

    def _cuts(self, text: str) -> Cuts:
        from hmmfast.text.segmenter.lattice import Cuts

        return Cuts(text, self._tables, self._cutter)

    def _to_stored(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        return self._tables.settings(), {
            **self._tables.arrays(),
            "user_words": encode_lines(self._user_words),
            "forced": bytes(self._user_words.values()),
        }

    @classmethod
    def _from_stored(cls, stored: StoredModel) -> Segmenter:
        words = checked_words(decode_lines(stored.array("user_words", "B")).splitlines())
        # Format 1 knew only forced words.
        forced = [True] * len(words) if stored.version == 1 else stored.array("forced", "B")
        if len(forced) != len(words):
            raise stored.damaged("it doesn't say of each user word whether it is forced")
        return cls(Tables.from_stored(stored), dict(zip(words, map(bool, forced), strict=True)))


def cut(text: str) -> list[str]:
    """The words of `text`, by the bundled Chinese model."""
    return _bundled_cutter().words(text)


@cache
def _bundled_cutter() -> Cutter:
    return Segmenter.load("zh").cutter()


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise InputError(f"kind must be 'bigram', 'classic' or 'crf', not {kind!r}")


def _listed(words: Iterable[str] | Mapping[str, float] | None) -> dict[str, float]:
    """A training list's words with their counts. Any that holds whitespace is left out."""
    checked = checked_words(() if words is None else words)
    if isinstance(words, Set):
        checked.sort()  # a set's order differs between processes, and the model must not
    counts = words.values() if isinstance(words, Mapping) else [PLAIN_LIST_COUNT] * len(checked)
    listed = {}
    for word, count in zip(checked, counts, strict=True):
        if not isinstance(count, Real):
            raise InputTypeError(f"the count of {word!r} must be a number, not {count!r}")
        if not 0 <= float(count) < 1e18:
            raise InputError(f"the count of {word!r} must be from 0 to 1e18, not {count}")
        if count and len(word.split()) == 1:
            listed[word] = float(count)
    return listed
