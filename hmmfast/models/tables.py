"""Probability tables as people write them, checked and turned into read-only arrays."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError, InputTypeError
from hmmfast.models.labels import Labels, checked_labels

GivenTable = ArrayLike | Mapping[Any, Any]  # lists, an array, a pandas table or dicts

MAX_CELLS = 1 << 28
# Three times 0.333 passes, and is then scaled to 1.
_SUM_TOLERANCE = 1.001e-3


def state_labels(
    given: Iterable[Hashable] | None, start: GivenTable, transition: GivenTable
) -> Labels:
    """The labels given, or else the keys of a dict, or else 0, 1, ..."""
    if given is None:
        keys = _keys(map(_pandas_as_dicts, (start, transition)))
        given = keys or range(_numbers("start", _values(start)).size)
    return checked_labels("states", given)


def symbol_labels(given: Iterable[Hashable] | None, emission: GivenTable) -> Labels:
    """The labels given, or else the keys of the rows that are dicts, or else 0, 1, ..."""
    if given is None:
        rows = _values(_pandas_as_dicts(emission))
        given = _keys(rows if isinstance(rows, list | tuple) else ())
        if not given:
            table = _numbers("emission", rows)
            if table.ndim != 2 or not table.size:
                raise InputError("emission must have a row per state and a column per symbol")
            given = range(table.shape[1])
    return checked_labels("symbols", given)


def probabilities(name: str, table: GivenTable, *axes: Labels) -> Floats:
    """A copy of the table with one entry per label of each axis, all from 0 to 1."""
    shape = tuple(map(len, axes))
    check_size(*shape)
    array = _numbers(name, _listed(name, _pandas_as_dicts(table), axes))
    if array.shape != shape:
        is_turned = array.ndim == len(shape) == 2 and array.shape[1] == shape[0] != array.shape[0]
        hint = "; transpose it to a row per state" if is_turned and name == "emission" else ""
        raise InputError(f"{name} has the shape {array.shape}, but the labels need {shape}{hint}")
    for faulty in (~(array >= 0), array > 1 + _SUM_TOLERANCE):
        if faulty.any():
            position = np.unravel_index(faulty.argmax(), shape)
            place = "".join(f"[{axis[i]!r}]" for axis, i in zip(axes, position, strict=True))
            raise InputError(
                f"{name}{place} is {array[position]}; give probabilities from 0 to 1, not logs,"
                " counts or percentages"
            )
    return array


def summing_to_one(name: str, array: Floats, states: Labels) -> Floats:
    """The vector, or the table with a row per state, once each row is known to sum to 1."""
    sums = array.sum(axis=-1, keepdims=True)
    errors = abs(sums - 1)
    if errors.max() <= _SUM_TOLERANCE:
        return array / sums if errors.max() > 1e-12 else array
    if array.ndim == 1:
        raise InputError(f"{name} sums to {sums[0]:.6g}, not 1")
    if abs(array.sum(axis=0) - 1).max() <= _SUM_TOLERANCE:
        raise InputError(f"the columns of {name} sum to 1, but its rows must; transpose it")
    row = int(errors.argmax())
    raise InputError(
        f"the row of {name} for state {states[row]!r} sums to {sums[row, 0]:.6g}, not 1"
    )


def read_only(array: Floats) -> Floats:
    """A copy that not even `setflags` can make writable."""
    return np.frombuffer(array.tobytes()).reshape(array.shape)


def check_size(n_rows: int, n_columns: int = 1) -> None:
    if n_rows * n_columns > MAX_CELLS:
        raise InputError(
            f"a table of {n_rows:,} by {n_columns:,} is over the limit of {MAX_CELLS:,} entries;"
            " use fewer states or symbols"
        )


def non_negative(name: str, value: Any) -> float:
    if not isinstance(value, int | float | np.integer | np.floating):
        raise InputTypeError(f"{name} must be a number, not {value!r}")
    if not 0 <= value < 1e100:
        raise InputError(f"{name} must be finite and not negative, not {value}")
    return float(value)


def _pandas_as_dicts(table: Any) -> Any:
    """A pandas table as dicts wherever it has labels, whose order may not be the model's."""
    if not hasattr(table, "iloc"):
        return table

    def keyed(axis: Any, values: list[Any]) -> Any:
        is_plain = type(axis).__name__ == "RangeIndex" and axis.start == 0 and axis.step == 1
        return values if is_plain else dict(zip(axis, values, strict=True))

    rows = table.to_numpy().tolist()
    return keyed(table.index, [keyed(table.columns, r) for r in rows] if table.ndim == 2 else rows)


def _keys(tables: Iterable[Any]) -> list[Hashable]:
    return list({key: 0 for table in tables if isinstance(table, Mapping) for key in table})


def _values(table: GivenTable) -> Any:
    return list(table.values()) if isinstance(table, Mapping) else table


def _listed(name: str, table: Any, axes: tuple[Labels, ...]) -> Any:
    """Dicts become lists in the labels' order, with 0 for what they leave out."""
    if isinstance(table, list | tuple) and len(axes) > 1:
        return [_listed(name, row, axes[1:]) for row in table]
    if not isinstance(table, Mapping) or not axes:
        return table
    if strays := table.keys() - set(axes[0]):
        raise InputError(f"{name} has the key {min(strays, key=repr)!r}, which is not a label")
    absent: Any = {} if len(axes) > 1 else 0
    return [_listed(name, table.get(label, absent), axes[1:]) for label in axes[0]]


def _numbers(name: str, table: Any) -> Floats:
    try:
        if np.iscomplexobj(table):
            raise TypeError("they are complex")
        return np.array(table, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{name} must hold numbers in rows of one length: {error}") from None
