import numpy as np
from numpy.typing import NDArray

class Survivors:
    def __init__(self, n_states: int) -> None: ...
    def extend(
        self, back_pointers: NDArray[np.int16], possible: NDArray[np.bool_]
    ) -> NDArray[np.int64]:
        """Add one or more steps, with the states possible at the last; return the certain ones."""
    def finish(self, last_state: int) -> NDArray[np.int64]:
        """The rest of the path that ends in `last_state`."""
