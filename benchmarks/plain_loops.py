"""The numba loops that people write when no library fits: peers for `bench_arrays.py`."""

import numpy as np
from numba import njit


@njit(cache=True)
def _trace(pointers, state):
    path = np.empty(len(pointers), np.int64)
    for t in range(len(pointers) - 1, -1, -1):
        path[t] = state
        state = pointers[t, state]
    return path


@njit(cache=True)
def viterbi(log_start, log_trans, log_emit, index=None):
    """`log_trans` is a stack of matrices: the first serves every step, unless there is `index`."""
    n_steps, n = log_emit.shape
    pointers = np.zeros((n_steps, n), np.uint8)
    scores, following = log_start + log_emit[0], np.empty(n)
    for t in range(1, n_steps):
        k = 0 if index is None else index[t]
        for j in range(n):
            best, source = -np.inf, 0
            for i in range(n):
                score = scores[i] + log_trans[k, i, j]
                if score > best:
                    best, source = score, i
            following[j], pointers[t, j] = best + log_emit[t, j], source
        for j in range(n):
            scores[j] = following[j]
    return _trace(pointers, np.argmax(scores))


@njit(cache=True, fastmath=True)
def _forward(start, trans, emit, alpha):
    """Scaled. `alpha` has a row for each step, or just one."""
    n_steps, n = emit.shape
    incoming, log_likelihood, product = start.copy(), 0.0, 1.0
    for t in range(n_steps):
        row, total = min(t, len(alpha) - 1), 0.0
        for j in range(n):
            alpha[row, j] = incoming[j] * emit[t, j]
            total += alpha[row, j]
        for j in range(n):
            reached = 0.0
            for i in range(n):
                reached += alpha[row, i] * trans[i, j]
            incoming[j] = reached / total
        product *= total
        if product < 1e-200:
            log_likelihood, product = log_likelihood + np.log(product), 1.0
    return log_likelihood + np.log(product)


@njit(cache=True, fastmath=True)
def _backward(trans, emit, alpha):
    n_steps, n = emit.shape
    beta, returning = np.ones(n), np.empty(n)
    for t in range(n_steps - 1, -1, -1):
        total = 0.0
        for j in range(n):
            total += alpha[t, j] * beta[j]
        for j in range(n):
            alpha[t, j] *= beta[j] / total
            returning[j] = beta[j] * emit[t, j] / total
        for i in range(n):
            reached = 0.0
            for j in range(n):
                reached += trans[i, j] * returning[j]
            beta[i] = reached


def log_likelihood(start, trans, log_emit):
    return _forward(start, trans, np.exp(log_emit), np.empty((1, len(start))))


def posteriors(start, trans, log_emit):
    emit, alpha = np.exp(log_emit), np.empty_like(log_emit)
    _forward(start, trans, emit, alpha)
    _backward(trans, emit, alpha)
    return alpha


@njit(cache=True)
def ctc_align(log_probs, labels, may_skip):
    n_steps, n = len(log_probs), len(labels)
    jumps = np.zeros((n_steps, n), np.int8)
    scores, following = np.full(n, -np.inf), np.empty(n)
    scores[:2] = log_probs[0][labels[:2]]
    for t in range(1, n_steps):
        for j in range(n):
            best, jump = scores[j], 0
            if j >= 1 and scores[j - 1] >= best:
                best, jump = scores[j - 1], 1
            if may_skip[j] and scores[j - 2] >= best:
                best, jump = scores[j - 2], 2
            following[j], jumps[t, j] = best + log_probs[t, labels[j]], jump
        scores, following = following, scores
    path, state = np.empty(n_steps, np.int64), n - 2 + np.argmax(scores[-2:])
    for t in range(n_steps - 1, -1, -1):
        path[t] = state
        state -= jumps[t, state]
    return path
