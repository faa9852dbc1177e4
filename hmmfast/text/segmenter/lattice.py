"""Every way to cut one text: n-best, confidence and the trellis."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmfast._kernels.lattice.paths import Lattice
from hmmfast.models.explanation import Explanation
from hmmfast.text.segmenter.arcs import (
    ARC_FROM,
    ARC_TO,
    BY_TARGET_ORDER,
    CUT,
    JOIN,
    KERNEL_ORDER,
    LINK,
    STARTS_WORD,
    STATES,
    B,
    E,
    S,
    arcs_of_cuts,
)
from hmmfast.text.segmenter.characters import BOUNDARY
from hmmfast.text.segmenter.decoding import BmesCutter
from hmmfast.text.segmenter.tables import Tables

# By gap and arc, in the order of the arcs' targets.
_PENALTIES = np.zeros((LINK + 1, 8))
_PENALTIES[JOIN, STARTS_WORD] = _PENALTIES[CUT, ~STARTS_WORD] = -np.inf
_PENALTIES[LINK, np.isin(ARC_TO, [B, E])] = -np.inf
_PENALTIES = _PENALTIES[:, BY_TARGET_ORDER]
_SOURCES = ARC_FROM[BY_TARGET_ORDER].reshape(4, 2).astype(np.int32)
_FROM_KERNEL_ORDER = np.argsort(KERNEL_ORDER)[BY_TARGET_ORDER]
PLACE_BY_TARGET = np.argsort(BY_TARGET_ORDER).astype(np.uint8)


class Segmentation(NamedTuple):
    words: list[str]
    probability: float  # among all the ways to cut the text


class ScoredSteps(NamedTuple):
    """What decoding a text reads, for each character and for the boundary after them."""

    symbols: NDArray[np.uint32]
    gaps: NDArray[np.uint8]
    scores: NDArray[Any]  # as stored, in the order of the arcs' targets


def read_steps(cutter: BmesCutter, text: str, kind: str, with_scores: bool = True) -> ScoredSteps:
    symbols, gaps, scores = cutter.steps(text, with_scores)
    rows = np.frombuffer(scores, np.float64 if kind == "classic" else np.int16).reshape(-1, 8)
    return ScoredSteps(
        np.frombuffer(symbols, np.uint32),
        np.frombuffer(gaps, np.uint8),
        rows.take(_FROM_KERNEL_ORDER, 1),
    )


class Cuts:
    """The lattice of one text: a layer of four states for each step."""

    def __init__(self, text: str, tables: Tables, cutter: BmesCutter) -> None:
        self._symbols, gaps, stored = read_steps(cutter, text, tables.kind)
        self._text, self._tables = text, tables
        scores = stored / 2.0 ** (24 if tables.kind == "classic" else 8) + _PENALTIES[gaps]
        by_state = scores.reshape(-1, 4, 2)
        # A text opens as if after a single-character word, and closes with one: the boundary.
        by_state[0, _SOURCES != S] = by_state[-1, :S] = -np.inf
        self._lattice = Lattice()
        self._lattice.add_layers(np.zeros_like(_SOURCES), by_state[:1])
        self._lattice.add_layers(_SOURCES, by_state[1:])

    def nbest(self, n: int) -> list[Segmentation]:
        log_total = self._lattice.sums()[0]
        found = []
        for path, score in self._lattice.nbest(n):
            starts = [at for at, state in enumerate(path) if state in (B, S)]
            pieces = (self._text[start:end] for start, end in pairwise(starts))
            words = [piece for piece in pieces if not piece.isspace()]
            found.append(Segmentation(words, min(1.0, float(np.exp(score - log_total)))))
        return found

    def word_probabilities(self, spans: list[tuple[int, int]]) -> list[float]:
        """P(first state) times each later arc's P(arc) / P(the state that it leaves)."""
        if not spans:
            return []
        _, by_state, by_arc = self._lattice.sums()
        states, arcs = np.reshape(by_state, (-1, 4)), np.reshape(by_arc, (-1, 8))
        starts, ends = np.array(spans).T
        edges = np.zeros(len(states) + 1, int)
        edges[starts + 1] += 1
        edges[ends] -= 1
        goes_on = edges.cumsum() > 0  # whether a step is in the same word as the one before it
        taken = arcs_of_cuts(np.r_[1, ~goes_on].astype(np.int8))
        inside = np.flatnonzero(goes_on)
        factors = np.ones(len(states))
        factors[starts] = states[starts, ARC_TO[taken[starts]]]
        leaving = states[inside - 1, ARC_FROM[taken[inside]]]
        factors[inside] = arcs[inside, PLACE_BY_TARGET[taken[inside]]] / leaving.clip(1e-300)
        probabilities: list[float] = np.multiply.reduceat(factors, starts).clip(max=1).tolist()
        return probabilities

    def explain(self) -> Explanation:
        scores, back_pointers = (np.reshape(table, (-1, 4)) for table in self._lattice.trellis())
        back_pointers[:1] = -1
        path, score = self._lattice.nbest(1)[0]
        # A bigram model's row includes its symbol's back-off weight ahead of time.
        log_back_off = np.asarray(self._tables.log_back_off, float)
        scores = scores - log_back_off[self._symbols] + log_back_off[BOUNDARY, S]
        return Explanation(STATES, self._text, scores[:-1], back_pointers[:-1], path[:-1], score)
