"""The public `Tagger`."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from hmmfast._support.checks import check_integer
from hmmfast._support.model_file import SavedModel, StoredModel
from hmmfast._support.span_tags import split_tag
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.entities import Entity, find_entities
from hmmfast.text.tagger._cutter import TagCutter
from hmmfast.text.tagger._decoder import Decoder, as_words
from hmmfast.text.tagger._tables import TagTables
from hmmfast.text.tagger.cutters import tag_cutter

if TYPE_CHECKING:
    from hmmfast.text.tagger.counts import TagCounts

KINDS = ("hmm", "crf")
MAX_NBEST = 100_000

# The element type and rank of each array of a model file.
_ARRAYS = {
    "words": ("B", 1),
    "word_lengths": ("H", 1),
    "word_labels": ("H", 1),
    "word_candidates": ("H", 1),
    "folding": ("H", 1),
    "candidate_tags": ("H", 1),
    "candidate_rows": ("H", 1),
    "candidate_scores": ("h", 1),
    "transitions": ("h", 2),
    "adjustments": ("b", 3),
    "pair_words": ("I", 1),
    "pair_boosts": ("b", 1),
    "feature_keys": ("Q", 1),
    "feature_weights": ("b", 2),
    "tag_scores": ("h", 1),
}
_NONE = memoryview(b"").cast("b")


class Tagging(NamedTuple):
    """One way to tag a sentence."""

    tags: list[str]
    log_probability: float  # given the words


class Tagger(SavedModel):
    """Gives each word, or each character, a tag: a hidden Markov model, or a CRF on top of one.

    Make one with `Tagger.load` or `Tagger.train`. It is immutable, and threads can share it.

    >>> Tagger.load("en").tag(["I", "can", "open", "the", "can"])
    ['PRON', 'AUX', 'VERB', 'DET', 'NOUN']
    """

    _file_kind = "tagger"

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Any]) -> None:
        self._settings = settings
        self._arrays = arrays
        self._tags = tuple(settings["tags"])
        self._tables = TagTables(settings, arrays)
        self._decoder = Decoder(self._tables, self._tags)
        self._marks_spans = all(map(split_tag, self._tags))

    @classmethod
    def train(cls, sentences: Iterable[Iterable[tuple[str, str]]], kind: str = "hmm") -> "Tagger":
        """Learn from sentences of (word, tag). Tags are strings or integers, of any tag set.

        `kind` is "hmm", which counts, or "crf", which is slower and more accurate.
        """
        if kind not in KINDS:
            raise InputError(f"kind must be 'hmm' or 'crf', not {kind!r}")
        if kind == "hmm":
            return cls.from_counts(cls.count(sentences))
        from hmmfast.text.tagger.crf import train_crf

        return cls(*train_crf(sentences))

    @staticmethod
    def count(sentences: Iterable[Iterable[tuple[str, str]]]) -> "TagCounts":
        """Count one part of a corpus. Counts pickle, and add up with `+`."""
        from hmmfast.text.tagger.counts import count_tags  # tagging alone needs no NumPy

        return count_tags(sentences)

    @classmethod
    def from_counts(cls, counts: "TagCounts") -> "Tagger":
        """The tagger that `train` gives for the counted parts, one after the other."""
        from hmmfast.text.tagger.counts import TagCounts
        from hmmfast.text.tagger.training import estimate

        if not isinstance(counts, TagCounts):
            raise InputTypeError(f"expected what Tagger.count gives, not {type(counts).__name__}")
        return cls(*estimate(counts))

    @property
    def tags(self) -> tuple[str, ...]:
        """The tag set, commonest first."""
        return self._tags

    @property
    def kind(self) -> str:
        """Either "hmm" or "crf"."""
        return KINDS[len(self._arrays["context_weights"]) > 0]

    def knows(self, word: str) -> bool:
        """Whether the model has this word. It guesses the tags of all others."""
        if not isinstance(word, str):
            raise InputTypeError(f"a word must be a str, not {type(word).__name__}")
        return str.__str__(word) in self._tables.vocabulary

    def tag(self, words: Iterable[str]) -> list[str]:
        """The likeliest tags of one sentence."""
        return self._decoder.tag(words)

    def tag_batch(
        self, sentences: Iterable[Iterable[str]], *, threads: int | None = None
    ) -> list[list[str]]:
        """`tag` for each sentence."""
        return self._decoder.tag_batch(sentences, threads)

    def posteriors(self, words: Iterable[str]) -> list[dict[str, float]]:
        """For each word, the probability of each of its candidate tags, given the sentence."""
        return self._decoder.posteriors(words)

    def confidence(self, words: Iterable[str]) -> list[float]:
        """For each word, the probability of the tag that `tag` gives it."""
        words = as_words(words)
        return [row[tag] for row, tag in zip(self.posteriors(words), self.tag(words), strict=True)]

    def nbest(self, words: Iterable[str], n: int = 5) -> list[Tagging]:
        """The `n` likeliest taggings, best first; fewer if there aren't as many."""
        n = check_integer(n, "n", most=MAX_NBEST)
        return [Tagging(*found) for found in self._decoder.nbest(words, n)]

    def entities(self, words: Iterable[str]) -> list[Entity]:
        """The (start, end, type) of each span, for BIO, BIOES, BILOU and BMES tag sets."""
        if not self._marks_spans:
            other = next(tag for tag in self._tags if not split_tag(tag))
            raise InputError(
                f"entities need span tags such as B-PER, I-PER and O, and this model has {other!r}"
            )
        return find_entities(self.tag(words))

    def cutter(
        self,
        words_from: Cutter,
        word_tags: Mapping[str, str] | None = None,
        entities: bool = False,
        caseless: Collection[str] = (),
    ) -> TagCutter:
        """A cutter that also tags, for the streaming functions of `hmmfast.corpus`.

        The words of `word_tags` get those tags, and those in `caseless` do so in any letter case or
        width. With `entities`, the tokens are whole entities and their tags are the types. A model
        that was trained on characters is fed characters.
        """
        return tag_cutter(
            self._tables, self._tags, self._arrays, words_from, word_tags, entities, caseless
        )

    def __repr__(self) -> str:
        return f"<Tagger: {len(self._tags):,} tags, {len(self._arrays['word_lengths']):,} words>"

    def _to_stored(self) -> tuple[Mapping[str, Any], Mapping[str, Any]]:
        return self._settings, self._arrays

    @classmethod
    def _from_stored(cls, stored: StoredModel) -> "Tagger":
        tags = stored.setting("tags", list)
        if not all(isinstance(tag, str | int) for tag in tags) or len(set(tags)) < len(tags):
            raise stored.damaged("its tags aren't distinct strings or integers")
        settings = {name: stored.setting(name, int) for name in ("free_tag", "guess_margin")}
        arrays = {name: stored.array(name, *layout) for name, layout in _ARRAYS.items()}
        has_context = stored.version > 1
        arrays["context_weights"] = stored.array("context_weights", "b") if has_context else _NONE
        try:
            return cls({"tags": tags, **settings}, arrays)
        except UnicodeDecodeError:
            raise stored.damaged("its words aren't UTF-8") from None
