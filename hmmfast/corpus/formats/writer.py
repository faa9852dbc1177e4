"""What every format's writer does, and the helpers that formats share."""

import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

from hmmfast._support.threads import MAX_THREADS
from hmmfast.corpus.io.locations import STANDARD_STREAM, split_compression
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.errors import HmmfastError, InputError


class Writer:
    """Threads render blocks of records side by side, and then write them one at a time."""

    max_threads = MAX_THREADS  # for one file
    keeps_fields = True  # the records' own, beside the new ones

    def __init__(self, job: Job, is_joined: bool) -> None:
        self.job, self.is_joined = job, is_joined

    def new_renderer(self) -> Callable[[Records], Any]:
        """A function for one thread, which cuts records and gives what `open` takes."""
        raise NotImplementedError

    @contextmanager
    def open(self, file: BinaryIO, name: str) -> Iterator[Callable[[Any], object]]:
        """A function that writes a rendered block to `file`."""
        yield file.write


def check_binary_output(name: str, kind: str) -> None:
    if split_compression(name)[1]:
        raise InputError(f"{name}: {kind} has its own compression; drop the last extension")
    if name == STANDARD_STREAM and sys.stdout.isatty():
        raise InputError(f"{kind} can't be shown here; add -o FILE or --output-format text")


def encoded(escapes: Mapping[str, str]) -> dict[bytes, bytes]:
    return {character.encode(): escape.encode() for character, escape in escapes.items()}


@contextmanager
def library_errors(name: str, kind: str) -> Iterator[None]:
    """Say which file a library, or any file system, has failed on with an error of its own."""
    try:
        yield
    except (HmmfastError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())
        raise InputError(f"{name}: can't be read as {kind}: {reason}") from error
