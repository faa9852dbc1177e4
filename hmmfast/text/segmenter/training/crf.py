"""Training and adapting a `crf` model.

Both add weights to the scores of a base model. In training, the base is a `bigram` model of the
same corpus, whose scores are mixed in afterwards: they know rare pairs better. In adapting, the
base's scores count all along, so the weights learn only what it gets wrong.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from itertools import chain
from operator import add
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from hmmfast.errors import InputError
from hmmfast.text.segmenter.arcs import BY_TARGET_ORDER, CUT, JOIN, N_ARCS, arcs_of_cuts
from hmmfast.text.segmenter.characters import BOUNDARY
from hmmfast.text.segmenter.counts import chunks_of_words, count_insides, count_words, find_cuts
from hmmfast.text.segmenter.decoding import BmesCutter
from hmmfast.text.segmenter.decoding._scores import CompiledTables
from hmmfast.text.segmenter.lattice import PLACE_BY_TARGET, read_steps
from hmmfast.text.segmenter.tables import Tables
from hmmfast.text.segmenter.training._descent import STRETCH_STEPS, descend
from hmmfast.text.segmenter.training.counted_models import estimate_tables, quantise
from hmmfast.text.segmenter.training.extension import add_counts, as_crf, with_pairs
from hmmfast.text.segmenter.training.word_features import FIRST, N_CLASSES, find_word_features

MAX_CHARACTERS = 100_000_000  # training takes about 200 bytes of memory for each
MAX_PAIRS = 250_000  # rarer ones add nothing measurable, and would slow every look-up down

# Chosen on held-out People's Daily, GSD's dev split and the medical training split.
BIGRAM_WEIGHT = 0.2
CORPUS_WEIGHT = 0.3  # makes the bigram model back off sooner
LIST_WEIGHT = 0.1
MAX_LIST_SHARE = 6  # the list weighs at most so many times as much as the corpus
LOG_WORD_BONUS = 0.7  # for each word, to offset the list's counts, which hold no cuts


class Schedule(NamedTuple):
    n_passes: int
    rate: float
    margin: float  # in nats
    shared_caution: float  # the starting history of weights that aren't a pair's own
    scale: float  # of the weights at the end: the margin makes them too sure of themselves


TRAINING = Schedule(n_passes=4, rate=0.6, margin=2, shared_caution=1, scale=0.5)
ADAPTING = Schedule(n_passes=8, rate=0.15, margin=5, shared_caution=30, scale=0.8)
STRETCHES_PER_UPDATE = 4096  # of the progress bar


def train_crf(
    sentences: Iterable[Sequence[str]], listed: Mapping[str, float], has_rules: bool
) -> Tables:
    chunks = _read(sentences)
    counts = reduce(add, map(count_words, chunks)) * CORPUS_WEIGHT
    words = [*chain.from_iterable(chunks)]
    if listed:
        most = MAX_LIST_SHARE * CORPUS_WEIGHT * len(words) / sum(listed.values())
        counts += count_insides(listed) * min(LIST_WEIGHT, most)
    base = estimate_tables(counts, "bigram", has_rules, LOG_WORD_BONUS if listed else 0)
    assert base.pairs is not None
    base = base._replace(
        pairs=base.pairs[:MAX_PAIRS],
        arc_scores=np.asarray(base.arc_scores)[: base.n_symbols + MAX_PAIRS].data,
    )
    frequencies = Counter(" ".join(words).split())
    frequencies.update({word: count * LIST_WEIGHT for word, count in listed.items()})
    vocabulary = [word for word, _ in frequencies.most_common()]
    base = as_crf(base, BIGRAM_WEIGHT, vocabulary)
    return _fit(base, words, np.array([listed.get(word, 0) for word in vocabulary], float), False)


def adapt_crf(tables: Tables, sentences: Iterable[Sequence[str]]) -> Tables:
    chunks = _read(sentences)
    known = tables.vocabulary_lines().splitlines()
    counts = reduce(add, map(count_words, chunks))
    new_words = sorted(counts.words.difference(known))
    base = add_counts(as_crf(tables, 1, known + new_words), counts)
    listed = np.r_[np.ones(len(known)), np.zeros(len(new_words))]
    return _fit(base, [*chain.from_iterable(chunks)], listed, True)


def _read(sentences: Iterable[Sequence[str]]) -> list[list[str]]:
    chunks, n_characters = [], 0
    for words in chunks_of_words(sentences):
        chunks.append(words)
        n_characters += sum(map(len, words))
        if n_characters > MAX_CHARACTERS:
            raise InputError(
                f"a crf model can be trained on at most {MAX_CHARACTERS:,} characters;"
                " take a sample, or train a bigram model"
            )
    if not any(map(str.strip, chain.from_iterable(chunks))):
        raise InputError("there are no words to train on")
    return chunks


def _fit(base: Tables, words: list[str], listed: NDArray[np.float64], is_adapting: bool) -> Tables:
    """`listed` has a count for each word of the base's vocabulary."""
    compiled = CompiledTables(base)
    steps = read_steps(BmesCutter(compiled), "".join(words)[:-1], "crf", is_adapting)
    # Where the corpus and the rules disagree, the rules win.
    cuts = find_cuts(words)[1]
    cuts[1:-1][steps.gaps == CUT], cuts[1:-1][steps.gaps == JOIN] = 1, 0
    spelled = np.asarray(compiled.spell(base.vocabulary_lines()))
    by_words = find_word_features(spelled, listed, steps.symbols, cuts[1:])

    # Two-character words, and characters said twice, are scored through the rows of their pairs.
    ends = np.flatnonzero(spelled == BOUNDARY)
    short_words = np.flatnonzero(np.diff(ends, prepend=-1) == 3)
    word_pairs = spelled[ends[short_words] - 2] << 16 | spelled[ends[short_words] - 1]
    word_pairs, firsts = np.unique(word_pairs, return_index=True)
    doubles = np.arange(BOUNDARY + 1, base.n_symbols, dtype=np.uint32) * 0x10001
    base = with_pairs(base, np.r_[word_pairs, doubles])
    pairs, n_symbols = np.asarray(base.pairs), base.n_symbols

    # The rows of `weights`, in order.
    sizes = {"word": 3 * N_CLASSES, "double": 2, "symbol": n_symbols, "previous": n_symbols}
    sizes["pair"] = len(pairs) + 1  # the last is for a pair that has no row
    first = dict(zip(sizes, np.cumsum([0, *sizes.values()]).tolist(), strict=False))
    before = np.r_[np.uint32(BOUNDARY), steps.symbols[:-1]]
    features = np.empty((len(before), 4), np.int32)
    features[:, 0] = first["double"] + (before == steps.symbols)
    features[:, 1] = first["symbol"] + steps.symbols
    features[:, 2] = first["previous"] + before
    features[:, 3] = first["pair"] + _places(before << 16 | steps.symbols, pairs)
    weights = np.zeros((sum(sizes.values()), N_ARCS), np.float32)
    schedule = ADAPTING if is_adapting else TRAINING
    history = np.ones(len(weights), np.float32)
    history[: first["pair"]] = history[-1] = schedule.shared_caution
    right_arcs = PLACE_BY_TARGET[arcs_of_cuts(cuts)]
    word_rows = np.r_[by_words.rows, np.int32(0)]  # never empty
    for stretches in _shuffled(len(before), schedule.n_passes):
        descend(
            *(stretches, features, word_rows, by_words.starts, right_arcs, steps.gaps),
            steps.scores if is_adapting else None,
            *(weights, history, schedule.rate, schedule.margin),
        )

    stored_order = weights[:, np.argsort(BY_TARGET_ORDER)] * schedule.scale
    learned = {name: stored_order[first[name] :][:size] for name, size in sizes.items()}
    by_class = learned["word"].reshape(N_CLASSES, 3, N_ARCS)
    by_pair = learned["pair"][:-1] + learned["symbol"][pairs & 0xFFFF]
    by_pair += learned["double"][(pairs >> 16 == pairs & 0xFFFF).astype(int)]
    by_pair[_places(word_pairs, pairs)] += by_class[
        by_words.classes[short_words[firsts]], FIRST
    ].sum(1)
    by_symbol = learned["symbol"] + learned["double"][0] + learned["pair"][-1]

    # Words that share their old class and both new ones share their scores.
    keys: NDArray[Any] = np.asarray(
        base.word_classes, np.int64
    ) * N_CLASSES**2 + by_words.classes @ [
        N_CLASSES,
        1,
    ]
    keys, word_classes = np.unique(keys.astype(np.int64), return_inverse=True)
    old_word_scores = np.asarray(base.word_scores).reshape(-1, 3, N_ARCS)[keys // N_CLASSES**2]
    by_word = by_class[keys // N_CLASSES % N_CLASSES] + by_class[keys % N_CLASSES]
    return base._replace(
        arc_scores=_added(base.arc_scores, np.r_[by_symbol, by_pair]),
        previous_scores=_added(base.previous_scores, learned["previous"]),
        word_scores=_added(old_word_scores, by_word),
        word_classes=word_classes.astype(np.int32).data,
    )


def _shuffled(n_steps: int, n_passes: int) -> Iterable[NDArray[np.int64]]:
    """The first steps of stretches that cover the corpus `n_passes` times, some at a time."""
    random = np.random.RandomState(0)  # whose numbers NumPy promises never to change
    with tqdm(
        desc="training",
        total=n_passes * (len(range(0, n_steps, STRETCH_STEPS)) + 1),
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}",
        leave=False,
        delay=0.5,
        disable=None,  # shown only on a terminal
    ) as bar:
        for _ in range(n_passes):
            starts = np.arange(0, n_steps, STRETCH_STEPS, dtype=np.int64)
            # Shifted, so that no step is always held at the end of a stretch.
            starts = random.permutation((starts - random.randint(STRETCH_STEPS)).clip(0))
            starts = np.r_[starts, max(n_steps - STRETCH_STEPS, 0)].astype(np.int64)
            for first in range(0, len(starts), STRETCHES_PER_UPDATE):
                yield (some := starts[first : first + STRETCHES_PER_UPDATE])
                bar.update(len(some))


def _places(wanted: NDArray[np.uint32], pairs: NDArray[np.uint32]) -> NDArray[np.int64]:
    """Where each wanted pair is in `pairs`, or else len(pairs)."""
    distinct, repeats = np.unique(wanted, return_inverse=True)  # sorted keys are quicker to find
    order = np.argsort(pairs)
    places = order[np.searchsorted(pairs[order], distinct).clip(max=len(pairs) - 1)]
    return np.where(pairs[places] == distinct, places, len(pairs))[repeats].astype(np.int64)


def _added(stored: object, nats: NDArray[np.floating]) -> memoryview:
    total = np.reshape(np.asarray(stored) / 256 + nats, (-1, N_ARCS))
    return quantise(total, np.int16).data
