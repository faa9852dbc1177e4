"""Score a segmenter or a tagger against labelled sentences."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import accumulate, islice
from typing import TypeVar

from hmmfast._support.span_tags import split_tag
from hmmfast.text.entities import find_entities

__all__ = ["Matches", "SegmentationScores", "TaggingScores", "score_segmenter", "score_tagger"]

Item = TypeVar("Item")

_BATCH_SENTENCES = 4096


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass
class Matches:
    """Counts of spans, summed over a corpus. A ratio with nothing to divide by is 0."""

    n_gold: int = 0
    n_found: int = 0
    n_correct: int = 0

    def add(self, gold: Set[object], found: Set[object]) -> None:
        self.n_gold += len(gold)
        self.n_found += len(found)
        self.n_correct += len(gold & found)

    @property
    def precision(self) -> float:
        return _ratio(self.n_correct, self.n_found) or 0.0

    @property
    def recall(self) -> float:
        return _ratio(self.n_correct, self.n_gold) or 0.0

    @property
    def f1(self) -> float:
        return _ratio(2 * self.n_correct, self.n_gold + self.n_found) or 0.0


@dataclass
class SegmentationScores(Matches):
    """A word is correct when both its ends are. OOV words are those outside the vocabulary.

    A crossing is a token that holds part of a gold word and reaches beyond it, as 宝付款 does in
    支付宝/付款. That is wrong by any standard, while F1 also counts differences in word size.
    """

    n_sentences: int = 0
    n_oov: int = 0
    n_oov_correct: int = 0
    n_crossings: int = 0

    @property
    def crossings_per_1000(self) -> float | None:
        return _ratio(1000 * self.n_crossings, self.n_gold)

    @property
    def oov_rate(self) -> float | None:
        return _ratio(self.n_oov, self.n_gold)

    @property
    def oov_recall(self) -> float | None:
        return _ratio(self.n_oov_correct, self.n_oov)


@dataclass
class TaggingScores:
    """`entities` is by type, and empty unless the tags mark spans."""

    n_sentences: int = 0
    n_words: int = 0
    n_unknown: int = 0
    n_unknown_correct: int = 0
    confusions: Counter[tuple[str, str]] = field(default_factory=Counter)  # by (gold, found)
    entities: dict[str, Matches] = field(default_factory=dict)

    @property
    def accuracy(self) -> float | None:
        return _ratio(self.n_words - self.confusions.total(), self.n_words)

    @property
    def unknown_accuracy(self) -> float | None:
        return _ratio(self.n_unknown_correct, self.n_unknown)

    @property
    def all_entities(self) -> Matches:
        by_type = self.entities.values()
        return Matches(
            sum(matches.n_gold for matches in by_type),
            sum(matches.n_found for matches in by_type),
            sum(matches.n_correct for matches in by_type),
        )


def score_segmenter(
    cut_batch: Callable[[list[str]], Iterable[Sequence[str]]],
    sentences: Iterable[Sequence[str]],
    knows: Callable[[str], bool],
) -> SegmentationScores:
    """Join the words of each sentence, cut them again, and compare."""
    scores = SegmentationScores()
    for batch in _batches(sentences):
        for words, cut in zip(batch, cut_batch(["".join(words) for words in batch]), strict=True):
            gold, found = _word_spans(words), _word_spans(cut)
            oov = {span for span, word in gold.items() if not knows(word)}
            scores.add(gold.keys(), found.keys())
            scores.n_sentences += 1
            scores.n_oov += len(oov)
            scores.n_oov_correct += len(oov & found.keys())
            cuts = {0, *(end for _, end in gold)}
            scores.n_crossings += sum(
                not cuts.issuperset(span) and not cuts.isdisjoint(range(span[0] + 1, span[1]))
                for span in found.keys() - gold.keys()
            )
    return scores


def score_tagger(
    tag_batch: Callable[[list[list[str]]], Iterable[Sequence[str]]],
    sentences: Iterable[Sequence[tuple[str, str]]],
    knows: Callable[[str], bool],
) -> TaggingScores:
    """Tag the words of each sentence, and compare."""
    scores = TaggingScores()
    marks_spans = True
    for batch in _batches(sentences):
        tagged = tag_batch([[word for word, _ in sentence] for sentence in batch])
        for sentence, found in zip(batch, tagged, strict=True):
            scores.n_sentences += 1
            scores.n_words += len(sentence)
            for (word, gold_tag), tag in zip(sentence, found, strict=True):
                if tag != gold_tag:
                    scores.confusions[gold_tag, tag] += 1
                if not knows(word):
                    scores.n_unknown += 1
                    scores.n_unknown_correct += tag == gold_tag
            gold = [tag for _, tag in sentence]
            marks_spans = marks_spans and all(map(split_tag, gold))
            if marks_spans:
                _match_entities(gold, found, scores.entities)
    if not marks_spans:
        scores.entities.clear()
    return scores


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    items = iter(items)
    while batch := list(islice(items, _BATCH_SENTENCES)):
        yield batch


def _word_spans(words: Sequence[str]) -> dict[tuple[int, int], str]:
    """Words by their place in the text without its whitespace, which segmenters drop."""
    lengths = [len("".join(word.split())) for word in words]
    return {
        (end - length, end): word
        for word, length, end in zip(words, lengths, accumulate(lengths), strict=True)
        if length
    }


def _match_entities(
    gold_tags: Sequence[str], found_tags: Sequence[str], by_type: dict[str, Matches]
) -> None:
    gold, found = set(find_entities(gold_tags)), set(find_entities(found_tags))
    for kind in {entity.type for entity in gold | found}:
        by_type.setdefault(kind, Matches()).add(
            {entity for entity in gold if entity.type == kind},
            {entity for entity in found if entity.type == kind},
        )
