"""A Markov chain: states that are seen, with nothing hidden."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from hmmfast._support.checks import check_integer
from hmmfast.arrays.results import Floats
from hmmfast.models import tables
from hmmfast.models.labels import Labels
from hmmfast.models.parameters import normalised
from hmmfast.models.tables import GivenTable

# By 2**1200 steps, even the rarest move that a float64 can express has been taken.
_MOST_SQUARINGS = 1200
_PRODUCTS_AT_ONCE = 1 << 31


class MarkovChain:
    """`transition[i][j]` is the probability of moving from state i to state j.

    >>> chain = MarkovChain([1, 0], [[0.5, 0.5], [0.25, 0.75]], states=["dry", "wet"])
    >>> chain.after(2)
    array([0.375, 0.625])
    """

    def __init__(
        self, start: GivenTable, transition: GivenTable, states: Iterable[Hashable] | None = None
    ) -> None:
        self._states = labels = tables.state_labels(states, start, transition)
        starts = tables.probabilities("start", start, labels)
        moves = tables.probabilities("transition", transition, labels, labels)
        self._start = tables.read_only(tables.summing_to_one("start", starts, labels))
        self._transition = tables.read_only(tables.summing_to_one("transition", moves, labels))

    @property
    def start(self) -> Floats:
        return self._start

    @property
    def transition(self) -> Floats:
        return self._transition

    @property
    def states(self) -> Labels:
        return self._states

    def after(self, steps: int) -> Floats:
        """The probability of each state after that many moves."""
        return advance(self._start, self._transition, check_integer(steps, "steps", least=0))

    def stationary(self) -> Floats:
        """The long-run share of time in each state, which a further move leaves unchanged.

        Where a chain has several such distributions, this is the one that `start` leads to.
        """
        # Square the matrix until it settles. Mixing in the identity keeps the answer and stops a
        # periodic chain from cycling. Unlike a linear solve, this is precise for rare states too.
        power = (self._transition + np.eye(len(self._states))) / 2
        for _ in range(_MOST_SQUARINGS):
            previous, power = power, normalised(_squared(power), 0)
            if (abs(power - previous) <= 1e-13 * previous).all():
                break
        return self._start @ power

    def __repr__(self) -> str:
        return f"<MarkovChain of {len(self._states)} states>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._start.tolist(), self._transition.tolist(), self._states)


def advance(distribution: Floats, transition: Floats, steps: int) -> Floats:
    """The distribution after `steps` moves, given that the chain hasn't ended; zeros if it has."""
    while steps > len(distribution):  # Beyond this, squaring is cheaper than stepping.
        if steps % 2:
            distribution = normalised(distribution @ transition, 0)
        transition, steps = _squared(transition), steps // 2
        transition /= transition.sum(axis=1).max() or 1  # Keeps rounding from growing.
    for _ in range(steps):
        distribution = normalised(distribution @ transition, 0)
    return distribution.copy()


def _squared(matrix: Floats) -> Floats:
    """A few rows at a time, since Ctrl-C can't interrupt one large product."""
    n_rows = max(1, _PRODUCTS_AT_ONCE // matrix.size)
    if n_rows >= len(matrix):
        return matrix @ matrix
    return np.vstack([matrix[row : row + n_rows] @ matrix for row in range(0, len(matrix), n_rows)])
