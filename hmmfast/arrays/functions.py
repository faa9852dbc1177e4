"""Decoding and evaluation on arrays of scores.

Scores are natural logs and needn't be normalised; minus infinity means impossible. Every function
takes the same arguments:

log_start      (n_states,)
log_trans      (n_states, n_states), from row to column: an array, a scipy.sparse matrix or a
               `Transitions`. Or a matrix for each step, shaped like `log_emit` with one more axis.
               Or (n_matrices, n_states, n_states), with `trans_index`
log_emit       (n_steps, n_states) for one sequence. For a batch, either the sequences one after
               another with `lengths`, or padded (n_sequences, n_steps, n_states)
lengths        the number of steps in each sequence
log_end        (n_states,), added at each sequence's last step
mask           a bool for each step. A False step is skipped, and is padding in the results
trans_index    for each step, the matrix that leads into it. A sequence's first is never read
emit_columns   (n_states,), the column of `log_emit` that each state reads
on_impossible  for a sequence with no possible path: "raise" an ImpossibleSequenceError, or
               "mark" it with a path of -1 and a score of minus infinity
threads        how many threads share the work. None uses every core if there is much of it

Results have the layout of `log_emit`.
"""

from typing import Any

from numpy.typing import ArrayLike

from hmmfast.arrays import engine
from hmmfast.arrays._chain import prepare
from hmmfast.arrays._transitions import Transitions
from hmmfast.arrays.engine import OnImpossible
from hmmfast.arrays.results import (
    Decoding,
    ExpectedCounts,
    Floats,
    Forward,
    Integers,
    Posteriors,
    Score,
)


def viterbi(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Decoding:
    """The best path and its score. A tie goes to the lowest state.

    >>> viterbi([0, 0], [[0, -1], [-1, 0]], [[0, -5], [0, -5], [-5, 0]])
    Decoding(path=array([0, 0, 1]), score=-1.0)
    """
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.viterbi(chain, emissions, on_impossible, threads)


def log_likelihood(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Score:
    """The log of the sum over all paths: a float, or an array with one for each sequence.

    An impossible sequence gets minus infinity, whatever `on_impossible` says.
    """
    engine.check_on_impossible(on_impossible)
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.log_likelihood(chain, emissions, threads)


def forward(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Forward:
    """`log_alpha[t, j]`, the log of the sum over the paths that reach state j at step t.

    It includes step t's emission and no end score. The log-likelihood includes the end scores.
    Padding and impossible cells hold minus infinity, whatever `on_impossible` says.
    """
    engine.check_on_impossible(on_impossible)
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.forward(chain, emissions, threads)


def backward(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Floats:
    """`log_beta[t, j]`, the log of the sum over the ways to finish from state j at step t.

    It leaves out step t's emission, and its last row is `log_end`. Padding and impossible cells
    hold minus infinity, whatever `on_impossible` says.
    """
    engine.check_on_impossible(on_impossible)
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.backward(chain, emissions, threads)


def posteriors(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Posteriors:
    """The probability of each state at each step, given the whole sequence.

    Padding holds 0, as do the rows of an impossible sequence with `on_impossible="mark"`.
    """
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.posteriors(chain, emissions, on_impossible, threads)


def expected_counts(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> ExpectedCounts:
    """How often each score is expected to be used: the gradient of the summed log-likelihoods.

    An impossible sequence with `on_impossible="mark"` adds nothing.
    """
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    counts = engine.expected_counts(chain, emissions, False, on_impossible, threads)
    return ExpectedCounts(
        counts.start, counts.transition, counts.end, counts.emission, counts.log_likelihood
    )


def nbest(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    n: int = 5,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> list[Any]:
    """The `n` best paths, best first: a list of `Decoding`, or one such list for each sequence.

    The list is shorter when fewer paths are possible. Its first path is that of `viterbi`.

    >>> [(path.tolist(), score) for path, score in nbest([0, -1], [[0, -2], [-2, 0]], [[0, 0]])]
    [([0], 0.0), ([1], -1.0)]
    """
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.nbest(chain, emissions, n, on_impossible, threads)


def sample_paths(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    n: int = 1,
    seed: Any = None,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Integers:
    """`n` paths drawn from the posterior: one more axis, in front, than the path of `viterbi`.

    `seed` is whatever `numpy.random.default_rng` takes.
    """
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.sample_paths(chain, emissions, n, seed, on_impossible, threads)


def beam_search(
    log_start: ArrayLike,
    log_trans: ArrayLike | Transitions,
    log_emit: ArrayLike,
    lengths: ArrayLike | None = None,
    *,
    width: int = 8,
    log_end: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    trans_index: ArrayLike | None = None,
    emit_columns: ArrayLike | None = None,
    on_impossible: OnImpossible = "raise",
    threads: int | None = None,
) -> Decoding:
    """Like `viterbi`, but going on from only the `width` best states of each step.

    This can miss the best path, or find none. With `width` at least n_states it is exact.
    """
    chain, emissions = prepare(
        log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns
    )
    return engine.beam_search(chain, emissions, width, on_impossible, threads)
