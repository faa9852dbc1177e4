import numpy as np
from numpy.typing import NDArray

STRETCH_STEPS: int

def descend(
    stretches: NDArray[np.int64],
    features: NDArray[np.int32],
    word_features: NDArray[np.int32],
    word_starts: NDArray[np.int64],
    right_arcs: NDArray[np.uint8],
    gaps: NDArray[np.uint8],
    base_scores: NDArray[np.int16] | None,
    weights: NDArray[np.float32],
    history: NDArray[np.float32],
    rate: float,
    margin: float,
) -> None: ...
