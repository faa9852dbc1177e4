"""Array types and checks that the NumPy-based drop-ins share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmfast.arrays.results import Floats as Floats

Array = NDArray[Any]

# The engine's expected counts may be off by 1e-100 a step, so one below this is taken from the log
# lattices. Training drives many probabilities that low, and their logs decide later scores.
FAINT = 1e-70
# What `np.allclose(total, 1)` allows, which is the peers' test at a fraction of its cost.
_SUM_TOLERANCE = 1e-5 + 1e-8


# On the small arrays of a model's parameters, this is several times as quick as `.any()`.
how_many = np.count_nonzero


def as_floats(values: ArrayLike) -> Floats:
    return np.ascontiguousarray(values, dtype=np.float64)


def sums_to_one(probabilities: Array, axis: int = -1) -> bool:
    """False for NaN too."""
    are_close = abs(np.add.reduce(probabilities, axis) - 1.0) <= _SUM_TOLERANCE
    return bool(how_many(are_close) == are_close.size)


def describe_first(name: str, values: Array, wrong: Array) -> str:
    """'name[2, 0] is -0.5', for the first place where `wrong` is true."""
    place = np.argwhere(wrong)[0].tolist()
    return f"{name}{place or ''} is {values[tuple(place)]}"
