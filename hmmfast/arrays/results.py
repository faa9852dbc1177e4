"""What the array functions return.

A score or log-likelihood is a float for one sequence, and an array of them for a batch.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Score = Any  # float or Floats, by the shape of the input: a type checker can't tell which


class Decoding(NamedTuple):
    """A path of states, and the sum of the scores along it."""

    path: Integers
    score: Score


class Forward(NamedTuple):
    """`log_alpha[t, j]` is log P(observations up to t, state j at t)."""

    log_alpha: Floats
    log_likelihood: Score


class Posteriors(NamedTuple):
    """`probabilities[t, j]` is the probability of state j at step t, given the observations."""

    probabilities: Floats
    log_likelihood: Score


class ExpectedCounts(NamedTuple):
    """The gradient of the summed log-likelihoods. Each count has the shape of its scores."""

    start: Floats
    transitions: Floats
    end: Floats
    probabilities: Floats
    """As in `Posteriors`."""
    log_likelihood: Score


class Counts(NamedTuple):
    """How often each start, arc, end and table row is expected to be used, over a whole batch."""

    start: Floats
    transition: Floats
    end: Floats
    emission: Floats
    posteriors: Floats | None
    log_likelihood: Score


class Trellis(NamedTuple):
    """The best score of each step and state, and the state before it there (-1 for none)."""

    scores: Floats
    back_pointers: Integers
