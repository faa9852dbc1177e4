"""Viterbi, forward and backward in plain NumPy: what every kernel must equal.

These take one sequence that isn't empty, check nothing, and are slow. With T steps and N states:

log_start  (N,)
log_trans  (N, N), from row to column; or (T, N, N), where entry t scores the move into step t
log_emit   (T, N)
log_end    (N,), or None

A path's score is the sum of its start, transition, emission and end scores.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hmmfast.arrays.results import Decoding, Forward


def viterbi(
    log_start: ArrayLike,
    log_trans: ArrayLike,
    log_emit: ArrayLike,
    *,
    log_end: ArrayLike | None = None,
) -> Decoding:
    """The best path and its score. A tie goes to the lowest state.

    best[t, j] = max over i of (best[t - 1, i] + trans[i, j]) + emit[t, j]
    """
    start, trans, emit, end = _as_arrays(log_start, log_trans, log_emit, log_end)
    best = start + emit[0]
    back_pointers = np.zeros(emit.shape, np.int64)
    for t in range(1, len(emit)):
        arcs = best[:, None] + trans[t]
        back_pointers[t] = arcs.argmax(axis=0)
        best = arcs.max(axis=0) + emit[t]

    path = np.full(len(emit), (best + end).argmax(), np.int64)
    for t in range(len(emit) - 1, 0, -1):
        path[t - 1] = back_pointers[t, path[t]]
    return Decoding(path, (best + end).max())


def forward(
    log_start: ArrayLike,
    log_trans: ArrayLike,
    log_emit: ArrayLike,
    *,
    log_end: ArrayLike | None = None,
) -> Forward:
    """The log of the sum over the paths that reach each step and state, and over all paths.

    alpha[t, j] = logsumexp over i of (alpha[t - 1, i] + trans[i, j]) + emit[t, j]
    """
    start, trans, emit, end = _as_arrays(log_start, log_trans, log_emit, log_end)
    alpha = np.empty_like(emit)
    alpha[0] = start + emit[0]
    for t in range(1, len(emit)):
        alpha[t] = np.logaddexp.reduce(alpha[t - 1, :, None] + trans[t], axis=0) + emit[t]
    return Forward(alpha, np.logaddexp.reduce(alpha[-1] + end))


def backward(
    log_start: ArrayLike,
    log_trans: ArrayLike,
    log_emit: ArrayLike,
    *,
    log_end: ArrayLike | None = None,
) -> NDArray[Any]:
    """The log of the sum over the ways to finish from each step and state.

    beta[t - 1, i] = logsumexp over j of (trans[i, j] + emit[t, j] + beta[t, j])

    The posteriors are exp(alpha + beta - log_likelihood).
    """
    _, trans, emit, end = _as_arrays(log_start, log_trans, log_emit, log_end)
    beta = np.empty_like(emit)
    beta[-1] = end
    for t in range(len(emit) - 1, 0, -1):
        beta[t - 1] = np.logaddexp.reduce(trans[t] + emit[t] + beta[t], axis=1)
    return beta


def _as_arrays(
    log_start: ArrayLike, log_trans: ArrayLike, log_emit: ArrayLike, log_end: ArrayLike | None
) -> tuple[NDArray[Any], ...]:
    """Arrays of at least float64, with a transition matrix for each step."""
    emit = np.asarray(log_emit)
    emit = emit.astype(np.promote_types(emit.dtype, np.float64))
    n_steps, n_states = emit.shape
    trans = np.broadcast_to(np.asarray(log_trans), (n_steps, n_states, n_states))
    return np.asarray(log_start), trans, emit, np.asarray(0 if log_end is None else log_end)
