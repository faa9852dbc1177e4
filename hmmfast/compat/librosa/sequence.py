"""`librosa.sequence`: the three Viterbi decoders are ours, and every other name is librosa's.

Bad input raises `librosa.ParameterError`. Paths have the installed librosa's type: int32 from 1.1
on, and uint16 before.
"""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hmmfast.compat._arrays import Array, describe_first, how_many, sums_to_one
from hmmfast.compat.librosa._decoding import Logarithm, LogScores, decode
from hmmfast.compat.librosa._peer import PATH_TYPE, BadShape, BadValue

_BITS_OF_ONE = np.float64(1).view(np.uint64)


def viterbi(
    prob: ArrayLike,
    transition: ArrayLike,
    *,
    p_init: ArrayLike | None = None,
    return_logp: bool = False,
    transition_min_prob: float | None = None,
) -> Any:
    """The likeliest states, given `prob[..., state, t]` = P(observation t | state).

    Returns states of shape (..., time), or (states, log probability) if `return_logp`.

    >>> viterbi([[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]], [[0.7, 0.3], [0.4, 0.6]]).tolist()
    [0, 0, 1]
    """
    prob = _in_range("prob", _states_by_time(prob))
    n_states = prob.shape[-2]
    transition = _distributions("transition", transition, (n_states, n_states))
    p_init = _distributions("p_init", p_init, (n_states,))

    def scores(log: Logarithm) -> LogScores:
        return log.frames(prob), log.transitions(transition, transition_min_prob), log(p_init)

    states, logp = decode(prob, scores, keep_floor=_has_silence(prob))
    return (states, np.atleast_1d(logp)) if return_logp else states


def viterbi_discriminative(
    prob: ArrayLike,
    transition: ArrayLike,
    *,
    p_state: ArrayLike | None = None,
    p_init: ArrayLike | None = None,
    return_logp: bool = False,
    transition_min_prob: float | None = None,
) -> Any:
    """Like `viterbi`, given `prob[..., state, t]` = P(state | observation t).

    `p_state` is the marginal distribution of the states, uniform by default.
    """
    prob = _states_by_time(prob)
    _check_distributions("prob", prob, axis=-2)
    n_states = prob.shape[-2]
    transition = _distributions("transition", transition, (n_states, n_states))
    p_state = _distributions("p_state", p_state, (n_states,))
    p_init = _distributions("p_init", p_init, (n_states,))
    log_marginals = Logarithm(prob, keep_floor=False)(p_state)

    def scores(log: Logarithm) -> LogScores:
        log_frames = _over_marginals(log.frames(prob), log_marginals)
        return log_frames, log.transitions(transition, transition_min_prob), log(p_init)

    states, logp = decode(prob, scores)
    return (states, logp) if return_logp else states


def viterbi_binary(
    prob: ArrayLike,
    transition: ArrayLike,
    *,
    p_state: ArrayLike | None = None,
    p_init: ArrayLike | None = None,
    return_logp: bool = False,
    transition_min_prob: float | None = None,
) -> Any:
    """Whether each label is on, given `prob[..., label, t]` = P(label is on | observation t).

    `transition` is (2, 2) or (labels, 2, 2). `p_state` and `p_init` give each label's chance of
    being on, 0.5 by default. Returns 0s and 1s of shape (..., labels, time).
    """
    prob = _in_range("prob", _states_by_time(np.atleast_2d(prob)))
    n_labels = prob.shape[-2]
    shared = np.ndim(transition) == 2
    transition = _distributions("transition", transition, (2, 2) if shared else (n_labels, 2, 2))
    pairs = _off_and_on(prob)
    marginals = _off_and_on(_per_label("p_state", p_state, n_labels))
    log_marginals = Logarithm(pairs, keep_floor=False)(marginals)
    starts = _off_and_on(_per_label("p_init", p_init, n_labels))

    def scores(label: int | slice, log: Logarithm) -> LogScores:
        log_frames = _over_marginals(log(pairs[..., label, :, :]), log_marginals[label])
        moves = transition if shared else transition[label]
        return log_frames, log.transitions(moves, transition_min_prob), log(starts[label])

    if shared:
        states, logp = decode(pairs, partial(scores, slice(None)))
    else:
        states, logp = np.empty(prob.shape, PATH_TYPE), np.empty(prob.shape[:-1])
        for label in range(n_labels):
            states[..., label, :], logp[..., label] = decode(pairs, partial(scores, label))
    return (states, logp) if return_logp else states


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module("librosa.sequence"), name)


def _has_silence(prob: Array) -> bool:
    """Whether each channel has a frame of all zeros, so that no path avoids a zero."""
    return bool(how_many(prob[..., 0, :] == 0)) and not prob.any(axis=-2).all(axis=-1).any()


def _over_marginals(log_frames: Array, log_marginals: Array) -> Array:
    """Bayes' rule, but a state whose marginal is zero never occurs."""
    divisors = np.where(log_marginals == -np.inf, np.inf, log_marginals)
    log_frames = log_frames.astype(np.result_type(log_frames, divisors), copy=False)
    log_frames -= divisors[..., np.newaxis, :]
    return log_frames


def _off_and_on(on: Array) -> Array:
    """A new last axis of (1 - on, on). It is outermost in memory, so NumPy's loops stay long."""
    pairs = np.empty((2, *on.shape))
    np.subtract(1, on, out=pairs[0])
    pairs[1] = on
    return pairs.transpose(*range(1, pairs.ndim), 0)


def _real(name: str, values: ArrayLike) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "fiub":
        raise BadValue(f"{name} must hold real numbers, not {array.dtype}")
    return array


def _states_by_time(prob: ArrayLike) -> Array:
    prob = _real("prob", prob)
    if prob.ndim < 2 or prob.shape[-2] == 0:
        raise BadShape(f"prob has shape {prob.shape}, but must be (..., n_states, n_steps)")
    return prob


def _shaped(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = _real(name, values)
    if array.shape != shape:
        raise BadShape(f"{name} has shape {array.shape}, but prob calls for {shape}")
    return array


def _in_range(name: str, values: Array) -> Array:
    # As unsigned integers, the floats from 0 to 1 are the smallest, so one pass is enough for them.
    if values.dtype == np.float64 and values.view(np.uint64).max(initial=0) <= _BITS_OF_ONE:
        return values
    if not 0 <= values.min(initial=0) <= values.max(initial=0) <= 1:
        wrong = describe_first(name, values, ~((values >= 0) & (values <= 1)))
        raise BadValue(f"{wrong}, but a probability lies between 0 and 1")
    return values


def _per_label(name: str, values: ArrayLike | None, n_labels: int) -> Array:
    if values is None:
        return np.full(n_labels, 0.5)
    return _in_range(name, _shaped(name, np.atleast_1d(values), (n_labels,)))


def _distributions(name: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Array:
    if values is None and len(shape) == 1:
        return np.full(shape, 1 / shape[0])
    array = _shaped(name, np.asarray(values), shape)
    _check_distributions(name, array, axis=-1)
    return array


def _check_distributions(name: str, values: Array, axis: int) -> None:
    if not values.min(initial=0) >= 0:
        _in_range(name, values)
    if not sums_to_one(values, axis):
        sums = np.asarray(values.sum(axis))
        wrong = describe_first(f"{name}.sum(axis={axis})", sums, ~np.isclose(sums, 1))
        raise BadValue(f"{wrong}, but must be 1")
