"""Supervised training: count the moves and emissions of labelled sequences."""

from collections import Counter
from collections.abc import Hashable, Iterable
from itertools import chain, pairwise
from typing import Any

import numpy as np

from hmmfast.errors import InputError, InputTypeError
from hmmfast.models.labels import Labels, checked_labels, in_order
from hmmfast.models.parameters import Parameters, normalised
from hmmfast.models.tables import Floats, check_size

Pairs = Counter[tuple[Any, Any]]


def count_labelled(
    sequences: Iterable[Iterable[tuple[Hashable, Hashable]]], smoothing: float, end: bool
) -> tuple[Parameters, Labels, Labels]:
    """The parameters, the states and the symbols. `smoothing` is added to every count."""
    moves, emissions = _count_pairs(sequences)
    if not emissions:
        raise InputError("there is nothing to learn from: the sequences are empty")
    states = checked_labels("states", in_order({state: 0 for _, state in emissions}))
    seen = {symbol: 0 for symbol, _ in emissions if symbol is not None}
    symbols = checked_labels("symbols", in_order(seen))
    n_states = len(states)
    check_size(n_states, max(n_states, len(symbols)))

    # None is the state before the first step and after the last, and the missing symbol.
    moved = _table(moves, (*states, None), (*states, None))
    emitted = _table(emissions, (*symbols, None), states).T
    rows = moved[:-1] if end else moved[:-1, :-1]
    rows = normalised(rows + smoothing, 1 / rows.shape[1])
    parameters = Parameters(
        start=normalised(moved[-1, :-1] + smoothing, 0),
        transition=rows[:, :n_states],
        emission=normalised(emitted[:, :-1] + smoothing, 1 / len(symbols)),
        end=rows[:, -1] if end else None,
        unknown=_unknown_rates(emitted[:, :-1], visits=emitted.sum(axis=1)),
    )
    return parameters, states, symbols


def _count_pairs(sequences: Iterable[Iterable[Any]]) -> tuple[Pairs, Pairs]:
    """Counts of (state, next state) and of (symbol, state)."""
    moves: Pairs = Counter()
    emissions: Pairs = Counter()
    for index, sequence in enumerate(sequences):
        try:
            pairs = list(sequence)
            if {str, bytes} & set(map(type, pairs)):  # Two letters would pass for a pair.
                raise TypeError("it holds a string")
            if pairs:
                symbols, states = zip(*pairs, strict=True)
                emissions.update(zip(symbols, states, strict=True))
                moves.update(pairwise(chain([None], states, [None])))
        except (TypeError, ValueError) as error:
            raise InputTypeError(
                f"sequence {index} must be a list of hashable (symbol, state) pairs: {error}"
            ) from None
        if pairs and None in states:
            raise InputError(f"sequence {index}, step {states.index(None)}: a state can't be None")
    return moves, emissions


def _table(counts: Pairs, rows: Labels, columns: Labels) -> Floats:
    row_of, column_of = ({label: i for i, label in enumerate(axis)} for axis in (rows, columns))
    table = np.zeros((len(rows), len(columns)))
    table[[row_of[r] for r, _ in counts], [column_of[c] for _, c in counts]] = [*counts.values()]
    return table


def _unknown_rates(emitted: Floats, visits: Floats) -> Floats:
    """Good-Turing: a state emits new symbols as often as it emitted those seen only once."""
    once = emitted[:, emitted.sum(axis=0) == 1].sum(axis=1)
    rates: Floats = (once + visits / visits.sum()) / (visits + 1)
    return rates
