"""Estimate a tagger's tables from counts. docs/tagging.md gives the model and the arrays.

The constants were chosen on development sets of English, Chinese and entity tagging together.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmfast.text.tagger._tables import GUESS_LIMIT, SCORE_UNITS
from hmmfast.text.tagger.corpus import (
    MAX_CELLS,
    AnyFloats,
    Corpus,
    Ints,
    quantize,
    quantize_to_bytes,
)
from hmmfast.text.tagger.counts import TagCounts
from hmmfast.text.tagger.guesser import Guesser
from hmmfast.text.tagger.scheme import Scheme, read_scheme

# The guesser's opinion of a known word is worth this many occurrences.
_GUESS_COUNT = 0.7
# A word's neighbouring tags back off to its tag's, by a fixed count and one per distinct tag seen.
_BACK_OFF_COUNT = 2.0
_BACK_OFF_PER_TAG = 4.5
_PAIR_WEIGHT = 0.35
_PAIR_BACK_OFF_COUNT = 0.3
# A pair that only confirms tags as likely as this isn't kept.
_OBVIOUS_SHARE = 0.85


@dataclass(frozen=True)
class Recipe:
    """What the bundled models and the CRF trainer vary."""

    # A tag is a candidate if it is at least this likely, relative to the word's likeliest: one
    # share for tags that the word was seen with, and one for others.
    candidate_shares: tuple[float, float] = (0.005, 0.03)
    # One word can veto a whole entity, so span tags get more room.
    span_candidate_shares: tuple[float, float] = (0.001, 0.001)
    min_row_count: float = 2  # a rarer word shares the adjustments of its tag
    max_pairs: int = 1 << 20
    max_features: int = MAX_CELLS  # of the guesser
    weight: float = 1  # of every score
    # A class for some words, from any other tag set, as a hint.
    lexicon: Mapping[str, str] = field(default_factory=dict)
    # Characters, and those to look up in their place. All words must have been folded already.
    folding: Mapping[int, int] = field(default_factory=dict)
    scheme: Scheme | None = None  # by default, that of the counts


@dataclass(frozen=True)
class _Candidates:
    """Each word's candidate tags, sorted by word and tag. The first is the boundary."""

    word: Ints
    tag: Ints
    probability: AnyFloats  # of the tag, given the word
    of_token: Ints  # -1 for a token too unlikely to be a candidate


def estimate(
    counts: TagCounts, recipe: Recipe | None = None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The settings and arrays of a model file."""
    recipe = recipe or Recipe()
    scheme, weight = recipe.scheme or read_scheme(counts), recipe.weight
    corpus = Corpus(counts, scheme.tags, recipe.lexicon)
    guesser = Guesser(corpus, recipe.lexicon, scheme.free_tag, recipe.max_features)
    min_shares = recipe.candidate_shares if scheme.free_tag < 0 else recipe.span_candidate_shares
    candidates = _choose_candidates(corpus, guesser, min_shares, scheme.free_tag)
    token_rows, adjustments = _adjust_arcs(corpus, candidates, recipe)
    log_trans = np.log(_neighbour_tags(corpus, corpus.left, corpus.right)) + scheme.log_allowed
    pair_words, pair_boosts = _boost_pairs(corpus, candidates, recipe)

    rows = candidates.tag.copy()
    is_candidate = candidates.of_token >= 0
    rows[candidates.of_token[is_candidate]] = token_rows[is_candidate]
    log_emit = np.log(candidates.probability / corpus.tag_shares[candidates.tag])
    settings = {
        "tags": scheme.tags,
        "free_tag": scheme.free_tag,
        "guess_margin": round(-np.log(min_shares[1]) * weight * SCORE_UNITS),
    }
    arrays = {
        "words": "".join(corpus.words).encode("utf-8", "surrogatepass"),
        "word_lengths": np.fromiter(map(len, corpus.words), np.uint16),
        "word_labels": guesser.word_labels,
        "word_candidates": np.bincount(candidates.word)[1:].astype(np.uint16),
        "folding": np.array(sorted(recipe.folding.items()), np.uint16).reshape(-1),
        "candidate_tags": candidates.tag[1:].astype(np.uint16),
        "candidate_rows": rows[1:].astype(np.uint16),
        "candidate_scores": quantize(weight * log_emit[1:]),
        "transitions": quantize(weight * log_trans),
        "adjustments": adjustments,
        "pair_words": pair_words.reshape(-1),
        "pair_boosts": pair_boosts,
        "feature_keys": guesser.keys[1:],
        "feature_weights": quantize_to_bytes(weight * guesser.weights[1:]),
        "tag_scores": quantize(weight * np.log(corpus.tag_shares[:-1])),
        "context_weights": np.empty(0, np.int8),
    }
    return settings, arrays


def _choose_candidates(
    corpus: Corpus, guesser: Guesser, min_shares: tuple[float, float], free_tag: int
) -> _Candidates:
    parts = [(np.array([0]), np.array([corpus.n_tags]), np.ones(1))]
    for words, counts in corpus.tag_counts(np.arange(1, len(corpus.words) + 1)):
        shares = counts + _GUESS_COUNT * guesser.probabilities(words).clip(1e-9)
        shares /= shares.sum(axis=1, keepdims=True)
        is_kept = shares >= np.where(counts > 0, *min_shares) * shares.max(axis=1, keepdims=True)
        if corpus.n_tags > GUESS_LIMIT:
            is_kept &= (counts > 0) | (shares > np.sort(shares)[:, -GUESS_LIMIT, None])
            is_kept[np.arange(len(words)), shares.argmax(axis=1)] = True
        if free_tag >= 0:
            is_kept[:, free_tag] = True
        rows, tags = np.nonzero(is_kept)
        parts.append((words[rows], tags, shares[is_kept]))
    word, tag, probability = map(np.concatenate, zip(*parts, strict=True))

    keys, token_keys = word << 16 | tag, corpus.token_word << 16 | corpus.token_tag
    found = np.searchsorted(keys, token_keys).clip(max=len(keys) - 1)
    return _Candidates(word, tag, probability, np.where(keys[found] == token_keys, found, -1))


def _neighbour_tags(corpus: Corpus, tokens: Ints, neighbours: Ints) -> AnyFloats:
    """P(the neighbour's tag | tag), given the two sides of the bigrams in either order."""
    counts = corpus.by_tag(corpus.token_tag[tokens], neighbours, corpus.n_tags + 1)
    counts += 2 * corpus.tag_shares
    return counts / counts.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]


def _adjust_arcs(
    corpus: Corpus, candidates: _Candidates, recipe: Recipe
) -> tuple[Ints, NDArray[np.int8]]:
    """Each token's row, and the rows: one per tag, shared by rare words, then one per common token.

    A row holds log P(neighbour's tag | word, tag) / P(neighbour's tag | tag), for both neighbours.
    """
    n_states = corpus.n_tags + 1
    by_count = np.argsort(-corpus.token_count[1:], kind="stable") + 1
    is_common = (corpus.token_count >= recipe.min_row_count) & (candidates.of_token >= 0)
    common = by_count[is_common[by_count]][: min(MAX_CELLS // n_states, 0xFFFF - n_states)]
    token_rows = corpus.token_tag.copy()
    token_rows[common] = n_states + np.arange(len(common))
    row_tags = np.concatenate([np.arange(n_states), corpus.token_tag[common]])

    sides = []
    for tokens, neighbours in (corpus.left, corpus.right), (corpus.right, corpus.left):
        counts = corpus.by_tag(token_rows[tokens], neighbours, len(row_tags))
        back_off = _BACK_OFF_COUNT + _BACK_OFF_PER_TAG * np.count_nonzero(counts, axis=1)[:, None]
        ratios = counts / _neighbour_tags(corpus, tokens, neighbours)[row_tags] + back_off
        ratios /= counts.sum(axis=1)[:, None] + back_off
        sides.append(quantize_to_bytes(recipe.weight * np.log(ratios)))
    return token_rows, np.stack(sides, axis=2)


def _boost_pairs(
    corpus: Corpus, candidates: _Candidates, recipe: Recipe
) -> tuple[NDArray[np.uint32], NDArray[np.int8]]:
    """Pairs of adjacent words, and how much each raises every candidate of its two words."""
    sizes = np.bincount(candidates.word)
    firsts = np.cumsum(sizes) - sizes
    tokens = np.stack([corpus.left, corpus.right], axis=1)
    words, seen_as = corpus.token_word[tokens], candidates.of_token[tokens]
    keys, pair_of = np.unique(words[:, 0] << 32 | words[:, 1], return_inverse=True)

    is_choice = (seen_as >= 0) & (sizes[words] > 1)
    is_telling = (is_choice & (candidates.probability[seen_as] < _OBVIOUS_SHARE)).any(axis=1)
    evidence = np.bincount(pair_of, corpus.count * is_telling)
    kept = np.argsort(-evidence, kind="stable")[: min(np.count_nonzero(evidence), recipe.max_pairs)]
    pairs = np.stack([keys[kept] >> 32, keys[kept] & 0xFFFFFFFF], axis=1)
    ranks = np.full(len(keys), -1)
    ranks[kept] = np.arange(len(kept))

    # A cell for each candidate of each side of each pair, end to end.
    lengths = sizes[pairs].ravel()
    starts = (np.cumsum(lengths) - lengths).reshape(-1, 2)
    bigram, side = np.nonzero(is_choice & (ranks[pair_of, None] >= 0))
    seen, pair = seen_as[bigram, side], ranks[pair_of[bigram]]
    cells = starts[pair, side] + seen - firsts[words[bigram, side]]
    surprise = corpus.count[bigram] / (_PAIR_BACK_OFF_COUNT * candidates.probability[seen])
    boosts = _PAIR_WEIGHT * np.log1p(np.bincount(cells, surprise, lengths.sum()))
    return pairs.astype(np.uint32), quantize_to_bytes(recipe.weight * boosts)
