"""A bigram segmenter whose scores are the mean of a left-to-right and a right-to-left model's.

A word list tells as much about the character before a given one as about the one after, and a
single direction uses only half of that. Decoding costs the same.
"""

from dataclasses import replace

import numpy as np

from hmmfast.text.segmenter.arcs import ARC_BETWEEN, ARC_FROM, ARC_TO, BY_SOURCE, B, E, M, S
from hmmfast.text.segmenter.characters import UNKNOWN
from hmmfast.text.segmenter.counts import SegmenterCounts, gather
from hmmfast.text.segmenter.tables import Tables
from hmmfast.text.segmenter.training import estimate_tables

MIRRORED_STATE = np.array([E, M, B, S])
MIRRORED_ARC = ARC_BETWEEN[MIRRORED_STATE[ARC_TO], MIRRORED_STATE[ARC_FROM]]


def estimate(counts: SegmenterCounts, log_word_bonus: float) -> Tables:
    previous, chars, arcs = counts.columns()
    mirrored = gather(
        chars << 24 | previous << 3 | MIRRORED_ARC[arcs], counts.weights, counts.words
    )
    rightward, leftward = (
        estimate_tables(each, "bigram", has_rules=True, log_word_bonus=log_word_bonus)
        for each in (counts, mirrored)
    )
    if rightward.range_values != leftward.range_values:
        raise RuntimeError("the two directions number their symbols differently")

    pairs, left_pairs = np.asarray(rightward.pairs), np.asarray(leftward.pairs)
    first, second = pairs >> 16, pairs & 0xFFFF
    order = np.argsort(left_pairs)
    same_pair = order[np.searchsorted(left_pairs, second << 16 | first, sorter=order)]
    by_symbol, by_pair = np.split(np.asarray(leftward.arc_scores)[:, MIRRORED_ARC], [-len(pairs)])

    # Read leftward, an unseen pair's score is a term for the arc plus one for the *first* symbol
    # and its state. Decoding has only the second symbol's row, so that term is paid a step early.
    early = by_symbol @ BY_SOURCE / 2
    arc_term = by_symbol[UNKNOWN] - early[UNKNOWN, ARC_FROM]
    pair_rows = by_pair[same_pair] - early[first][:, ARC_FROM] + early[second][:, ARC_TO]
    rows = np.vstack([arc_term + early[:, ARC_TO], pair_rows])
    mean = np.rint((np.asarray(rightward.arc_scores) + rows) / 2)
    return replace(
        rightward,
        arc_scores=np.ascontiguousarray(mean, np.int16).data,
        log_back_off=(np.asarray(rightward.log_back_off) / 2).data,
    )
