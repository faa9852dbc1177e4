from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

class EmissionTable:
    """Emission scores with a row per symbol, checked and copied. Safe to share between threads."""

    log_scores: NDArray[np.float64]
    def __init__(self, log_scores: ArrayLike) -> None: ...

class Emissions:
    """The emission scores of one sequence or, given `lengths` or three dimensions, of a batch.

    Step t reads row `rows[t]` of `table`, or row t without `rows`. A plain array isn't copied,
    and the kernels check its scores as they read them.
    """

    n_states: int
    n_steps: int
    n_sequences: int
    n_rows: int
    shape: tuple[int, ...]
    """The shape of a path."""
    is_batch: bool
    has_padding: bool
    row_indices: NDArray[Any] | None
    lengths: NDArray[np.int64]
    def __init__(
        self,
        table: EmissionTable | ArrayLike,
        rows: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
    ) -> None: ...
    def span(self, index: int) -> slice:
        """Where a sequence lies in a flattened path."""
    def refuse(self) -> NoReturn:
        """Raise an error that names the first invalid score."""
