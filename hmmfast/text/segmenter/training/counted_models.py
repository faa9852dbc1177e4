"""From counts to the tables of a `classic` or a `bigram` model."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputError
from hmmfast.text.segmenter.arcs import ARC_FROM, ARC_TO, BY_SOURCE, N_ARCS, E
from hmmfast.text.segmenter.characters import BOUNDARY, Kind, assign_symbols, character_kinds
from hmmfast.text.segmenter.counts import SegmenterCounts
from hmmfast.text.segmenter.tables import Tables, encode_lines
from hmmfast.text.segmenter.textbook import arc_probabilities, classic_model, estimate_textbook
from hmmfast.text.segmenter.training.automaton import compile_rules

DISCOUNT = 0.8


def estimate_tables(
    counts: SegmenterCounts, kind: str, has_rules: bool, log_word_bonus: float = 0
) -> Tables:
    """`log_word_bonus` is added per word, to offset counts that hold no cuts, as a word list's."""
    if not counts.words:
        raise InputError("there are no words to train on")
    previous, chars, arcs = counts.columns()
    symbols = assign_symbols(
        np.r_[previous, chars],
        np.tile(counts.weights, 2),
        letters_alike=not _cuts_an_alphabet(counts),
    )
    n_symbols = int(symbols.max()) + 1
    pairs, positions = np.unique(
        symbols[previous].astype(np.uint32) << 16 | symbols[chars], return_inverse=True
    )
    pair_counts = np.zeros((len(pairs), N_ARCS))
    np.add.at(pair_counts, (positions, arcs), counts.weights)
    commonest_first = np.argsort(-np.bincount(positions, counts.weights), kind="stable")
    pairs, pair_counts = pairs[commonest_first], pair_counts[commonest_first]

    textbook_counts = count_by_symbol(pairs, pair_counts, n_symbols).astype(np.float32)
    if kind == "classic":
        model = classic_model(textbook_counts.data)
        rows = np.vstack([arc_probabilities(model), arc_probabilities(model, at_start=True)])
        back_off = np.ones((n_symbols, 4))
    else:
        # A corpus in which nothing occurs once has been repeated, and that is no evidence that
        # unseen pairs are rare.
        n_copies = max(1, counts.weights.min())
        rows, back_off = _kneser_ney(pairs, pair_counts / n_copies, n_symbols)
    log_rows = np.log(rows) + log_word_bonus * (ARC_FROM >= E)
    arc_scores = quantise(log_rows, np.int32 if kind == "classic" else np.int16)

    rules = compile_rules() if has_rules else None
    characters = rules.characters if rules else character_kinds().astype(np.uint32) << 16
    return Tables(
        has_rules,
        *as_ranges(characters | symbols),
        arc_scores.data,
        pairs.data if kind == "bigram" else None,
        textbook_counts.data,
        np.log(back_off).astype(np.float32).data,
        encode_lines(sorted(counts.words)),
        rule_moves=rules.moves.data if rules else None,
        rule_acceptances=rules.acceptances.data if rules else None,
        rule_text=rules.text if rules else None,
    )


def as_ranges(characters: NDArray[Any]) -> tuple[memoryview, memoryview]:
    """A table by code point as a model stores it: where each run starts, and its value."""
    starts = np.flatnonzero(np.r_[True, characters[1:] != characters[:-1]])
    return starts.astype(np.uint32).data, characters[starts].data


def _cuts_an_alphabet(counts: SegmenterCounts) -> bool:
    """Whether letters are what this corpus cuts, rather than foreign words within it."""
    previous, chars, arcs = counts.columns()
    is_letter = character_kinds() == Kind.LETTER
    between_letters = counts.weights * (is_letter[previous] & is_letter[chars])
    n_joined, n_all = between_letters[ARC_FROM[arcs] < E].sum(), between_letters.sum()
    return bool(n_all > 0.2 * counts.weights.sum() and n_joined < 0.9 * n_all)


def count_by_symbol(
    pairs: NDArray[np.integer], pair_counts: NDArray[np.float64], n_symbols: int
) -> NDArray[np.float64]:
    opens = (pairs >> 16 == BOUNDARY) & (pairs & 0xFFFF != BOUNDARY)
    return np.vstack([_sum_rows(pair_counts, pairs & 0xFFFF, n_symbols), pair_counts[opens].sum(0)])


def _kneser_ney(
    pairs: NDArray[np.integer], pair_counts: NDArray[np.float64], n_symbols: int
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """P(symbol, state | previous symbol, previous state): a row per symbol, then per pair.

    An unseen pair costs the previous symbol's back-off weight. Every row is multiplied by the
    weight of its own symbol, and a seen pair's row divided by that of the previous one: the product
    along a path is unchanged, and a step needs only one row.
    """
    first, second = pairs >> 16, pairs & 0xFFFF
    # A count below 1, from a weighted corpus, is that share of a type.
    types = np.minimum(pair_counts, 1)
    textbook = estimate_textbook(count_by_symbol(pairs, types, n_symbols))
    lower = arc_probabilities(textbook) * (1 - textbook.stop[ARC_FROM])
    lower[BOUNDARY, ARC_FROM >= E] = textbook.stop[ARC_FROM[ARC_FROM >= E]]

    totals = _sum_rows(pair_counts, first, n_symbols) @ BY_SOURCE
    freed = DISCOUNT * _sum_rows(types, first, n_symbols) @ BY_SOURCE
    totals[freed == 0] = freed[freed == 0] = 1
    back_off = freed / totals
    seen = (pair_counts - DISCOUNT * types) / freed[:, ARC_FROM][first] + lower[second]
    own_weight = back_off[:, ARC_TO]
    return np.vstack([lower * own_weight, seen * own_weight[second]]), back_off


def _sum_rows(
    rows: NDArray[np.float64], groups: NDArray[np.integer], n_groups: int
) -> NDArray[np.float64]:
    indices = groups.astype(np.intp)
    return np.stack([np.bincount(indices, column, n_groups) for column in rows.T], 1, dtype=float)


def quantise(log_scores: NDArray[np.float64], dtype: type[np.signedinteger]) -> NDArray[Any]:
    """Scores as integers whose range spans -128 to 128 nats."""
    units_per_nat = 2.0 ** (np.iinfo(dtype).bits - 8)
    return np.ascontiguousarray(np.rint(log_scores.clip(-127, 127) * units_per_nat), dtype)
