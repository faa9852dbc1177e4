"""A function over many items, on the workers of a Dask scheduler."""

import logging
import pickle
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from typing import Any

import hmmfast
from hmmfast._support.extras import require
from hmmfast.errors import HmmfastError

distributed = require("distributed", "dask")
dumps = require("cloudpickle", "dask").dumps

SECONDS_BETWEEN_HEAD_COUNTS = 2
OTHER_VERSION = "the worker at {} has hmmfast version {}, and this is {}; install the same on all"


def run_on_cluster(
    work: Callable[[Any], Any],
    items: Sequence[Any],
    deliver: Callable[[Any], object],
    scheduler: str,
) -> None:
    """`for item in items: deliver(work(item))`. Dask reruns the items of a lost worker."""
    try:
        # A client that fails on its address takes a minute to close.
        distributed.comm.resolve_address(scheduler)
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        futures = _submit(client, work, items)
        try:
            while futures:
                _wait_for(futures[-1], client, scheduler)
                deliver(futures.pop().result())
        except (distributed.KilledWorker, CancelledError) as error:
            raise HmmfastError(f"the cluster gave up: {error}") from error


def _submit(client: Any, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """The items' futures, last first.

    `work` is the result of a task of its own, so it reaches each worker once, and the scheduler
    forgets it when the client goes, even a killed one. The functions below are pickled whole, and
    the rest as bytes, so that nothing of hmmfast is loaded before its version is checked.
    """
    ours = hmmfast.__version__

    def theirs() -> str:
        try:
            return str(__import__("hmmfast").__version__)
        except ImportError:
            return "none"

    def load(data: bytes) -> Any:
        if (version := theirs()) != ours:
            address = __import__("distributed").get_worker().address
            raise ConnectionRefusedError(OTHER_VERSION.format(address, version, ours))
        return pickle.loads(data)

    def call(item: bytes, function: Callable[[Any], Any]) -> Any:
        return function(load(item))

    for address, version in client.run(theirs).items():
        if version != ours:
            raise HmmfastError(OTHER_VERSION.format(address, version, ours))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # the model, once
        function = client.submit(load, dumps(work), pure=False)
    pickled, options = list(map(dumps, items)), {"function": function, "pure": False}
    threads = client.nthreads()
    if len(items) > 2 * sum(threads.values()):
        return list(reversed(client.map(call, pickled, **options)))
    # Dask spreads many tasks, but would give a few to the worker that has `function`.
    turns = sorted((turn, worker) for worker in threads for turn in range(2 * threads[worker]))
    return [
        client.submit(call, item, workers=[worker], allow_other_workers=True, **options)
        for item, (_, worker) in zip(pickled, turns, strict=False)
    ][::-1]


def _wait_for(future: Any, client: Any, scheduler: str) -> None:
    """Say so if there is nobody to do the work. Workers may yet come, as from a batch queue."""
    had_workers = True
    next_count = time.monotonic() + SECONDS_BETWEEN_HEAD_COUNTS
    while not future.done():
        time.sleep(0.005)
        if time.monotonic() > next_count:
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                logging.getLogger("hmmfast").warning(
                    "The scheduler at %s has no workers; waiting for one. Ctrl-C stops.", scheduler
                )
            had_workers, next_count = has_workers, time.monotonic() + SECONDS_BETWEEN_HEAD_COUNTS
