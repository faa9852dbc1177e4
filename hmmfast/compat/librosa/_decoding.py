"""librosa's arithmetic and layout around the engine's Viterbi."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats, as_floats, how_many
from hmmfast.compat.librosa._peer import PATH_TYPE, BadValue
from hmmfast.errors import InputError

# Logs are taken of this many values at a time: they stay in the cache, and Ctrl-C gets a turn.
_BLOCK_SIZE = 1 << 15


class Logarithm:
    """librosa's: the log, in the array's own precision, of p plus the least normal of prob's type.

    That puts a finite floor under a zero. Without `keep_floor`, a zero gives minus infinity.
    """

    def __init__(self, prob: Array, keep_floor: bool) -> None:
        self._tiny = np.finfo(prob.dtype if prob.dtype.kind == "f" else np.float32).tiny
        self._keep_floor = keep_floor

    def __call__(self, probabilities: Array) -> Array:
        if probabilities.size <= _BLOCK_SIZE:
            return self._of_block(probabilities, None)
        logs = np.empty_like(probabilities, np.result_type(probabilities, self._tiny))
        access: Any = [["readonly"], ["writeonly"]]
        flags: Any = ["external_loop", "buffered"]
        for block, out in np.nditer((probabilities, logs), flags, access, buffersize=_BLOCK_SIZE):
            # Beside values this large, adding the least normal changes no bit.
            if block.dtype == out.dtype and block.min() > np.float64(self._tiny) * 2.0**70:
                np.log(block, out=out)
            else:
                self._of_block(block, out)
        return logs

    def _of_block(self, probabilities: Array, out: Array | None) -> Array:
        logs: Array = np.add(probabilities, self._tiny, out=out)
        np.log(logs, out=logs)
        if not self._keep_floor and how_many(probabilities) < logs.size:
            np.copyto(logs, -np.inf, where=probabilities == 0)
        return logs

    def frames(self, prob: Array) -> Array:
        """The logs of (..., states, time), seen as (..., time, states)."""
        return self(prob).swapaxes(-1, -2)

    def transitions(self, transition: Array, min_prob: float | None) -> Floats:
        """The log of `transition`, without the moves that are less likely than `min_prob`."""
        log_trans = as_floats(self(transition))
        if min_prob is None or min_prob == 0:
            return log_trans
        if not min_prob > 0:
            raise BadValue(f"transition_min_prob is {min_prob}, but must be None or at least 0")
        dropped = log_trans < float(np.log(min_prob + self._tiny))
        if (unreachable := dropped.all(axis=-2)).any():
            raise BadValue(
                f"no transition into state {np.argwhere(unreachable)[0, -1]} has a probability of"
                f" {min_prob} or more; lower transition_min_prob"
            )
        np.copyto(log_trans, -np.inf, where=dropped)
        return log_trans


LogScores = tuple[Array, Floats, Array]
"""Log frames (..., time, states), which decoding overwrites; log transitions; log starts."""


def decode(
    prob: Array, scores: Callable[[Logarithm], LogScores], keep_floor: bool = False
) -> tuple[Array, Floats]:
    """Paths (..., time) and their scores (...).

    A path crosses a zero only in a channel where every path does. There it is librosa's path.
    """
    try:
        paths, logp = _viterbi(*scores(Logarithm(prob, keep_floor)))
    except InputError as error:
        raise BadValue(str(error)) from error
    if how_many(is_impossible := logp == -np.inf):
        if keep_floor:
            raise BadValue("every path needs a state whose p_state is 0; lower transition_min_prob")
        floor_paths, floor_logp = decode(prob, scores, keep_floor=True)
        np.copyto(paths, floor_paths, where=is_impossible[..., np.newaxis])
        np.copyto(logp, floor_logp, where=is_impossible)
    return paths, logp


def _viterbi(log_frames: Array, log_trans: Floats, log_init: Array) -> tuple[Array, Floats]:
    *channels, n_steps, n_states = log_frames.shape
    if log_init.dtype == log_frames.dtype:
        # Added here, the start can differ between channels, and float32 rounds as in librosa.
        log_frames[..., :1, :] += log_init[..., np.newaxis, :]
        log_init = np.zeros(n_states)
    lengths = np.full(channels, n_steps).ravel() if channels else None
    path, score = engine.viterbi(
        engine.Chain(log_init, log_trans),
        engine.Emissions(log_frames.reshape(-1, n_states), None, lengths),
        on_impossible="mark",
    )
    return path.astype(PATH_TYPE).reshape(*channels, n_steps), np.asarray(score).reshape(channels)
