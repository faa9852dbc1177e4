import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays._chain import Chain
from hmmfast.arrays._emissions import Emissions

NOTHING: int
LOG_ALPHA: int
LOG_BETA: int
FILTERED: int

class Call:
    """Each kernel takes the sequences from `first` up to `stop`; threads may take other shares."""

    chain: Chain
    emissions: Emissions
    scores: NDArray[np.float64]
    result: float | NDArray[np.float64]
    """`scores`, or its only value if the emissions aren't a batch."""
    any_impossible: bool
    step_counts: NDArray[np.float64] | None
    """With a matrix per step, padded rows of zeros for the counts of them all."""
    def __init__(self, chain: Chain, emissions: Emissions) -> None: ...
    def mark_done(self, index: int, score: float) -> None:
        """Give a sequence its score, and make the kernels pass over it."""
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
        self,
        output: int,
        output_rows: NDArray[np.float64] | None,
        last_row: NDArray[np.float64] | None,
        first: int,
        stop: int,
    ) -> None: ...
    def posteriors(
        self,
        output_rows: NDArray[np.float64] | None,
        counts: NDArray[np.float64] | None,
        first: int,
        stop: int,
    ) -> None:
        """`counts` is padded rows of zeros: start, end, each source of each matrix, table rows."""
    def sum_pieces(
        self,
        output_rows: NDArray[np.float64] | None,
        counts: NDArray[np.float64] | None,
        index: int,
        length: int,
        margin: int,
        first: int,
        stop: int,
    ) -> float:
        """Some pieces' part of a sequence's log-likelihood, or NaN if they must be given up."""
