from typing import Any

from numpy.typing import NDArray

_Array = NDArray[Any]

def descend(
    weights: _Array,
    gradient_sums: _Array,
    features: _Array,
    shares: _Array,
    errors: _Array,
    rate: float,
) -> None: ...
