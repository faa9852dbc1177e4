"""Slow, plain versions of the array functions, and random models to try them on.

Enumeration checks these references, and these references check the kernels.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

STRUCTURES = ["dense", "holes", "banded", "scattered", "floored"]


class Model(NamedTuple):
    log_start: np.ndarray
    log_trans: np.ndarray
    log_end: np.ndarray

    @property
    def n_states(self):
        return len(self.log_start)


def random_scores(rng, shape, ties=False):
    return -rng.integers(0, 3, shape).astype(float) if ties else rng.normal(0, 2, shape)


def random_model(rng, n, structure="dense", ties=False):
    """Every state may follow itself, so every sequence of finite emissions is possible."""
    log_trans = random_scores(rng, (n, n), ties)
    distance = abs(np.subtract.outer(range(n), range(n)))
    missing = {
        "dense": np.zeros((n, n), bool),
        "holes": rng.random((n, n)) < 0.3,
        "banded": distance > 6,
        "scattered": rng.random((n, n)) > 2 / n,
        "floored": distance > 6,
    }[structure] & (distance > 0)
    log_trans[missing] = log_trans.min() - (not ties) if structure == "floored" else -np.inf
    return Model(random_scores(rng, n, ties), log_trans, random_scores(rng, n, ties))


def path_score(model, log_emit, path):
    score = model.log_start[path[0]] + log_emit[0, path[0]]
    for t in range(1, len(path)):
        score = score + model.log_trans[path[t - 1], path[t]] + log_emit[t, path[t]]
    return score + model.log_end[path[-1]]


def every_path(model, log_emit):
    paths = product(range(model.n_states), repeat=len(log_emit))
    return {path: path_score(model, log_emit, path) for path in paths}


def viterbi(model, log_emit, highest_predecessor=False, width=None):
    scores = model.log_start + log_emit[0]
    pointers = []
    for emission in log_emit[1:]:
        if width:
            scores[np.argsort(-scores, kind="stable")[width:]] = -np.inf
        arcs = scores[:, None] + model.log_trans
        if highest_predecessor:
            pointers.append(model.n_states - 1 - arcs[::-1].argmax(0))
        else:
            pointers.append(arcs.argmax(0))
        scores = arcs.max(0) + emission
    scores = scores + model.log_end
    path = [scores.argmax()]
    for pointer in reversed(pointers):
        path.append(pointer[path[-1]])
    return np.array(path[::-1]), scores.max()


class Smoothed(NamedTuple):
    log_alpha: np.ndarray
    log_beta: np.ndarray
    log_likelihood: float
    posteriors: np.ndarray
    transition_counts: np.ndarray


def log_sum(scores, axis=None):
    top = np.nan_to_num(scores.max(axis, keepdims=True), neginf=0)
    with np.errstate(divide="ignore"):
        return np.log(np.exp(scores - top).sum(axis)) + top.squeeze(axis)


def forward_backward(model, log_emit, dtype=np.longdouble):
    """Log-space forward and backward, in extended precision where the platform has it."""
    start, trans, end, emit = (np.asarray(scores, dtype) for scores in (*model, log_emit))
    alpha, beta = np.empty_like(emit), np.empty_like(emit)
    alpha[0], beta[-1] = start + emit[0], end
    for t in range(1, len(emit)):
        alpha[t] = log_sum(alpha[t - 1, :, None] + trans, 0) + emit[t]
        beta[-t - 1] = log_sum(trans + emit[-t] + beta[-t], 1)
    total = log_sum(alpha[-1] + end)
    counts = np.zeros_like(trans)
    for t in range(1, len(emit)):
        counts += np.exp(alpha[t - 1, :, None] + trans + emit[t] + beta[t] - total)
    results = alpha, beta, total, np.exp(alpha + beta - total), counts
    return Smoothed(*(result.astype(float) for result in results))
