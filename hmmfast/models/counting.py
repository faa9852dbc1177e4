"""Supervised training: count the moves and emissions of labelled sequences."""

from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError, InputTypeError
from hmmfast.models.encoded_corpus import batches
from hmmfast.models.labels import (
    FIRST_SYMBOL_ROW,
    MISSING_ROW,
    Labels,
    in_order,
    learning_encoder,
    refuse_measurements,
)
from hmmfast.models.parameters import Parameters, normalised
from hmmfast.models.tables import check_size

# No state is missing, so that row is free to count the starts and ends of sequences.
_BOUNDARY = MISSING_ROW


def count_labelled(
    sequences: Iterable[Iterable[tuple[Hashable, Hashable]]], smoothing: float, end: bool
) -> tuple[Parameters, Labels, Labels]:
    """The parameters, the states and the symbols. `smoothing` is added to every count."""
    seen_states: list[Hashable] = []
    seen_symbols: list[Hashable] = []
    moved, emitted = _count(sequences, seen_states, seen_symbols)
    if not seen_symbols:
        raise InputError("there is nothing to learn from: the sequences hold no symbols")
    refuse_measurements(seen_symbols, emitted[:, FIRST_SYMBOL_ROW:].sum())
    states, state_order = in_order(seen_states)
    symbols, symbol_order = in_order(seen_symbols)
    state_rows = state_order + FIRST_SYMBOL_ROW

    targets = [*state_rows, _BOUNDARY] if end else state_rows
    rows = normalised(moved[state_rows][:, targets] + smoothing, 1 / len(targets))
    known = emitted[state_rows][:, symbol_order + FIRST_SYMBOL_ROW]
    parameters = Parameters(
        start=normalised(moved[_BOUNDARY, state_rows] + smoothing, 0),
        transition=rows[:, : len(states)],
        emission=normalised(known + smoothing, 1 / len(symbols)),
        end=rows[:, -1] if end else None,
        unknown=_unknown_rates(known, visits=emitted.sum(axis=1)[state_rows]),
    )
    return parameters, states, symbols


def _count(
    sequences: Iterable[Any], states: list[Hashable], symbols: list[Hashable]
) -> tuple[Floats, Floats]:
    """Tables of state by next state and of state by symbol. Labels are appended as they come."""
    state_encoder, symbol_encoder = learning_encoder(states), learning_encoder(symbols)
    moved = emitted = np.zeros((0, 0))
    for first_index, batch in batches(sequences):
        columns = [_unzipped(pairs, index) for index, pairs in enumerate(batch, first_index)]
        symbol_rows, lengths, _ = symbol_encoder.encode([c[0] for c in columns], first_index)
        state_rows, _, _ = state_encoder.encode([c[1] for c in columns], first_index)
        if MISSING_ROW in state_rows:
            position, ends = int(np.argmax(state_rows == MISSING_ROW)), lengths.cumsum()
            index = int(ends.searchsorted(position, "right"))
            step = position - ends[index] + lengths[index]
            raise InputError(
                f"sequence {first_index + index}, step {step}: a state can't be None or NaN"
            )
        check_size(len(states), max(len(states), len(symbols)))
        height, width = FIRST_SYMBOL_ROW + len(states), FIRST_SYMBOL_ROW + len(symbols)
        walk = np.insert(state_rows, np.r_[0, lengths.cumsum()], _BOUNDARY)
        moved = _with_counts(moved, (height, height), walk[:-1], walk[1:])
        emitted = _with_counts(emitted, (height, width), state_rows, symbol_rows)
    return moved, emitted


def _unzipped(sequence: Any, index: int) -> tuple[list[Any], list[Any]]:
    try:
        pairs = list(sequence)
        # Two letters would pass for a pair.
        if {*map(len, pairs)} <= {2} and not {*map(type, pairs)} & {str, bytes, dict}:
            return list(map(itemgetter(0), pairs)), list(map(itemgetter(1), pairs))
    except TypeError:
        pass
    raise InputTypeError(f"sequence {index} must be a list of (symbol, state) pairs")


def _with_counts(
    table: Floats, shape: tuple[int, int], rows: NDArray[Any], columns: NDArray[Any]
) -> Floats:
    """The table, grown to `shape`, with one more at each (row, column)."""
    cells = np.ravel_multi_index((rows, columns), shape)
    grown = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(np.float64)
    grown[: table.shape[0], : table.shape[1]] += table
    return grown


def _unknown_rates(emitted: Floats, visits: Floats) -> Floats:
    """Good-Turing: a state emits new symbols as often as it emitted those seen only once."""
    once = emitted[:, emitted.sum(axis=0) == 1].sum(axis=1)
    rates: Floats = (once + visits / visits.sum()) / (visits + 1)
    return rates
