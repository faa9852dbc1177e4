from types import ModuleType

from numpy.typing import ArrayLike

def use_kernels(build: ModuleType | None = None) -> None: ...

class Chain:
    """Start, transition and end scores, checked and copied. Safe to share between threads.

    Viterbi gives a tie between predecessors to the lowest state, or to the highest with
    `highest_predecessor`. A tie between last states always goes to the lowest.
    """

    def __init__(
        self,
        log_start: ArrayLike,
        log_trans: ArrayLike,
        log_end: ArrayLike | None = None,
        *,
        highest_predecessor: bool = False,
    ) -> None: ...
    @property
    def n_states(self) -> int: ...
    @property
    def step_work(self) -> int:
        """Roughly what one step costs, counted in arcs."""
