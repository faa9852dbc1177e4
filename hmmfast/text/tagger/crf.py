"""Train a conditional random field on top of the counted model.

The counted model is too sure of its own corpus to show where it goes wrong. So each part of the
corpus gets its lattice from a model of the other parts, and the weights learn to correct that.
The constants were chosen on development sets of English, Chinese and entity tagging together.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from hmmfast.text.tagger._crf import CrfTrainer
from hmmfast.text.tagger._tables import IMPOSSIBLE, SCORE_UNITS, TagTables
from hmmfast.text.tagger.corpus import Ints, quantize, quantize_to_bytes
from hmmfast.text.tagger.counts import NumberedText, Token, number_tokens, numbered_rows
from hmmfast.text.tagger.scheme import read_scheme
from hmmfast.text.tagger.training import Recipe, estimate

# The weights can rescue a tag that the counts think unlikely, so more span tags are candidates.
RECIPE = Recipe(span_candidate_shares=(1e-4, 1e-4), weight=0.5)
_N_PARTS = 5
# Neighbouring sentences share their names and rare words, so they go into the same part.
_SENTENCES_PER_RUN = 50
_EPOCHS = 4
_MARGIN = 2.0
_RATE = 0.05
_FIRST_HISTORY = 0.1
_PLACES_PER_WORD = 8


def train_crf(
    sentences: Iterable[Iterable[Token]], recipe: Recipe = RECIPE, max_bits: int = 22
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings and arrays of a model file, with up to 2 ** `max_bits` context weights."""
    text = number_tokens(numbered_rows(sentences))
    counts = text.counts()
    scheme = read_scheme(counts)
    recipe = replace(recipe, scheme=scheme)
    settings, arrays = estimate(counts, recipe)

    boundaries = np.flatnonzero(text.stream == 0)
    n_sentences, n_tags = len(boundaries) - 1, len(scheme.tags)
    run = min(_SENTENCES_PER_RUN, max(n_sentences // (4 * _N_PARTS), 1))
    parts = np.arange(n_sentences) // run % _N_PARTS
    models = [
        TagTables(*estimate(_without(text, np.diff(boundaries), parts == part).counts(), recipe))
        for part in range(parts.max() + 1)
    ]

    bits = min(int(_PLACES_PER_WORD * len(text.stream)).bit_length(), max_bits)
    n_places = 1 << max(bits, 14)  # more than the tags, which the trainer counts on
    untrained = np.array([0, _FIRST_HISTORY], np.float32)
    weights = np.tile(untrained, (n_places + n_tags, 1))
    transitions = np.tile(untrained, (n_tags + 1, n_tags + 1, 1))
    trainer = CrfTrainer(*_spelt_out(text, scheme.tags), weights, transitions, _RATE, _MARGIN)
    rows = np.stack([boundaries[:-1] + 1, boundaries[1:], parts], axis=1).astype(np.int64)
    random = np.random.RandomState(0)
    for _ in range(_EPOCHS):
        trainer.learn(models, rows[random.permutation(n_sentences)])

    counted = arrays["transitions"]
    learnt = quantize(counted / SCORE_UNITS + transitions[:, :, 0])
    arrays["transitions"] = np.where(counted == IMPOSSIBLE, counted, learnt)
    arrays["context_weights"] = quantize_to_bytes(weights[:, 0])
    return settings, arrays


def _without(text: NumberedText, lengths: Ints, is_left_out: Any) -> NumberedText:
    """The other sentences, or the whole text if there are none."""
    if is_left_out.all():
        return text
    stream = text.stream[np.concatenate([[True], np.repeat(~is_left_out, lengths)])]
    is_used = np.bincount(stream) > 0
    tokens = [text.tokens[number - 1] for number in np.flatnonzero(is_used)[1:].tolist()]
    return NumberedText(tokens, (np.cumsum(is_used) - 1)[stream])


def _spelt_out(text: NumberedText, tags: list[str]) -> tuple[Any, Any, Any]:
    """The characters of the distinct tokens, and each token's range of them and its tag."""
    words = ["\0", *(word for word, _ in text.tokens)]
    chars = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    ends = np.cumsum([0, *map(len, words)])
    spans = np.stack([ends[:-1], ends[1:]], axis=1).astype(np.int32)
    numbers = {tag: number for number, tag in enumerate(tags)}
    token_tags = np.array([0, *(numbers[tag] for _, tag in text.tokens)], np.int32)
    return chars, spans[text.stream], token_tags[text.stream]
