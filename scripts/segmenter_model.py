"""The bundled `zh` segmenter: treebanks, model-labelled Wikipedia and jieba's word list.

The sources cut words by different standards. Each is first moved towards what most standards
share. The weights were chosen on the GSD dev split, People's Daily and held-out small treebanks.
"""

import re
from collections import Counter
from collections.abc import Container, Iterator, Mapping
from importlib.resources import files
from pathlib import Path

import both_directions
import numerals
import numpy as np

from hmmfast import Segmenter
from hmmfast._support.text_files import read_lines
from hmmfast.text.labelled import read_words
from hmmfast.text.segmenter.arcs import ARC_FROM, E
from hmmfast.text.segmenter.counts import SegmenterCounts, arc_keys, gather
from hmmfast.text.variants import simplified_forms

# GSD cuts finer than any other standard, and the model that labelled Wikipedia makes mistakes.
CORPUS_WEIGHTS = {
    "zh-gsd/ner-train.iob2.gz": 0.3,
    "zh-ud-small/pud.conllu.gz": 1.0,
    "zh-ud-small/hk.conllu.gz": 1.0,
    "zh-ud-small/cfl.conllu.gz": 1.0,
}
MODEL_LABELLED, MODEL_LABELLED_WEIGHT = "zh-wiki/model-labelled.txt.gz", 0.3
WORD_LIST_WEIGHT = 0.1
LOG_WORD_BONUS = 0.7

NAME_AND_IDIOM_TAGS = {"nr", "nrt", "nrfg", "ns", "i"}
# First letters of jieba's tags for the words that all standards keep whole: nouns, idioms, set
# phrases, abbreviations, and words of place, time and kind.
UNDIVIDED_TAGS = "niljstb"
DATE = re.compile(r"\d{4}年|\d\d?[月日]")


def build(data: Path, out: Path) -> None:
    frequencies, tags = read_word_list()
    common_words = {
        word
        for word, frequency in frequencies.items()
        if frequency >= 200 and len(word) <= 4 and tags[word][0] in UNDIVIDED_TAGS
    }
    peoples = {f"{word}人" for word in common_words if tags[word] == "ns"}
    listed = {word: n for word, n in frequencies.items() if is_word(word, n, tags[word])}

    counts = count_insides(listed) + count_insides(numerals.frequencies())
    counts *= WORD_LIST_WEIGHT
    model_labelled = sentences(data / MODEL_LABELLED, common_words | peoples)
    counts += Segmenter.count(model_labelled) * MODEL_LABELLED_WEIGHT
    for name, weight in CORPUS_WEIGHTS.items():
        counts += Segmenter.count(sentences(data / name, peoples)) * weight
    tables = both_directions.estimate(counts, LOG_WORD_BONUS)
    Segmenter(tables, tables.compile()).save(out / "segmenter-zh.hmm")


def read_word_list() -> tuple[Counter[str], dict[str, str]]:
    frequencies: Counter[str] = Counter()
    tags: dict[str, str] = {}
    for _, line in read_lines(str(files("jieba") / "dict.txt")):
        word, frequency, tag = line.translate(simplified_forms()).split()
        frequencies[word] += int(frequency)
        tags.setdefault(word, tag)
    return frequencies, tags


def is_word(entry: str, frequency: int, tag: str) -> bool:
    """False for the list's phrases: quantities, organisations, and its padding of rare entries."""
    if tag in ("m", "mq"):
        return len(entry) == 2 and frequency >= 1000
    if tag == "nt" and len(entry) >= 4:
        return False
    return frequency >= 4 or tag in NAME_AND_IDIOM_TAGS


def count_insides(frequencies: Mapping[str, float]) -> SegmenterCounts:
    """The arcs inside each word. A list says nothing of what comes before or after one."""
    keys = arc_keys([piece for word in frequencies for piece in (word, " ")])
    weights = np.repeat(list(frequencies.values()), [len(word) + 1 for word in frequencies])
    is_inside = ARC_FROM[keys & 7] < E
    return gather(keys[is_inside], weights[is_inside].astype(float), frozenset(frequencies))


def sentences(path: Path, undivided: Container[str]) -> Iterator[list[str]]:
    """A corpus in simplified characters, with dates, dashes and `undivided` words rejoined."""
    for sentence in read_words(path):
        words = [""]
        for word in " ".join(sentence).translate(simplified_forms()).split():
            joined = words[-1] + word
            if joined in undivided or DATE.fullmatch(joined) or set(joined) in ({"—"}, {"…"}):
                words[-1] = joined
            else:
                words.append(word)
        yield words
