"""What every format's writer does."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from hmmfast._support.threads import MAX_THREADS
from hmmfast.corpus.io.storage import create_file
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records


class Writer:
    """Threads render blocks of records side by side, and then write them one at a time."""

    max_threads = MAX_THREADS  # for one file

    def __init__(self, job: Job) -> None:
        self.job = job

    def new_renderer(self) -> Callable[[Records], Any]:
        """A function for one thread, which cuts records and gives what `open` takes."""
        raise NotImplementedError

    @contextmanager
    def open(self, path: str) -> Iterator[Callable[[Any], object]]:
        """A function that writes a rendered block to `path`."""
        with create_file(path) as file:
            yield file.write


def encoded(escapes: Mapping[str, str]) -> dict[bytes, bytes]:
    return {character.encode(): escape.encode() for character, escape in escapes.items()}
