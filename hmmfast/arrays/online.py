"""Decoding and filtering a stream."""

from typing import NoReturn

import numpy as np
from numpy.typing import ArrayLike

from hmmfast.arrays import _call
from hmmfast.arrays._call import Call
from hmmfast.arrays._chain import Chain
from hmmfast.arrays._checks import SCORE_LIMIT, as_scores, refuse_scores
from hmmfast.arrays._emissions import Emissions
from hmmfast.arrays._survivors import Survivors
from hmmfast.arrays._transitions import Transitions
from hmmfast.arrays.results import Floats, Integers
from hmmfast.errors import ImpossibleSequenceError, InputError


class _Stream:
    """What both kinds of stream keep. All of it pickles."""

    def __init__(self, log_start: ArrayLike, log_trans: ArrayLike | Transitions) -> None:
        is_prepared = isinstance(log_trans, Transitions)
        self._transitions = log_trans if is_prepared else Transitions(log_trans)
        self._log_start = as_scores(log_start, "log_start").astype(np.float64)
        self._last_scores = np.zeros(Chain(self._log_start, self._transitions).n_states)
        self._n_steps = 0

    def _call(self, steps: Floats) -> Call:
        if steps.ndim > 2:
            raise InputError(f"a stream is one sequence, but log_emit has shape {steps.shape}")
        emissions = Emissions(steps[None] if steps.ndim == 1 and steps.size else steps)
        return Call(Chain(self._log_start, self._transitions), emissions)

    def _refuse(self, step: int) -> NoReturn:
        raise ImpossibleSequenceError(
            f"the stream is impossible: no state is possible at step {self._n_steps + step}"
        )


class OnlineFilter(_Stream):
    """Gives the probability of each state of a stream, given the steps so far.

    A call that raises an error changes nothing. Use one filter per stream and thread.

    >>> tracker = OnlineFilter(np.log([0.5, 0.5]), np.log([[0.9, 0.1], [0.1, 0.9]]))
    >>> tracker.push(np.log([[0.8, 0.2], [0.5, 0.5]])).round(2).tolist()
    [[0.8, 0.2], [0.74, 0.26]]
    """

    _log_likelihood = 0.0

    @property
    def log_likelihood(self) -> float:
        """That of all the steps so far."""
        return self._log_likelihood

    def push(self, log_emit: ArrayLike) -> Floats:
        """Take one step (n_states,) or several (n_steps, n_states); return a row for each."""
        steps = as_scores(log_emit, "log_emit")
        call = given = self._call(steps)
        n_steps, n_states = given.emissions.n_steps, len(self._last_scores)
        if n_steps == 0:
            return np.empty((0, n_states))
        if not float(steps.max()) < SCORE_LIMIT:
            refuse_scores(steps, "log_emit")
        if self._n_steps:
            # The last step is taken again, with its result as the start and no emission.
            rows = np.concatenate([np.zeros((1, n_states), steps.dtype), given.emissions.scores])
            call = Call(Chain(self._last_scores, self._transitions), Emissions(rows))
        # The last row is kept as logs: a state whose probability rounds to 0 may yet win.
        probabilities, last = np.empty((call.emissions.n_steps, n_states)), np.empty(n_states)
        call.forward(_call.FILTERED, probabilities, last, 0, 1)
        probabilities = probabilities[-n_steps:]
        if call.any_impossible:
            self._refuse(int(probabilities.any(axis=1).argmin()))
        best = last.argmax()
        self._last_scores = last - last[best] + np.log(probabilities[-1, best])
        self._log_likelihood += float(call.result)
        self._n_steps += n_steps
        return probabilities.reshape(steps.shape)


class OnlineViterbi(_Stream):
    """Decodes a stream, giving each state as soon as no later step could change it.

    Joined together, the results of every `push` and of `finish` are the path of `viterbi`.
    A call that raises an error changes nothing. Use one decoder per stream and thread.

    >>> decoder = OnlineViterbi([0, 0], [[0, -1], [-1, 0]])
    >>> decoder.push([[0, -5], [0, -5]]).tolist()
    [0]
    >>> decoder.push([[-5, 0]]).tolist()
    [0]
    >>> decoder.finish().tolist(), decoder.score
    ([1], -1.0)
    """

    def __init__(self, log_start: ArrayLike, log_trans: ArrayLike | Transitions) -> None:
        super().__init__(log_start, log_trans)
        self._survivors = Survivors(len(self._last_scores))

    @property
    def score(self) -> float:
        """The score of the best path so far or, after `finish`, of the path that it ended."""
        return float(self._last_scores.max())

    def push(self, log_emit: ArrayLike) -> Integers:
        """Take one step (n_states,) or several (n_steps, n_states); return the states now certain.

        These continue the states returned before. There may be none, or more than were pushed.
        """
        call = self._call(as_scores(log_emit, "log_emit"))
        emissions = call.emissions
        if emissions.n_steps == 0:
            return np.empty(0, np.int64)

        last_scores = self._last_scores.copy()
        back_pointers = np.empty((emissions.n_steps, len(last_scores)), np.int16)
        dead_step = call.trellis(
            0, back_pointers=back_pointers, last_scores=last_scores, resume=self._n_steps > 0
        )
        if dead_step is not None:
            self._refuse(dead_step)
        certain = self._survivors.extend(back_pointers, last_scores > -np.inf)
        self._last_scores = last_scores
        self._n_steps += emissions.n_steps
        return certain

    def finish(self, log_end: ArrayLike | None = None) -> Integers:
        """End the stream and return the rest of its path. The next `push` begins a new stream."""
        scores = self._last_scores
        if log_end is not None:
            scores = scores + _checked_end(log_end, len(scores))
        if self._n_steps == 0:
            scores = np.zeros(len(scores))
        if scores.max() == -np.inf:
            raise ImpossibleSequenceError(
                "the stream is impossible: none of the states that are possible at its last step,"
                f" {self._n_steps - 1}, may end it"
            )
        self._last_scores, self._n_steps = scores, 0
        return self._survivors.finish(int(scores.argmax()))


def _checked_end(log_end: ArrayLike, n_states: int) -> Floats:
    scores = as_scores(log_end, "log_end").astype(np.float64)
    if scores.shape != (n_states,):
        raise InputError(f"log_end must have shape ({n_states},), but its shape is {scores.shape}")
    if not (scores < SCORE_LIMIT).all():
        refuse_scores(scores, "log_end")
    return scores
