from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

class EmissionTable:
    """Emission scores with a row per symbol, checked and copied. Safe to share between threads."""

    log_scores: NDArray[np.float64]
    def __init__(self, log_scores: ArrayLike) -> None: ...

class Emissions:
    """The emission scores of one sequence or, given `lengths` or three dimensions, of a batch.

    Step t reads row `row_indices[t]` of `table`, or row t without them, and state j reads column
    `columns[j]`. A plain array isn't copied, and the kernels check its scores as they read them.

    The kernels number steps by position. That is a step's place in a flattened path unless
    `mask` has holes: then only the steps that it keeps are numbered.
    """

    n_states: int
    n_steps: int
    n_sequences: int
    n_rows: int
    n_positions: int
    shape: tuple[int, ...]
    """The shape of a path."""
    is_batch: bool
    has_padding: bool
    """Whether some positions belong to no sequence."""
    row_indices: NDArray[Any] | None
    columns: NDArray[Any] | None
    mask: NDArray[np.bool_] | None
    kept: NDArray[np.intp] | None
    """If `mask` has holes, each position's place in a flattened path."""
    scores: NDArray[Any]
    table: EmissionTable | None
    lengths: NDArray[np.int64]
    def __init__(
        self,
        table: EmissionTable | ArrayLike,
        row_indices: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        columns: ArrayLike | None = None,
    ) -> None: ...
    def span(self, index: int) -> slice:
        """A sequence's positions."""
    def new_path(self) -> NDArray[np.int64]:
        """Room for a state at each position, with -1 as padding."""
    def new_rows(self, n_states: int, padding: float) -> NDArray[np.float64]:
        """Room for a row at each position."""
    def with_holes(self, output: NDArray[Any], padding: float) -> NDArray[Any]:
        """One of those, with padding put back where the mask left steps out."""
    def given_steps(self, index: int) -> NDArray[np.bool_]:
        """For each step of a sequence as it was given, whether the mask keeps it."""
    def is_read(self) -> NDArray[np.bool_]:
        """In the shape of a path, True but for padding and masked steps."""
    def refuse(self) -> NoReturn:
        """Raise an error that names the first invalid score."""
