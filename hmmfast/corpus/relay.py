"""Threads that each read an item, work on it and deliver it, taking turns at both ends.

An item never passes between threads, so it stays in one core's cache, memory is bounded by one
item per thread, and a result is delivered without waiting for more input.
"""

import threading
import time
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

# After a failure, a thread that is blocked on a pipe is left behind after this many seconds.
PATIENCE = 0.5


class Relay(Generic[Item, Result]):
    """Calls `deliver(work(item))` for each item, in order. The first error, in order, is raised.

    Each thread gets its own `work` from `new_worker`. None must not be an item.
    """

    def __init__(
        self,
        items: Iterator[Item],
        new_worker: Callable[[], Callable[[Item], Result]],
        deliver: Callable[[Result], object],
    ) -> None:
        self._items, self._new_worker, self._deliver = items, new_worker, deliver
        self._reading = threading.Lock()
        self._last_turn = threading.Lock()  # released once the latest item is delivered
        self._n_read = 0
        self._helpers: list[threading.Thread] = []
        self._failures: list[BaseException] = []

    def run(self, threads: int) -> None:
        try:
            self._take_turns(threads)
        except BaseException as interruption:
            self._failures.append(interruption)
        deadline = time.monotonic() + PATIENCE
        for helper in self._helpers:
            helper.join(max(deadline - time.monotonic(), 0) if self._failures else None)
        if self._failures:
            raise self._failures[0]

    def _take_turns(self, threads: int) -> None:
        work = self._new_worker()
        while not self._failures and self._take_turn(work, threads):
            pass

    def _take_turn(self, work: Callable[[Item], Result], threads: int) -> bool:
        """Handle one item, and return whether there was one."""
        turn, item, failure = threading.Lock(), None, None
        turn.acquire()
        try:
            try:
                with self._reading:
                    previous_turn, self._last_turn = self._last_turn, turn
                    item = next(self._items, None)
                    self._n_read += 1
                    # A file of one item starts no thread.
                    if item is not None and len(self._helpers) + 1 < min(threads, self._n_read):
                        self._start_helper(threads)
                if item is not None:
                    result = work(item)
            except Exception as error:
                failure = error
            previous_turn.acquire()
            if failure is not None:
                raise failure
            if item is not None and not self._failures:
                self._deliver(result)
        except BaseException as error:
            self._failures.append(error)
        finally:
            turn.release()
        return item is not None

    def _start_helper(self, threads: int) -> None:
        helper = threading.Thread(target=self._take_turns, args=[threads], daemon=True)
        helper.start()
        self._helpers.append(helper)
