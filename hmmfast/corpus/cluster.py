"""A function over many items, on the workers of a Dask scheduler."""

import uuid
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from hmmfast._support.extras import require
from hmmfast.errors import HmmfastError

distributed = require("distributed", "dask")


class SharedFunction(distributed.WorkerPlugin):  # type: ignore[name-defined]
    """Dask sends a plugin to each worker once, also to one that joins or restarts later."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function


def call_shared_function(item: Any, plugin: str) -> Any:
    return distributed.get_worker().plugins[plugin].function(item)


def on_cluster(
    function: Callable[[Any], Any], items: Sequence[Any], scheduler: str
) -> Generator[tuple[int, Any], None, None]:
    """Each item's index and result, as they finish. Dask reruns the items of a lost worker."""
    plugin = f"hmmfast-{uuid.uuid4().hex}"
    try:
        # A client that fails on its address takes a minute to close.
        distributed.comm.resolve_address(scheduler)
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        client.register_plugin(SharedFunction(function), name=plugin)
        indices: dict[Any, int] = {}
        try:
            futures = client.map(call_shared_function, items, plugin=plugin, pure=False)
            indices.update((future, index) for index, future in enumerate(futures))
            finished = distributed.as_completed(futures, loop=client.loop, with_results=True)
            del futures
            for future, result in finished:
                yield indices.pop(future), result
                future.release()
        except (distributed.KilledWorker, CancelledError) as error:
            raise HmmfastError(f"the cluster gave up: {error}") from error
        finally:
            if client.status == "running":
                client.cancel(list(indices))
                client.unregister_worker_plugin(plugin)
