"""Python threads over code that releases the GIL. Unlike OpenMP, they survive a fork."""

import operator
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from hmmfast.errors import InputError, InputTypeError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024


def thread_count(threads: int | None) -> int:
    """`threads`, or for None: HMMFAST_THREADS, OMP_NUM_THREADS, or this process's cores."""
    if threads is None:
        return _default_thread_count()
    try:
        count = operator.index(threads)
    except TypeError:
        raise InputTypeError(f"threads must be an integer or None, not {threads!r}") from None
    if not 1 <= count <= MAX_THREADS:
        raise InputError(f"threads must be from 1 to {MAX_THREADS}, or None, not {count}")
    return count


def _default_thread_count() -> int:
    if ours := os.environ.get("HMMFAST_THREADS", "").strip():
        if not ours.isdecimal() or not 1 <= int(ours) <= MAX_THREADS:
            raise InputError(f"HMMFAST_THREADS must be from 1 to {MAX_THREADS}, not {ours!r}")
        return int(ours)
    # OpenMP lists a count per level of nesting, and ignores a value that it can't use.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), MAX_THREADS)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_ordered(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    threads: int,
    on_exit: Callable[[], None] | None = None,
) -> Iterator[Result]:
    """Like `map`, on `threads` threads, with at most two items per thread under way.

    `on_exit` is called before waiting for the threads to end, and can tell them to stop early.
    """
    if threads == 1:
        yield from map(function, items)
        return

    from concurrent.futures import Future, ThreadPoolExecutor  # slow to import

    pool = ThreadPoolExecutor(threads, thread_name_prefix="hmmfast")
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) == 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if on_exit:
            on_exit()
        pool.shutdown(cancel_futures=True)
