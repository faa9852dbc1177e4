"""The labels of states and symbols: checking them, finding them and storing them."""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Set
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hmmfast.errors import InputError, InputTypeError
from hmmfast.models._sequences import MEASUREMENTS_ADVICE, Encoder

Labels = tuple[Hashable, ...]

# The rows of an emission table as the engine reads it. The symbols follow these two.
MISSING_ROW, UNKNOWN_ROW, FIRST_SYMBOL_ROW = range(3)
_SMALL_INTEGERS = range(1 << 21)  # looked up in an array; covers every code point
_INT64 = range(-(1 << 63), 1 << 63)
# Fractional symbols are fine up to the first number, and up to the second if they recur this often.
_FEW_FRACTIONS, _MOST_FRACTIONS, _LEAST_REPEATS = 12, 1000, 5
_LITERAL_ERRORS = (ValueError, TypeError, SyntaxError, MemoryError, RecursionError)


def plain(label: object) -> Hashable:
    """The label with Python's own types in place of NumPy's, once it is known to be usable."""
    if type(label) is str or type(label) is int:
        return label
    if type(label) is tuple:
        return tuple(part if part is None else plain(part) for part in label)
    try:
        hash(label)
    except TypeError:
        raise InputTypeError(f"a label must be hashable, not a {type(label).__name__}") from None
    if label is not None and is_missing(label):
        raise InputError(f"{label!r} can't be a label, since it stands for a missing observation")
    return label.item() if isinstance(label, np.number | np.bool_ | np.character) else label


def is_missing(symbol: object) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    try:
        return symbol is None or bool(symbol != symbol)
    except TypeError:  # NA refuses to be a bool.
        return True


def refuse_measurements(symbols: Collection[Hashable], n_observations: float) -> None:
    """Raise if the distinct symbols are mostly fractions, and seldom recur or are very many."""
    fractions = list(filter(_has_fraction, symbols))
    count = len(fractions)
    if count > max(_FEW_FRACTIONS, len(symbols) / 2) and (
        count > min(_MOST_FRACTIONS, n_observations / _LEAST_REPEATS)
    ):
        raise InputError(
            f"{count:,} different fractions, such as {fractions[0]}, look like measurements and not"
            f" symbols. {MEASUREMENTS_ADVICE}; if they are labels, give each a name or an integer"
        )


def _has_fraction(symbol: Hashable) -> bool:
    if isinstance(symbol, tuple):
        return any(map(_has_fraction, symbol))
    return isinstance(symbol, float | Decimal) and float(symbol) % 1 > 0


def checked_labels(name: str, labels: Iterable[Hashable]) -> Labels:
    if isinstance(labels, Set) and not hasattr(labels, "mapping"):  # A dict's keys have an order.
        raise InputTypeError(f"{name} must be in the tables' order, which a set doesn't have")
    if not np.iterable(labels):
        raise InputTypeError(f"{name} must be a list of labels, not {type(labels).__name__}")
    checked = tuple(map(plain, labels))
    if not checked:
        raise InputError(f"there are no {name}")
    if None in checked:
        raise InputError(f"{name} can't include None, which stands for a missing observation")
    if len(set(checked)) < len(checked):
        raise InputError(f"{name} has {Counter(checked).most_common(1)[0][0]!r} more than once")
    return checked


def in_order(labels: list[Any]) -> tuple[Labels, NDArray[np.int64]]:
    """The labels, sorted if they can be, and where each was before."""
    order = list(range(len(labels)))
    with suppress(TypeError):
        order = sorted(order, key=labels.__getitem__)
    return tuple(labels[index] for index in order), np.array(order)


def symbol_encoder(symbols: Labels, has_unknown: bool) -> Encoder:
    """An encoder to the rows of a model with these symbols."""
    rows: dict[Hashable, int] = {
        symbol: row for row, symbol in enumerate(symbols, FIRST_SYMBOL_ROW)
    }
    rows[None] = MISSING_ROW

    @cache
    def by_spelling() -> dict[str, Hashable]:
        return {str(symbol): symbol for symbol in symbols}

    def unseen(symbol: Hashable) -> int:
        if is_missing(symbol):
            return MISSING_ROW
        symbol = plain(symbol)
        # Taking every 7 for an unknown symbol beside a known "7" would give a quiet wrong answer.
        if (twin := by_spelling().get(str(symbol))) is not None:
            raise InputError(f"the model's symbol is {twin!r}, not {symbol!r}; convert the type")
        if has_unknown:
            return UNKNOWN_ROW
        raise InputError(f"{symbol!r} is not one of the model's symbols ({_some(symbols)})")

    return Encoder(rows, unseen, _small_rows(rows))


def learning_encoder(symbols: list[Hashable]) -> Encoder:
    """An encoder that appends each new symbol to `symbols` and gives it the next row."""
    rows: dict[Hashable, int] = {None: MISSING_ROW}

    def unseen(symbol: Hashable) -> int:
        if is_missing(symbol):
            return MISSING_ROW
        symbols.append(plain(symbol))
        if len(symbols) == 2 * _MOST_FRACTIONS:  # Don't read millions of measurements first.
            refuse_measurements(symbols, np.inf)
        return rows.setdefault(symbol, FIRST_SYMBOL_ROW + len(symbols) - 1)

    return Encoder(rows, unseen, _small_rows(rows))


def state_indices(states: Labels, path: Iterable[Hashable]) -> NDArray[np.int32]:
    def unseen(state: Hashable) -> int:
        raise InputError(f"{state!r} is not one of the model's states ({_some(states)})")

    indices: dict[Hashable, int] = {state: index for index, state in enumerate(states)}
    return Encoder(indices, unseen, _small_rows(indices)).encode([path])[0]


def array_labeller(states: Labels) -> Callable[[NDArray[np.int64]], NDArray[Any]]:
    """A function from an array of state indices to one of labels: int64 if they are integers."""
    are_integers = all(type(state) is int and state in _INT64 for state in states)
    if are_integers and states == tuple(range(len(states))):
        return lambda path: path
    return np.fromiter(states, np.int64 if are_integers else object, len(states)).take


def to_json(label: Hashable) -> Any:
    """A string or an integer as itself, and any other label as a list of its Python literal."""
    if type(label) is int and label in _INT64:
        return label
    if type(label) is str and label.isprintable():  # JSON can't hold a lone surrogate.
        return label
    with suppress(*_LITERAL_ERRORS):
        if type(copy := ast.literal_eval(repr(label))) is type(label) and copy == label:
            return [repr(label)]
    raise InputTypeError(
        f"the label {label!r} can't be saved: a model file holds strings, bytes, numbers and"
        " tuples of them; use such labels, or pickle the model"
    )


def from_json(stored: Any) -> Any:
    if not isinstance(stored, list):
        return stored
    try:
        (literal,) = stored
        return ast.literal_eval(literal)
    except _LITERAL_ERRORS:
        raise InputError("a label is no Python literal") from None


def _small_rows(rows: dict[Hashable, int]) -> NDArray[np.int32]:
    small = {key: row for key, row in rows.items() if type(key) is int and key in _SMALL_INTEGERS}
    small_rows = np.full(max(small, default=-1) + 1, -1, np.int32)
    small_rows[list(small)] = list(small.values())
    return small_rows


def _some(labels: Labels) -> str:
    return ", ".join(map(repr, labels[:8])) + (", ..." if len(labels) > 8 else "")
