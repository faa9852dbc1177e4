"""Random models, and what the tests work out from `hmmfast.reference`.

Enumeration checks the reference, and the reference checks the kernels.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from hmmfast import reference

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
        "diagonals": ~np.isin(np.subtract.outer(range(n), range(n)), [-2, -1, 3, n - 1]),
    }[structure] & (distance > 0)
    log_trans[missing] = log_trans.min() - (not ties) if structure == "floored" else -np.inf
    return Model(random_scores(rng, n, ties), log_trans, random_scores(rng, n, ties))


def path_score(model, log_emit, path):
    score = model.log_start[path[0]] + log_emit[0, path[0]]
    log_trans = np.broadcast_to(model.log_trans, (len(path), model.n_states, model.n_states))
    for t in range(1, len(path)):
        score = score + log_trans[t, path[t - 1], path[t]] + log_emit[t, path[t]]
    return score + model.log_end[path[-1]]


def every_path(model, log_emit):
    paths = product(range(model.n_states), repeat=len(log_emit))
    return {path: path_score(model, log_emit, path) for path in paths}


def viterbi(model, log_emit, highest_predecessor=False):
    if not highest_predecessor:
        return reference.viterbi(*model[:2], log_emit, log_end=model.log_end)
    # With the states in reverse order, the lowest is the highest. The last state keeps its rule.
    path, score = viterbi(model, log_emit)
    only_last = np.where(np.arange(model.n_states) == path[-1], model.log_end, -np.inf)
    flipped = Model(*map(np.flip, (*model[:2], only_last)))
    return model.n_states - 1 - viterbi(flipped, log_emit[:, ::-1])[0], score


def beam_search(model, log_emit, width):
    """Viterbi, once the states that fall out of the beam have been made impossible."""
    log_emit = log_emit.copy()
    incoming = model.log_start
    for emission in log_emit[:-1]:
        emission[np.argsort(-(incoming + emission), kind="stable")[width:]] = -np.inf
        incoming = ((incoming + emission)[:, None] + model.log_trans).max(0)
    return viterbi(model, log_emit)


class Smoothed(NamedTuple):
    log_alpha: np.ndarray
    log_beta: np.ndarray
    log_likelihood: float
    posteriors: np.ndarray
    transition_counts: np.ndarray


def forward_backward(model, log_emit, dtype=np.longdouble):
    """In extended precision, where the platform has it."""
    arguments = *model[:2], np.asarray(log_emit, dtype)
    alpha, total = reference.forward(*arguments, log_end=model.log_end)
    beta = reference.backward(*arguments, log_end=model.log_end)
    trans = model.log_trans[1:] if model.log_trans.ndim == 3 else model.log_trans
    arcs = np.exp(alpha[:-1, :, None] + trans + (log_emit + beta)[1:, None] - total)
    counts = np.insert(arcs, 0, 0, axis=0) if trans.ndim == 3 else arcs.sum(0)
    results = alpha, beta, total, np.exp(alpha + beta - total), counts
    return Smoothed(*(result.astype(float) for result in results))
