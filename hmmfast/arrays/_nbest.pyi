import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays._emissions import Emissions
from hmmfast.arrays._chain import Chain

def best_paths(
    chain: Chain,
    emissions: Emissions,
    index: int,
    scores: NDArray[np.float64],
    back_pointers: NDArray[np.int16],
    n: int,
) -> list[tuple[NDArray[np.int64], float]]:
    """Up to `n` paths and their scores, best first, from the trellis of sequence `index`."""
