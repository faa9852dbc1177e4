import numpy as np
from numpy.typing import NDArray

from hmmfast.text.tagger._tables import TagTables

class CrfTrainer:
    def __init__(
        self,
        chars: NDArray[np.uint32],
        spans: NDArray[np.int32],
        tags: NDArray[np.int32],
        weights: NDArray[np.float32],
        transitions: NDArray[np.float32],
        rate: float,
        margin: float,
    ) -> None: ...
    def learn(self, models: list[TagTables], sentences: NDArray[np.int64]) -> None: ...
