import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays._emissions import Emissions
from hmmfast.arrays._chain import Chain

NOTHING: int
LOG_ALPHA: int
LOG_BETA: int
FILTERED: int
LAST_FILTERED: int

class Call:
    """Each kernel takes the sequences from `first` up to `stop`; threads may take other shares."""

    chain: Chain
    emissions: Emissions
    scores: NDArray[np.float64]
    result: float | NDArray[np.float64]
    """`scores`, or its only value if the emissions aren't a batch."""
    any_impossible: bool
    stride: int
    """The length of a padded row."""
    def __init__(self, chain: Chain, emissions: Emissions) -> None: ...
    def viterbi(self, path: NDArray[np.int64], beam_width: int, first: int, stop: int) -> None: ...
    def trellis(
        self,
        index: int,
        *,
        scores: NDArray[np.float64] | None = None,
        back_pointers: NDArray[np.int16] | None = None,
        last_scores: NDArray[np.float64] | None = None,
        resume: bool = False,
        beam_width: int = 0,
    ) -> int | None:
        """Fill the given arrays. Returns the first step at which no state is possible, if any."""
    def forward(
        self, output: int, output_rows: NDArray[np.float64] | None, first: int, stop: int
    ) -> None: ...
    def posteriors(
        self,
        output_rows: NDArray[np.float64] | None,
        counts: NDArray[np.float64] | None,
        first: int,
        stop: int,
    ) -> None:
        """`counts` is padded rows of zeros: start, end, each destination, each table row."""
