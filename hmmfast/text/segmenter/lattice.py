"""Every way to cut one text: n-best, confidence and the trellis.

A step's scores depend on the arc taken, so the engine sees the eight arcs as its states.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hmmfast.arrays import engine
from hmmfast.models.explanation import Explanation
from hmmfast.text.segmenter.arcs import ARC_BETWEEN, ARC_FROM, ARC_TO, STATES, B, E, M, S
from hmmfast.text.segmenter.characters import BOUNDARY
from hmmfast.text.segmenter.tables import Tables

JOIN, CUT = 1, 2  # as in _gaps.pxd

# A text opens as if after a single-character word, and closes with one: the boundary.
_TRANSITIONS = engine.Transitions(
    np.where(ARC_FROM == S, 0, -np.inf),
    np.where(ARC_TO[:, None] == ARC_FROM, 0, -np.inf),
    np.where(ARC_TO == S, 0, -np.inf),
)
_STARTS_WORD = ARC_FROM >= E
_ARCS_INTO = np.argsort(ARC_TO * 4 + ARC_FROM).reshape(4, 2)
_STATE_BY_JOINS = np.array([S, B, E, M])  # 2 if joined to the left, plus 1 if to the right


class Segmentation(NamedTuple):
    words: list[str]
    probability: float  # among all the ways to cut the text


class Lattice:
    def __init__(
        self, text: str, tables: Tables, symbols: list[int], rows: list[int], gaps: list[int]
    ) -> None:
        stored = np.asarray(tables.arc_scores)[rows]
        scores = stored / 2.0 ** (8 * stored.itemsize - 8)
        scores[np.equal(gaps, JOIN)[:, None] & _STARTS_WORD] = -np.inf
        scores[np.equal(gaps, CUT)[:, None] & ~_STARTS_WORD] = -np.inf
        self._text = text
        self._scores = scores
        self._emissions = engine.Emissions(scores)
        # Each stored row includes its symbol's back-off weight ahead of time.
        log_back_off = np.asarray(tables.log_back_off, float)
        self._look_ahead = log_back_off[symbols] - log_back_off[BOUNDARY, S]

    def nbest(self, n: int) -> list[Segmentation]:
        total = engine.log_likelihood(_TRANSITIONS, self._emissions)
        found = []
        for path, score in engine.nbest(_TRANSITIONS, self._emissions, n):
            starts = np.flatnonzero(_STARTS_WORD[path]).tolist()
            pieces = (self._text[start:end] for start, end in pairwise(starts))
            words = [piece for piece in pieces if not piece.isspace()]
            found.append(Segmentation(words, min(1.0, float(np.exp(score - total)))))
        return found

    def word_probabilities(self, spans: list[tuple[int, int]]) -> list[float]:
        if not spans:
            return []
        starts, ends = np.array(spans).T
        edges = np.zeros(len(self._scores), int)
        edges[starts + 1] += 1
        edges[ends] -= 1
        goes_on = edges.cumsum() > 0  # whether a step is in the same word as the one before it
        states = _STATE_BY_JOINS[goes_on[:-1] * 2 + goes_on[1:]]
        steps = np.flatnonzero(goes_on)
        inside = np.zeros(len(goes_on))
        inside[steps] = self._scores[steps, ARC_BETWEEN[states[steps - 1], states[steps]]]

        log_alpha, total = engine.forward(_TRANSITIONS, self._emissions)
        log_beta = engine.backward(_TRANSITIONS, self._emissions)
        entering = np.logaddexp(*log_alpha[starts, _ARCS_INTO[states[starts]].T])
        leaving = log_beta[ends - 1, _ARCS_INTO[states[ends - 1], 0]]
        log_words = entering + np.add.reduceat(inside, starts) + leaving
        probabilities: list[float] = np.exp(log_words - total).clip(max=1).tolist()
        return probabilities

    def explain(self) -> Explanation:
        by_arc = engine.trellis(_TRANSITIONS, self._emissions).scores[:-1, _ARCS_INTO]
        scores = by_arc.max(2) - self._look_ahead[:-1]
        back_pointers = ARC_FROM[_ARCS_INTO[range(4), by_arc.argmax(2)]]
        back_pointers[np.isinf(scores)] = back_pointers[:1] = -1
        path, score = engine.viterbi(_TRANSITIONS, self._emissions)
        return Explanation(STATES, self._text, scores, back_pointers, ARC_TO[path[:-1]], score)
