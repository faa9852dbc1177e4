"""Splitting a batch into shares of whole sequences, and running them on threads."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import TypeVar

import numpy as np

from hmmfast._support.threads import map_ordered, thread_count
from hmmfast.arrays._job import Job

Result = TypeVar("Result")

# Work is counted in arcs. This much takes about a millisecond: less isn't worth a thread.
SHARE_WORK = 4_000_000
SHARES_PER_THREAD = 4


def run(job: Job, threads: int | None, kernel: Callable[..., None], *arguments: object) -> None:
    """Call `kernel(*arguments, first, stop)` on shares that cover the batch."""
    count = job.emissions.n_sequences
    if threads is not None:
        threads = thread_count(threads)
    if count > 1 and threads != 1 and (n_shares := _count_shares(job, 1)) > 1:
        threads = thread_count(threads)
        if threads > 1:
            n_shares = min(n_shares, SHARES_PER_THREAD * threads)
            for _ in _map(job, lambda *share: kernel(*arguments, *share), n_shares, threads):
                pass
            return
    kernel(*arguments, 0, count)


def run_fixed_shares(
    job: Job, threads: int | None, function: Callable[[int, int], Result], min_steps: int
) -> Iterator[Result]:
    """`function(first, stop)` for each share, in order. The shares don't depend on `threads`."""
    if threads is not None:
        threads = thread_count(threads)
    count = job.emissions.n_sequences
    if count > 1 and (n_shares := _count_shares(job, min_steps)) > 1:
        return _map(job, function, n_shares, thread_count(threads))
    return iter([function(0, count)])


def _count_shares(job: Job, min_steps: int) -> int:
    """The most shares that are each worth the trouble."""
    n_states = job.transitions.n_states
    step_work = n_states * n_states + 16 * n_states + 32
    return job.emissions.n_steps // max(min_steps, SHARE_WORK // step_work)


def _map(
    job: Job, function: Callable[[int, int], Result], n_shares: int, threads: int
) -> Iterator[Result]:
    ends = np.cumsum(job.emissions.lengths)
    cuts = np.searchsorted(ends, np.arange(1, n_shares) * (ends[-1] / n_shares), side="right")
    bounds = sorted({0, *cuts.tolist(), len(ends)})
    return map_ordered(lambda share: function(*share), pairwise(bounds), threads, on_exit=job.stop)
