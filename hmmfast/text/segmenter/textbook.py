"""The textbook model: P(state | previous state) and P(symbol | state)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import ModelFileError
from hmmfast.text.segmenter.arcs import ARC_FROM, ARC_TO, BY_SOURCE, BY_TARGET, B, E, S
from hmmfast.text.segmenter.characters import BOUNDARY, UNKNOWN

# Pseudo-counts, so that every legal path through every text is possible.
ARC_PRIOR = 0.1
EMISSION_PRIOR = 0.4
# Symbols seen at most this often show how unseen ones behave.
RARE_COUNT = 10


class Textbook(NamedTuple):
    start: NDArray[np.float64]  # (4,)
    arcs: NDArray[np.float64]  # (8,)
    stop: NDArray[np.float64]  # (4,): how often the text ends after each state
    emission: NDArray[np.float64]  # (n_symbols, 4); 0 for the boundary


def estimate_textbook(counts: NDArray[np.float64]) -> Textbook:
    """`counts` has the arcs into each symbol, then a row for those that left the boundary."""
    by_symbol, opening = counts[:-1].copy(), counts[-1]
    closing = by_symbol[BOUNDARY].copy()
    by_symbol[BOUNDARY] = 0

    start, end = opening @ BY_TARGET, closing @ BY_SOURCE
    start[[B, S]] += ARC_PRIOR
    end[[E, S]] += ARC_PRIOR
    arcs = np.maximum(by_symbol.sum(0) - opening, 0) + ARC_PRIOR
    leaving = arcs @ BY_SOURCE

    emitted = by_symbol @ BY_TARGET
    rare = emitted[emitted.sum(1) <= RARE_COUNT].sum(0) + 1
    emitted += EMISSION_PRIOR * rare / rare.sum()
    emitted[BOUNDARY] = 0
    return Textbook(
        start / start.sum(),
        arcs / leaving[ARC_FROM],
        end / (leaving + end),
        emitted / emitted.sum(0),
    )


def classic_model(stored_counts: memoryview) -> Textbook:
    """As in an `HMM`, the known symbols' emissions sum to 1, and the unknown one is extra."""
    counts = np.asarray(stored_counts, float)
    if not (np.isfinite(counts) & (counts >= 0)).all():
        raise ModelFileError("the model's textbook counts are damaged")
    model = estimate_textbook(counts)
    return model._replace(emission=model.emission / (1 - model.emission[UNKNOWN]))


def arc_probabilities(model: Textbook, *, at_start: bool = False) -> NDArray[np.float64]:
    """P(symbol, state | previous state) by symbol and arc. The boundary costs nothing.

    Even whitespace inside a word has a finite score, since a user word may put it there.
    """
    arcs = np.where(at_start & (ARC_FROM >= E), model.start[ARC_TO], model.arcs)
    rows: NDArray[np.float64] = model.emission[:, ARC_TO] * arcs
    rows[BOUNDARY] = 1
    return rows
