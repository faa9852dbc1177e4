"""How a job is run: a task per file, on this machine's threads or on a cluster."""

import math
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate
from typing import Any, NamedTuple, TypeVar

from hmmfast._support.threads import TICK, raise_if_stopped, run_in_order, thread_count
from hmmfast.corpus.io.locations import STANDARD_STREAM, PathLike, as_location
from hmmfast.corpus.io.storage import create_file, storage_at
from hmmfast.corpus.sources import Source
from hmmfast.corpus.stream import Allowance, Summary
from hmmfast.errors import InputError

Item = TypeVar("Item")
# Called with the bytes read so far and the bytes to read in all, if that is known.
Progress = Callable[[int, int | None], object]

# Called with a file's item, the threads that it may use, and `Allowance.advance`.
Task = Callable[[Item, int, Callable[[int], object]], "Outcome"]

# Besides the threads that work, this many may wait for the disk.
WAITING_THREADS = 4
# Small files share a thread, and their wait for the disk, up to this many bytes and files.
BATCH_BYTES, BATCH_FILES = 1 << 18, 64


class Outcome(NamedTuple):
    """What a task gives for one file."""

    summary: Summary
    rejects: bytes
    value: Any = None


# The rest of some tasks, where they ran. It mostly waits for a disk, and so takes no core.
Finish = Callable[[Sequence[Outcome]], object]


class Run:
    """The options that say how a job is done, and so don't change its output."""

    def __init__(
        self,
        threads: int | None,
        scheduler: str | None,
        rejects: PathLike | None,
        progress: Progress | None,
    ) -> None:
        self.threads, self.scheduler = thread_count(threads), scheduler
        self.rejects = None if rejects is None else as_location(rejects)
        self._progress, self._lock = progress, threading.Lock()
        self._n_bytes_done = 0
        self._n_bytes: int | None = None

    @contextmanager
    def start(self, sources: Sequence[Source]) -> Iterator[Allowance]:
        """Open the reject file and start counting progress."""
        sizes = [source.size for source in sources if source.size is not None]
        self._n_bytes = sum(sizes) if len(sizes) == len(sources) else None
        if self.rejects is None:
            yield Allowance(self.threads, None, self._advance)
            return
        storage_at(self.rejects).tidy([self.rejects])
        with create_file(self.rejects) as file:
            yield Allowance(self.threads, file.write, self._advance)

    def each_file(
        self,
        task: Task[Item],
        items: Sequence[Item],
        sources: Sequence[Source],
        *,
        gather: Callable[[Any], object] = lambda value: None,
        finish: Finish | None = None,
    ) -> Summary:
        """Run `task` on the item of each source, and gather the values in that order.

        For a cluster, `task`, `finish` and the items must pickle.
        """
        if self.scheduler is not None and any(source.path == STANDARD_STREAM for source in sources):
            raise InputError("a cluster can't read standard input; name files that its workers see")
        summary, sizes = Summary(), (source.size or 0 for source in sources)

        def deliver(outcome: Outcome) -> None:
            nonlocal summary
            summary += outcome.summary
            gather(outcome.value)
            if allowance.reject is not None:
                allowance.reject(outcome.rejects)
            # A skipped file leaves the total, so that the rate and the time left stay true.
            size = next(sizes)
            if outcome.summary.skipped and self._n_bytes is not None:
                self._n_bytes -= size
            self._advance(0 if self.scheduler is None else outcome.summary.bytes_read)

        with self.start(sources) as allowance:
            if self.scheduler is None:
                _on_threads(task, finish, items, sources, deliver, allowance)
            else:
                from hmmfast.corpus.cluster import run_on_cluster  # needs Dask

                run_on_cluster(partial(_run_alone, task, finish), items, deliver, self.scheduler)
        return summary

    def _advance(self, n_bytes: int) -> None:
        if self._progress is not None:
            with self._lock:
                self._n_bytes_done += n_bytes
                self._progress(self._n_bytes_done, self._n_bytes)


def _run_alone(task: Task[Item], finish: Finish | None, item: Item) -> Outcome:
    outcome = task(item, 1, lambda n_bytes: None)
    if finish is not None:
        finish([outcome])
    return outcome


def _on_threads(
    task: Task[Item],
    finish: Finish | None,
    items: Sequence[Item],
    sources: Sequence[Source],
    deliver: Callable[[Outcome], object],
    allowance: Allowance,
) -> None:
    """Files side by side, which also spreads their compression over the cores.

    A file gets more threads the larger its part of what is left, so that none finishes alone.
    """
    sizes = [source.size or 1 for source in sources]
    left = list(accumulate(reversed(sizes)))[::-1]
    batches, cores = _batches(sources), threading.Semaphore(allowance.threads)

    def admitted() -> Iterator[list[int]]:
        for batch in batches:
            while not cores.acquire(timeout=TICK):
                raise_if_stopped()
            yield batch

    def work(batch: list[int]) -> list[Outcome]:
        outcomes, failure = [], None
        try:
            for i in batch:
                threads = math.ceil(allowance.threads * sizes[i] / left[i])
                outcomes.append(task(items[i], threads, allowance.advance))
        except Exception as error:  # what is done by then need not be done again
            failure = error
        cores.release()
        if finish is not None:
            finish(outcomes)
        if failure is not None:
            raise failure
        return outcomes

    threads = min(allowance.threads + (0 if finish is None else WAITING_THREADS), len(batches))
    run_in_order(work, admitted(), lambda done: [*map(deliver, done)], threads, window=len(batches))


def _batches(sources: Sequence[Source]) -> list[list[int]]:
    """The files' indices. Behind a URL even a small file is slow, so it goes alone."""
    batches: list[list[int]] = []
    room = -1
    for index, source in enumerate(sources):
        size = BATCH_BYTES + 1 if source.may_block else source.size or 0
        if size > room or len(batches[-1]) == BATCH_FILES:
            batches.append([])
            room = BATCH_BYTES
        batches[-1].append(index)
        room -= size
    return batches
