"""A task per file, on this machine's threads or on a cluster."""

import math
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from typing import Any

from hmmfast.corpus.blocks import create_file
from hmmfast.corpus.sources import Source
from hmmfast.corpus.storage import STANDARD_STREAM, storage_of
from hmmfast.corpus.stream import Summary
from hmmfast.errors import InputError

# Called with the bytes read so far and the bytes to read in all, if that is known.
Progress = Callable[[int, int | None], object]
Reject = Callable[[bytes], object]


@dataclass
class Outcome:
    """What a task gives for one file."""

    summary: Summary
    rejects: bytes
    value: Any = None


# Called with a file, the threads that it may use, and `Meter.advance`. It must pickle.
Task = Callable[[Any, int, Callable[[int], object]], Outcome]


class Stopped(Exception):
    """Ends a task because the run has ended."""


class Meter:
    """Adds up the threads' progress, and stops them when the run ends early."""

    def __init__(self, sources: Sequence[Source], progress: Progress | None) -> None:
        sizes = [source.size for source in sources if source.size is not None]
        self._total = sum(sizes) if len(sizes) == len(sources) else None
        self._done, self._progress, self._lock = 0, progress, threading.Lock()
        self.is_stopped = False

    def advance(self, n_bytes: int) -> None:
        if self.is_stopped:
            raise Stopped
        if self._progress is not None:
            with self._lock:
                self._done += n_bytes
                self._progress(self._done, self._total)

    def skip(self, source: Source) -> None:
        """Leave a file out of the total, so that the rate and the time left stay true."""
        if self._total is not None:
            self._total -= source.size or 0


@contextmanager
def open_rejects(path: str | None) -> Iterator[Reject | None]:
    if path is None:
        yield None
        return
    storage_of(path).tidy([path])
    with create_file(path) as file:
        yield file.write


def run_tasks(
    task: Task,
    sources: Sequence[Source],
    *,
    threads: int,
    scheduler: str | None,
    rejects: str | None,
    progress: Progress | None,
    gather: Callable[[Any], object] = lambda value: None,
) -> Summary:
    """Run `task` on each file, and take the rejects and values in the files' order."""
    meter, summary = Meter(sources, progress), Summary()
    if scheduler is None:
        finished = _on_threads(task, sources, threads, meter)
    elif any(source.path == STANDARD_STREAM for source in sources):
        raise InputError("a cluster can't read standard input; name files that its workers see")
    else:
        from hmmfast.corpus.cluster import on_cluster  # needs Dask

        finished = on_cluster(partial(_run_alone, task), sources, scheduler)

    def metered() -> Iterator[tuple[int, Outcome]]:
        for index, outcome in finished:
            if outcome.summary.skipped:
                meter.skip(sources[index])
            meter.advance(0 if scheduler is None else outcome.summary.bytes_read)
            yield index, outcome

    with open_rejects(rejects) as reject, closing(finished):
        for outcome in in_order(metered()):
            summary += outcome.summary
            gather(outcome.value)
            if reject is not None:
                reject(outcome.rejects)
    return summary


def in_order(results: Iterable[tuple[int, Any]]) -> Iterator[Any]:
    """Results that come in any order with their indices, by index."""
    early, next_index = {}, 0
    for index, result in results:
        early[index] = result
        while next_index in early:
            yield early.pop(next_index)
            next_index += 1


def _run_alone(task: Task, source: Source) -> Outcome:
    return task(source, 1, lambda n_bytes: None)


def _on_threads(
    task: Task, sources: Sequence[Source], threads: int, meter: Meter
) -> Generator[tuple[int, Outcome], None, None]:
    """Files side by side, which also spreads their compression over the cores.

    A file gets more threads the larger its share of what is left, so that none finishes alone.
    """
    if threads == 1 or len(sources) == 1:
        yield from enumerate(task(source, threads, meter.advance) for source in sources)
        return

    from concurrent.futures import ThreadPoolExecutor, as_completed  # slow to import

    sizes = [source.size or 1 for source in sources]
    left = list(accumulate(reversed(sizes)))[::-1]
    pool = ThreadPoolExecutor(threads)
    try:
        indices = {
            pool.submit(task, source, math.ceil(threads * sizes[i] / left[i]), meter.advance): i
            for i, source in enumerate(sources)
        }
        for future in as_completed(indices):
            yield indices.pop(future), future.result()
    finally:
        meter.is_stopped = True
        pool.shutdown(cancel_futures=True)
