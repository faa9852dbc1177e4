"""Summing long sequences of a few states in pieces, across lanes and threads.

`_kernels/dense/forward_backward/pieces.pxd` has the method. How a sequence is cut depends on its
length alone, so its results don't depend on its batch or on the number of threads.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from hmmfast._support.threads import run_in_order, thread_count
from hmmfast.arrays._call import Call
from hmmfast.arrays.results import Floats

MAX_STATES = 8  # FEW_STATES in the kernels
MARGINS = (64, 256, 1024)  # tried in turn, for chains that take longer to forget
MARGINS_PER_PIECE = 32
MIN_PIECES = 8  # so that an attempt that fails wastes little
MIN_STEPS = MIN_PIECES * MARGINS_PER_PIECE * MARGINS[0]
RANGE_STEPS = 1 << 17  # a thread takes about this many at a time


@dataclass
class _Attempt:
    """What one sequence's pieces have given so far."""

    index: int
    n_pieces: int
    log_likelihoods: list[float] = field(default_factory=list)
    counts: Floats | None = None
    has_failed: bool = False


def sum_in_pieces(
    call: Call, threads: int | None, probabilities: Floats | None, n_count_rows: int = 0
) -> Floats | None:
    """Finish the sequences that this suits, and return their counts, if any are wanted."""
    if call.emissions.n_steps < MIN_STEPS or call.chain.stack is not None:
        return None
    is_few = 2 <= call.chain.n_states <= MAX_STATES
    return _attempt_all(call, threads, probabilities, n_count_rows) if is_few else None


def _attempt_all(
    call: Call, threads: int | None, probabilities: Floats | None, n_count_rows: int
) -> Floats | None:
    chain, emissions = call.chain, call.emissions
    threads = thread_count(threads if emissions.n_steps >= 2 * RANGE_STEPS else 1)
    lengths = emissions.lengths  # a copy, in which a finished sequence is set to 0
    min_steps = 8 * n_count_rows  # with fewer, adding the counts up takes longer than counting
    total: Floats | None = None

    def work(item: tuple[_Attempt, int, int, int]) -> tuple[_Attempt, int, Floats | None]:
        attempt, margin, first, stop = item
        counts = np.zeros((n_count_rows, chain.stride)) if n_count_rows else None
        length = MARGINS_PER_PIECE * margin
        part = call.sum_pieces(probabilities, counts, attempt.index, length, margin, first, stop)
        attempt.log_likelihoods.append(part)
        if math.isnan(part):
            attempt.has_failed = True
        return attempt, stop, counts

    def gather(result: tuple[_Attempt, int, Floats | None]) -> None:
        nonlocal total
        attempt, stop, counts = result
        attempt.counts = None if attempt.has_failed else _add(attempt.counts, counts)
        if stop == attempt.n_pieces and not attempt.has_failed:
            call.mark_done(attempt.index, math.fsum(attempt.log_likelihoods))
            total, attempt.counts = _add(total, attempt.counts), None
            lengths[attempt.index] = 0

    for margin in MARGINS:
        length = MARGINS_PER_PIECE * margin
        # With the piece before it, which it sums again, a range fills whole vectors.
        per_range = max(RANGE_STEPS, min_steps, MIN_PIECES * length) // length // 8 * 8 - 1
        items = (
            (attempt, margin, first, min(first + per_range, attempt.n_pieces))
            for index in np.flatnonzero(lengths >= max(MIN_PIECES * length, min_steps)).tolist()
            for attempt in [_Attempt(index, -(-int(lengths[index]) // length))]
            for first in range(0, attempt.n_pieces, per_range)
            if not attempt.has_failed
        )
        run_in_order(work, items, gather, threads)
    return total


def _add(total: Floats | None, counts: Floats | None) -> Floats | None:
    return counts if total is None or counts is None else np.add(total, counts, out=total)
