from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

_Record = TypeVar("_Record")

MEASUREMENTS_ADVICE: str

class Encoder:
    def __init__(
        self,
        rows: dict[Hashable, int],
        unseen: Callable[[Hashable], int],
        small_rows: NDArray[np.int32],
    ) -> None: ...
    def encode(
        self, sequences: list[Any], first_index: int | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.int64], bool]: ...

def as_sequence(sequence: Any) -> list[Any] | NDArray[Any]: ...
def labels_at(labels: tuple[Hashable, ...], indices: NDArray[Any]) -> list[Any]: ...
def split_paths(
    record: type[_Record],
    paths: NDArray[Any],
    lengths: NDArray[np.int64],
    scores: NDArray[np.float64],
    labels: tuple[Hashable, ...] | None,
) -> list[_Record]: ...
