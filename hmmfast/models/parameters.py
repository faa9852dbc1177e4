"""The numbers that make an HMM, and their prepared form for the engine."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from hmmfast.arrays import engine
from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError
from hmmfast.models.labels import FIRST_SYMBOL_ROW, UNKNOWN_ROW, Labels
from hmmfast.models.tables import GivenTable, probabilities, read_only, summing_to_one


@dataclass(frozen=True)
class Parameters:
    """Plain probabilities, a row per state. The `HMM` class says what each means."""

    start: Floats
    transition: Floats
    emission: Floats
    end: Floats | None = None
    unknown: Floats | None = None

    def tables(self) -> dict[str, Floats]:
        """The tables that this model has, by name."""
        named = {field.name: getattr(self, field.name) for field in fields(self)}
        return {name: table for name, table in named.items() if table is not None}

    def read_only(self) -> "Parameters":
        return Parameters(**{name: read_only(table) for name, table in self.tables().items()})

    @cached_property
    def chain(self) -> engine.Chain:
        log_end = None if self.end is None else log(self.end)
        return engine.Chain(log(self.start), log(self.transition), log_end)

    @cached_property
    def table(self) -> engine.EmissionTable:
        return engine.EmissionTable(self.log_rows)

    @cached_property
    def log_rows(self) -> Floats:
        """Log emissions with a row per symbol, after those for missing and unknown symbols."""
        n_states, n_symbols = self.emission.shape
        rows = np.ones((FIRST_SYMBOL_ROW + n_symbols, n_states))
        rows[FIRST_SYMBOL_ROW:] = self.emission.T
        if self.unknown is not None:
            rows[UNKNOWN_ROW] = self.unknown
        return log(rows)


def checked_parameters(
    states: Labels,
    symbols: Labels,
    start: GivenTable,
    transition: GivenTable,
    emission: GivenTable,
    end: GivenTable | None,
    unknown: GivenTable | None,
) -> Parameters:
    starts = summing_to_one("start", probabilities("start", start, states), states)
    moves = probabilities("transition", transition, states, states)
    ends = None if end is None else probabilities("end", end, states)
    if ends is not None and not ends.any():
        raise InputError("end is 0 in every state, so no sequence could end")
    if ends is not None and end_is_a_move(moves, ends):
        rows = summing_to_one("transition and end", np.column_stack([moves, ends]), states)
        moves, ends = rows[:, :-1], rows[:, -1]
    else:
        moves = summing_to_one("transition", moves, states)
    emits = summing_to_one("emission", probabilities("emission", emission, states, symbols), states)
    unknowns = None if unknown is None else probabilities("unknown", unknown, states)
    return Parameters(starts, moves, emits, ends, unknowns)


def end_is_a_move(transition: Floats, end: Floats) -> bool:
    """Whether `end` takes its share of each row of `transition`, or is a weight beside it."""
    sums = transition.sum(axis=1)
    return bool(abs(sums + end - 1).max() < abs(sums - 1).max())


def normalised(counts: Floats, fallback: Floats | float) -> Floats:
    """Each row over its sum, and `fallback` for the rows with no counts."""
    sums = counts.sum(axis=-1, keepdims=True)
    if np.count_nonzero(sums) == sums.size:
        shares: Floats = counts / sums
        return shares
    return np.where(sums > 0, counts / np.where(sums > 0, sums, 1), fallback)


def log(array: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(array)
