import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays._chain import Chain
from hmmfast.arrays._emissions import Emissions

class ChainLattice:
    def __init__(self, chain: Chain, emissions: Emissions) -> None: ...
    def best_paths(
        self,
        index: int,
        scores: NDArray[np.float64],
        back_pointers: NDArray[np.int16],
        n_paths: int,
    ) -> list[tuple[NDArray[np.int64], float]]:
        """Paths and their scores, best first, from the trellis of sequence `index`."""
    def draw_paths(
        self,
        log_alpha: NDArray[np.float64],
        log_likelihoods: NDArray[np.float64],
        paths: NDArray[np.int64],
        first: int,
        stop: int,
    ) -> None:
        """Turn the random bits in `paths` into states, for the possible ones of these sequences."""
