"""Reading a scipy.sparse matrix of transition scores, without importing SciPy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hmmfast.arrays._checks import as_scores
from hmmfast.errors import InputError

MAX_ARCS = 1_000_000_000  # lists of arcs are indexed by int32


class SparseArcs(NamedTuple):
    """The form in which a sparse `Transitions` is pickled."""

    shape: tuple[int, int]
    sources: NDArray[Any]
    destinations: NDArray[Any]
    scores: NDArray[Any]


def is_sparse(matrix: object) -> bool:
    return isinstance(matrix, SparseArcs) or hasattr(matrix, "tocoo")


def sparse_arcs(matrix: Any) -> SparseArcs:
    """The stored entries, zeros included, in order of source and then of destination."""
    shape, sources, destinations, scores = (
        matrix if isinstance(matrix, SparseArcs) else _stored_entries(matrix)
    )
    if len(scores) > MAX_ARCS:
        raise InputError(f"log_trans has {len(scores):,} arcs, and the limit is {MAX_ARCS:,}")
    try:
        cells = np.ravel_multi_index((sources, destinations), shape)
    except ValueError:
        raise InputError(f"log_trans has an entry outside its shape, {shape}") from None
    order = np.argsort(cells, kind="stable")
    if (repeats := order[1:][np.diff(cells[order]) == 0]).size:
        raise InputError(
            f"log_trans[{sources[repeats[0]]}, {destinations[repeats[0]]}] is stored twice."
            " Call log_trans.sum_duplicates() if its scores are meant to add up"
        )
    scores = as_scores(scores, "log_trans")
    order = order[scores[order] != -np.inf]
    return SparseArcs(shape, sources[order], destinations[order], scores[order])


def _stored_entries(matrix: Any) -> SparseArcs:
    if matrix.format != "dia":
        entries = matrix.tocoo()
        return SparseArcs(matrix.shape, entries.row, entries.col, entries.data)
    # This format drops zeros when it is converted, so its entries are numbered for the trip.
    numbers = np.arange(1, matrix.data.size + 1).reshape(matrix.data.shape)
    entries = type(matrix)((numbers, matrix.offsets), shape=matrix.shape).tocoo()
    return SparseArcs(matrix.shape, entries.row, entries.col, matrix.data.flat[entries.data - 1])
