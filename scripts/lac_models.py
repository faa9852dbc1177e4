"""The bundled `zh-pos` and `zh-entities` taggers. CREDITS-taggers.md describes their sources."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from lac_labels import Aligned, PartsOfSpeech, entity_tags, with_whole_times
from made_up_names import made_up_sentences
from recut import Sentence, align
from web_tokens import with_web_tokens
from word_list import Lexicon

from hmmfast import Segmenter, Tagger
from hmmfast.text.entities import find_entities
from hmmfast.text.labelled import read_tagged
from hmmfast.text.tagger import crf
from hmmfast.text.tagger.training import Recipe, estimate

# Together these keep the two files under 12 MB, and `hmmfast tag` fast.
POS_RECIPE = Recipe(
    candidate_shares=(0.008, 0.15), min_row_count=20, max_pairs=0, max_features=20_000
)
POS_WORDS = 120_000
ENTITY_RECIPE = replace(
    crf.RECIPE,
    span_candidate_shares=(1e-3, 1e-3),
    min_row_count=5,
    max_pairs=0,
    max_features=50_000,
)
ENTITY_WORDS = 140_000
ENTITY_BITS = 20
GOLD_REPEATS = 2

Labelled = list[tuple[Sentence, Aligned]]


def read_labelled(data: Path, segmenter: Segmenter) -> Labelled:
    paths = sorted(data.glob("zh-open/*.lac.txt.xz"))
    sentences = [with_whole_times(sentence) for path in paths for sentence in read_tagged(path)]
    return [(sentence, list(align(sentence, segmenter))) for sentence in sentences]


def pos_tagger(
    labelled: Labelled,
    listed: Mapping[str, str],
    classes: Mapping[str, str],
    folding: dict[int, int],
) -> Tagger:
    parts = PartsOfSpeech([sentence for sentence, _ in labelled], listed)
    sentences = with_web_tokens([parts.carry(*pair) for pair in labelled], "zh-pos")
    sentences = folded(sentences, folding)
    lexicon, forgotten = fitting_lexicon(sentences, classes, POS_WORDS)
    recipe = replace(POS_RECIPE, lexicon=lexicon, folding=folding)
    return without_words(*estimate(Tagger.count(sentences), recipe), forgotten)


def entity_tagger(
    labelled: Labelled, added: list[Sentence], classes: Mapping[str, str], folding: dict[int, int]
) -> Tagger:
    sentences = with_web_tokens([entity_tags(*pair) for pair in labelled], "zh-entities")
    sentences = folded(sentences, folding)
    teacher = Tagger(*estimate(Tagger.count(sentences[::4]), Recipe(folding=folding)))
    for sentence in folded(added, folding):
        sentences.append(with_times(sentence, teacher))
    lexicon, forgotten = fitting_lexicon(sentences, classes, ENTITY_WORDS)
    recipe = replace(ENTITY_RECIPE, lexicon=lexicon, folding=folding)
    return without_words(*crf.train_crf(sentences, recipe, ENTITY_BITS), forgotten)


def gold_entities(path: Path, segmenter: Segmenter) -> Iterator[Sentence]:
    for sentence in read_tagged(path):
        words, tags = zip(*sentence, strict=True)
        merged = [(word, "O") for word in words]
        for start, end, kind in reversed(find_entities(tags)):
            gap = " " if "".join(words[start:end]).isascii() else ""
            merged[start:end] = [(gap.join(words[start:end]), kind)]
        yield from [entity_tags(merged, list(align(merged, segmenter)))] * GOLD_REPEATS


def made_up_entities(
    labelled: Labelled, lists: Lexicon, segmenter: Segmenter
) -> Iterator[Sentence]:
    for sentence in made_up_sentences([sentence for sentence, _ in labelled], lists):
        yield entity_tags(sentence, list(align(sentence, segmenter)))


def with_times(sentence: Sentence, teacher: Tagger) -> Sentence:
    """The gold corpus marks no times, so they are model-labelled."""
    words, tags = map(list, zip(*sentence, strict=True))
    for start, end, kind in teacher.entities(words):
        if kind == "TIME" and set(tags[start:end]) == {"O"}:
            tags[start:end] = ["B-TIME", *["I-TIME"] * (end - start - 1)]
    return list(zip(words, tags, strict=True))


def folded(sentences: list[Sentence], folding: dict[int, int]) -> list[Sentence]:
    tokens = {token for sentence in sentences for token in sentence}
    forms = {(word, tag): (word.translate(folding), tag) for word, tag in tokens}
    return [[forms[token] for token in sentence] for sentence in sentences]


def fitting_lexicon(
    sentences: list[Sentence], classes: Mapping[str, str], n_words: int
) -> tuple[dict[str, str], set[str]]:
    """The classes of the words that a model of `n_words` should know, and the words to forget.

    An unlisted word that was seen once is mostly a slip of the segmenter or a rare name, and the
    guesser does nearly as well on it.
    """
    seen = Counter(word for sentence in sentences for word, _ in sentence)
    forgotten = {word for word, count in seen.items() if count == 1 and word.isalpha()} - {*classes}
    room = max(n_words - len(seen) + len(forgotten), 0)
    others = [word for word in classes if word not in seen][:room]
    return {
        word: classes[word] for word in [*filter(seen.__contains__, classes), *others]
    }, forgotten


def without_words(settings: dict[str, Any], arrays: dict[str, Any], words: set[str]) -> Tagger:
    """A model that has no pairs, less some of its words."""
    text, ends = arrays["words"].decode(), np.cumsum(arrays["word_lengths"], dtype=np.int64)
    known = [text[start:end] for start, end in pairwise([0, *ends.tolist()])]
    is_kept = np.array([word not in words for word in known])
    kept = {
        "words": "".join(word for word in known if word not in words).encode(),
        **{name: array[is_kept] for name, array in arrays.items() if name.startswith("word_")},
        **{
            name: array[is_kept.repeat(arrays["word_candidates"])]
            for name, array in arrays.items()
            if name.startswith("candidate_")
        },
    }
    return Tagger(settings, arrays | kept)


def word_classes(lists: Lexicon, segmenter: Segmenter) -> dict[str, str]:
    """The listed words that the segmenter keeps whole, commonest first, and what lists say of them.

    jieba calls many ordinary words names, so it matters whether the dictionary agrees.
    """
    return {
        word: lists.tags.get(word, "")
        + ("/name" if word in lists.names else "/word" if word in lists.dictionary else "")
        + "/person" * (word in lists.people)
        for word, _ in Counter(lists.listed()).most_common()
        if len(segmenter.cut(word)) == 1
    }
