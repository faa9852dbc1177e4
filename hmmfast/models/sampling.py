"""Draw a path and its symbols from a model."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays import engine
from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError
from hmmfast.models.labels import MISSING_ROW
from hmmfast.models.parameters import Parameters, log


class Sample(NamedTuple):
    """The symbols drawn, and the states that emitted them."""

    symbols: list[Any]
    states: list[Any]


def draw(model: Parameters, length: int, seed: int | None) -> tuple[NDArray[Any], NDArray[Any]]:
    """The indices of the symbols and of the states."""
    move_draws, symbol_draws = np.random.default_rng(seed).random((length, 2)).T
    # The last row is the start, so that the state before the first step is -1.
    rows = np.vstack([model.transition, model.start])
    walk = _walk(rows, move_draws) if model.end is None else _walk_to_end(model, rows, move_draws)
    path = np.fromiter(walk, np.int64, length)
    symbols = np.empty(length, np.int64)
    for state in np.flatnonzero(np.bincount(path)):
        steps = path == state
        symbols[steps] = _cumulative(model.emission[state]).searchsorted(
            symbol_draws[steps], "right"
        )
    return symbols, path


def _walk(rows: Floats, draws: Floats) -> Iterator[int]:
    cumulative = [row.data for row in _cumulative(rows)]
    state = -1
    for uniform in draws.data:
        yield (state := bisect_right(cumulative[state], uniform))


def _walk_to_end(model: Parameters, rows: Floats, draws: Floats) -> Iterator[int]:
    """Weigh each move by the chance of ending after exactly the steps that are left."""
    nothing_seen = engine.Emissions(model.table, np.full(len(draws), MISSING_ROW, np.uint8))
    log_rows, state = log(rows), -1
    for log_beta, uniform in zip(engine.backward(model.chain, nothing_seen), draws, strict=True):
        weights = log_rows[state] + log_beta
        if (best := weights.max()) == -np.inf:
            raise InputError(f"this model can't end after exactly {len(draws)} steps")
        yield (state := int(_cumulative(np.exp(weights - best)).searchsorted(uniform, "right")))


def _cumulative(weights: Floats) -> Floats:
    """Running sums that end at exactly 1, so that a draw below 1 never picks a zero."""
    sums = weights.cumsum(axis=-1)
    sums /= sums[..., -1:]
    return sums
