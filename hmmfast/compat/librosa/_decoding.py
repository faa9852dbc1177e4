"""librosa's arithmetic and layout around the engine's Viterbi."""

import numpy as np
from librosa.util.exceptions import ParameterError

from hmmfast.arrays import engine
from hmmfast.compat._arrays import Array, Floats, as_floats
from hmmfast.errors import ImpossibleSequenceError, InputError


class Logarithm:
    """librosa's: the log, in the array's own precision, of p plus the least normal of prob's type.

    A zero gives minus infinity, unless `keep_floor` asks for librosa's finite value.
    """

    def __init__(self, prob: Array, keep_floor: bool = False) -> None:
        self._tiny = np.finfo(prob.dtype if prob.dtype.kind == "f" else np.float32).tiny
        self._keep_floor = keep_floor

    def __call__(self, probabilities: Array) -> Array:
        logs: Array = probabilities + self._tiny
        zeros = probabilities == 0
        if not zeros.any():
            np.log(logs, out=logs)
            return logs
        np.log(logs, out=logs, where=~zeros)
        floor = np.log(logs.dtype.type(self._tiny)) if self._keep_floor else -np.inf
        np.copyto(logs, floor, where=zeros)
        return logs

    def frames(self, prob: Array) -> Array:
        """The logs of (..., states, time), seen as (..., time, states)."""
        return self(prob).swapaxes(-1, -2)

    def threshold(self, probability: float) -> float:
        return float(np.log(probability + self._tiny))


def log_transitions(log: Logarithm, transition: Array, min_prob: float | None) -> Floats:
    """The log of `transition`, without the moves that are less likely than `min_prob`."""
    log_trans = as_floats(log(transition))
    if min_prob is None or min_prob == 0:
        return log_trans
    if not min_prob > 0:
        raise ParameterError(f"transition_min_prob is {min_prob}, but must be None or at least 0")
    dropped = log_trans < log.threshold(min_prob)
    if (unreachable := dropped.all(axis=-2)).any():
        raise ParameterError(
            f"no transition into state {np.argwhere(unreachable)[0, -1]} has a probability of"
            f" {min_prob} or more; lower transition_min_prob"
        )
    np.copyto(log_trans, -np.inf, where=dropped)
    return log_trans


def decode(log_frames: Array, log_trans: Floats, log_init: Array) -> tuple[Array, Floats]:
    """Paths (..., time) and scores (...) from frames (..., time, states), which are overwritten."""
    *channels, n_steps, n_states = log_frames.shape
    if log_init.dtype == log_frames.dtype:
        # Added here, the start can differ between channels, and float32 rounds as in librosa.
        log_frames[..., :1, :] += log_init[..., np.newaxis, :]
        log_init = np.zeros(n_states)
    lengths = np.full(channels, n_steps).ravel() if channels else None
    try:
        path, score = engine.viterbi(
            engine.Transitions(log_init, log_trans),
            engine.Emissions(log_frames.reshape(-1, n_states), None, lengths),
        )
    except ImpossibleSequenceError as error:
        raise ParameterError(
            f"{error}. To decode it anyway, replace the zeros in prob or transition with a small"
            " positive number"
        ) from error
    except InputError as error:
        raise ParameterError(str(error)) from error
    return path.astype(np.uint16).reshape(*channels, n_steps), np.reshape(score, channels)
