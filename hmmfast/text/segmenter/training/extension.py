"""Making room in a model's tables for what `crf.py` will learn. Its cuts stay as they are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmfast.text.segmenter.arcs import N_ARCS
from hmmfast.text.segmenter.characters import BOUNDARY, MAX_SYMBOLS, N_CODE_POINTS, UNKNOWN
from hmmfast.text.segmenter.counts import SegmenterCounts
from hmmfast.text.segmenter.tables import Tables, encode_lines
from hmmfast.text.segmenter.training.counted_models import as_ranges, count_by_symbol, quantise


def as_crf(tables: Tables, weight: float, vocabulary: list[str]) -> Tables:
    """The model as a `crf` one, with its scores times `weight`.

    If it is one already, `vocabulary` starts with its own words. New words add no score.
    """
    n_symbols, rows = tables.n_symbols, np.asarray(tables.arc_scores)
    classes = np.asarray([] if tables.word_classes is None else tables.word_classes, np.int32)
    scores = np.asarray([] if tables.word_scores is None else tables.word_scores, np.int16)
    no_score = np.full(len(vocabulary) - len(classes), len(scores) // 3, np.int32)
    # A classic model's second half is for the symbols after the boundary.
    opening_pairs = np.arange(n_symbols, dtype=np.uint32) | BOUNDARY << 16
    return tables._replace(
        arc_scores=quantise(rows * (weight / 2 ** (8 * rows.itemsize - 8)), np.int16).data,
        pairs=opening_pairs.data if tables.pairs is None else tables.pairs,
        log_back_off=np.zeros((n_symbols, 4), np.float32).data,
        vocabulary=encode_lines(vocabulary),
        previous_scores=tables.previous_scores or np.zeros((n_symbols, N_ARCS), np.int16).data,
        word_scores=np.r_[scores.reshape(-1, N_ARCS), np.zeros((3, N_ARCS), np.int16)].data,
        word_classes=np.r_[classes, no_score].data,
    )


def add_counts(tables: Tables, counts: SegmenterCounts) -> Tables:
    """A `crf` model with a symbol and a pair for all that is in `counts`."""
    lengths = np.diff(tables.range_starts, append=N_CODE_POINTS)
    characters = np.repeat(np.asarray(tables.range_values), lengths)
    previous, chars, arcs = counts.columns()
    n_old = tables.n_symbols
    new = np.unique(chars[characters[chars] & 0xFFFF == UNKNOWN])[: MAX_SYMBOLS - n_old]
    characters[new] |= np.arange(n_old, n_old + len(new), dtype=np.uint32)

    def widened(table: memoryview | None, fill: int | None = None) -> NDArray[Any]:
        rows = np.asarray(table)
        return np.insert(rows, [n_old] * len(new), rows[UNKNOWN] if fill is None else fill, 0)

    pairs = (characters[previous] & 0xFFFF) << 16 | characters[chars] & 0xFFFF
    by_arc = np.eye(N_ARCS)[arcs] * counts.weights[:, None]
    textbook = widened(tables.textbook_counts, 0) + count_by_symbol(pairs, by_arc, n_old + len(new))
    range_starts, range_values = as_ranges(characters)
    tables = tables._replace(
        range_starts=range_starts,
        range_values=range_values,
        arc_scores=widened(tables.arc_scores).data,
        previous_scores=widened(tables.previous_scores).data,
        log_back_off=widened(tables.log_back_off).data,
        textbook_counts=textbook.astype(np.float32).data,
    )
    return with_pairs(tables, pairs)


def with_pairs(tables: Tables, wanted: NDArray[np.uint32]) -> Tables:
    """The model with a row for each of these pairs: a new one copies that of its second symbol."""
    rows, pairs = np.asarray(tables.arc_scores), np.asarray(tables.pairs)
    new = np.unique(wanted)
    new = new[~np.isin(new, pairs, assume_unique=True)]
    return tables._replace(
        pairs=np.r_[pairs, new].astype(np.uint32).data,
        arc_scores=np.r_[rows, rows[new & 0xFFFF]].data,
    )
