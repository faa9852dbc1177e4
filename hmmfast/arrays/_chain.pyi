from typing import Any

from numpy.typing import ArrayLike, NDArray

from hmmfast.arrays._emissions import Emissions

def prepare(
    log_start: ArrayLike,
    log_trans: Any,
    log_emit: ArrayLike,
    lengths: ArrayLike | None,
    log_end: ArrayLike | None,
    mask: ArrayLike | None,
    trans_index: ArrayLike | None,
    emit_columns: ArrayLike | None,
) -> tuple[Chain, Emissions]:
    """The arguments of an array function, checked."""

class Chain:
    """Start, transition and end scores, checked and copied. Safe to share between threads.

    Given `emissions`, `log_trans` may be a stack of matrices, which isn't copied: one for each of
    their steps, or those that `trans_index` chooses among. The chain then serves no others.

    Viterbi gives a tie between predecessors to the lowest state, or to the highest with
    `highest_predecessor`. A tie between last states always goes to the lowest.
    """

    n_states: int
    stride: int
    """The length of a padded row."""
    step_work: int
    """Roughly what one step costs, counted in arcs."""
    stack: NDArray[Any] | None
    """(n_matrices, n_states, n_states), if the transitions change."""
    stack_shape: tuple[int, ...]
    """The stack's shape as it was given."""
    is_per_step: bool
    def __init__(
        self,
        log_start: ArrayLike,
        log_trans: Any,
        log_end: ArrayLike | None = None,
        emissions: Emissions | None = None,
        trans_index: ArrayLike | None = None,
        *,
        highest_predecessor: bool = False,
    ) -> None: ...
    def check_matrices(self) -> None:
        """Raise an error that names the first invalid score of a matrix per step, if any."""
