"""Python threads over code that releases the GIL. Unlike OpenMP, they survive a fork."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import Any, TypeVar

from hmmfast._native.system import usable_cores
from hmmfast._support.checks import check_integer
from hmmfast.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_THREADS = 1024
# No wait is longer than this many seconds: a signal doesn't always wake a waiting thread.
TICK = 0.05
# After a stop, a thread that may be blocked for good is left behind after this many seconds.
PATIENCE = 0.5

_this_thread = threading.local()  # `run` is the innermost run that the thread works for


def thread_count(threads: int | None) -> int:
    """`threads`, or for None: HMMFAST_THREADS, OMP_NUM_THREADS, or this process's cores."""
    if threads is None:
        return _default_thread_count()
    return check_integer(threads, "threads", most=MAX_THREADS)


def _default_thread_count() -> int:
    if ours := os.environ.get("HMMFAST_THREADS", "").strip():
        if not ours.isdecimal() or not 1 <= int(ours) <= MAX_THREADS:
            raise InputError(f"HMMFAST_THREADS must be from 1 to {MAX_THREADS}, not {ours!r}")
        return int(ours)
    # OpenMP lists a count per level of nesting, and ignores a value that it can't use.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), MAX_THREADS)
    return usable_cores()


def run_in_order(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    deliver: Callable[[Result], object] | None,
    threads: int,
    *,
    window: int | None = None,
    may_block: bool = False,
) -> None:
    """`for item in items: deliver(work(item))`, with `work` on up to `threads` threads.

    Items are read, and results delivered, in order and one at a time, but on any of the threads.
    At most `window` items are under way: two per thread by default. As in the plain loop, the
    first error is raised after all before it is delivered. Ctrl-C ends the run at once.

    The caller is one of the threads. If reading or delivering `may_block` for good, as a pipe
    can, it only waits for the others, so that it stays free to be interrupted.
    """
    if isinstance(items, Sized):
        threads = min(threads, max(len(items), 1))
    deliver = deliver or (lambda result: None)
    if threads > 1 or may_block:
        _Run(work, iter(items), deliver, threads, window or 2 * threads).finish(may_block)
        return
    for item in items:
        raise_if_stopped()
        deliver(work(item))


class Stopped(BaseException):
    """Unwinds work whose result is no longer wanted. The run raises its real cause."""


def raise_if_stopped() -> None:
    """Long work calls this now and then, since Ctrl-C itself reaches only the main thread."""
    run = getattr(_this_thread, "run", None)
    while run is not None:
        if run.failures:
            raise Stopped
        run = run.parent


class _Run:
    """Each thread reads an item, works on it, and delivers whatever is then next in order.

    An item stays in one core's cache, and no result waits for more input. Ctrl-C can strike
    between any two lines and leave a lock held, so every wait also watches for a stop.
    """

    def __init__(
        self,
        work: Callable[[Any], Any],
        items: Iterator[Any],
        deliver: Callable[[Any], object],
        threads: int,
        window: int,
    ) -> None:
        self.parent: _Run | None = getattr(_this_thread, "run", None)
        self.failures: list[BaseException] = []
        self._work, self._items, self._deliver = work, items, deliver
        self._n_unstarted, self._window = threads, window
        self._n_read = self._n_delivered = 0
        self._is_exhausted = False
        self._undelivered: dict[int, tuple[Any, Exception | None]] = {}
        self._reading, self._delivering = threading.Lock(), threading.Lock()
        self._has_room = threading.Lock()  # released to wake a reader that waits for the window
        self._helpers: list[threading.Lock] = []  # one for each live helper, held until it ends

    def finish(self, may_block: bool) -> None:
        is_interrupted = False
        try:
            _this_thread.run = self
            if may_block:
                self._start_helper()
            else:
                self._n_unstarted -= 1
                self._take_items()
            while self._has_helpers_after_a_tick():
                raise_if_stopped()
        except Stopped as stop:
            self.failures.append(stop)
        except BaseException as error:
            is_interrupted = not isinstance(error, Exception)
            self.failures.insert(0, error)
        finally:
            _this_thread.run = self.parent
        deadline = time.monotonic() + PATIENCE
        while self._has_helpers_after_a_tick():
            if (may_block or is_interrupted) and time.monotonic() > deadline:
                break
        if self.failures:
            raise self.failures[0]

    def _take_items(self) -> None:
        while True:
            self._wait_for(self._reading)
            index = self._n_read
            try:
                try:
                    item = self._read()
                finally:
                    self._reading.release()
                if item is self:
                    return
                self._undelivered[index] = self._work(item), None
            except Exception as error:
                self._is_exhausted = True
                self._undelivered[index] = None, error
            self._deliver_what_is_next()

    def _read(self) -> Any:
        """The next item, or else `self`."""
        while self._n_read - self._n_delivered >= self._window and not self._is_exhausted:
            self._wait_for(self._has_room)
        if self._is_exhausted:
            return self
        self._is_exhausted = True  # unless an item comes
        item = next(self._items, self)
        if item is not self:
            self._is_exhausted = False
            self._n_read += 1
            if self._n_unstarted:
                self._start_helper()
        return item

    def _deliver_what_is_next(self) -> None:
        # A thread that finds another delivering leaves its result to that one.
        while self._n_delivered in self._undelivered and self._delivering.acquire(blocking=False):
            if outcome := self._undelivered.pop(self._n_delivered, None):
                raise_if_stopped()
                result, error = outcome
                if error is not None:
                    raise error
                self._deliver(result)
                self._n_delivered += 1
                if self._has_room.locked():
                    self._has_room.release()
            self._delivering.release()

    def _wait_for(self, lock: "threading.Lock") -> None:
        raise_if_stopped()
        while not lock.acquire(timeout=TICK):
            raise_if_stopped()

    def _start_helper(self) -> None:
        self._n_unstarted -= 1
        alive = threading.Lock()
        alive.acquire()
        self._helpers.append(alive)
        try:
            threading.Thread(target=self._help, args=[alive], name="hmmfast", daemon=True).start()
        except RuntimeError:  # the system has no more threads to give
            self._helpers.remove(alive)
            raise

    def _help(self, alive: "threading.Lock") -> None:
        _this_thread.run = self
        try:
            self._take_items()
        except BaseException as error:
            self.failures.append(error)
        finally:
            self._helpers.remove(alive)
            alive.release()

    def _has_helpers_after_a_tick(self) -> bool:
        # Not Thread.join: before Python 3.13, an interrupted one takes the thread for ended.
        for alive in self._helpers[:1]:
            alive.acquire(timeout=TICK)
        return bool(self._helpers)
