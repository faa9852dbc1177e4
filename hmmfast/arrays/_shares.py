"""Splitting a batch into shares of whole sequences, and running them on threads."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from hmmfast._support.threads import run_in_order, thread_count
from hmmfast.arrays._call import Call
from hmmfast.arrays.results import Floats

# Work is counted in arcs. This much takes about a millisecond: less isn't worth a thread.
SHARE_WORK = 4_000_000
SHARES_PER_THREAD = 4


def run(call: Call, threads: int | None, kernel: Callable[..., None], *arguments: object) -> None:
    """Call `kernel(*arguments, first, stop)` on shares that cover the batch."""
    count = call.emissions.n_sequences
    if threads is not None:
        threads = thread_count(threads)
    if count > 1 and threads != 1 and (n_shares := _count_shares(call, 1)) > 1:
        threads = thread_count(threads)
        shares = _split(call, min(n_shares, SHARES_PER_THREAD * threads))
        run_in_order(lambda share: kernel(*arguments, *share), shares, None, threads)
    else:
        kernel(*arguments, 0, count)


def add_up(
    call: Call, threads: int | None, count: Callable[[int, int], Floats], min_steps: int
) -> Floats:
    """The sum of `count(first, stop)` over shares of at least `min_steps` steps.

    The shares and their order don't depend on `threads`, so neither do the sum's last digits.
    """
    sums: list[Floats] = []

    def add(counts: Floats) -> None:
        sums.append(np.add(sums.pop(), counts, out=counts) if sums else counts)

    shares = _split(call, _count_shares(call, min_steps))
    threads = 1 if threads is None and len(shares) == 1 else thread_count(threads)
    run_in_order(lambda share: count(*share), shares, add, threads)
    return sums[0]


def _count_shares(call: Call, min_steps: int) -> int:
    """The most shares that are each worth the trouble."""
    return call.emissions.n_steps // max(min_steps, SHARE_WORK // call.chain.step_work)


def _split(call: Call, n_shares: int) -> list[tuple[int, int]]:
    if n_shares < 2:
        return [(0, call.emissions.n_sequences)]
    ends = np.cumsum(call.emissions.lengths)
    # Each sequence goes to the share that holds its middle.
    middles = ends - call.emissions.lengths / 2
    cuts = np.searchsorted(middles, np.arange(1, n_shares) * (ends[-1] / n_shares))
    return list(pairwise(sorted({0, *cuts.tolist(), len(ends)})))
