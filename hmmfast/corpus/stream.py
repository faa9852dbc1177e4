"""The one loop of every job: read blocks of records, cut them on threads, deliver them in order."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, NamedTuple, TypeVar

from hmmfast._support.threads import run_in_order
from hmmfast.corpus.formats import output_format, reader_for, writer_for
from hmmfast.corpus.io.storage import create_file, storage_at
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.corpus.sources import Source
from hmmfast.errors import InputError

Result = TypeVar("Result")

LARGE_FILE = 1 << 24  # bytes. A sync of its whole output at the end would stall the run.
TINY_FILE = 1 << 12  # bytes. Such files take mostly Python's time, which threads only add to.


@dataclass
class Summary:
    """What a run did. Skipped files count towards `records` and `rejected`, not `bytes_read`."""

    files: int = 0
    skipped: int = 0
    records: int = 0
    rejected: int = 0
    bytes_read: int = 0
    # What the input folders and globs held besides data, such as a README.
    left_out: tuple[str, ...] = field(default=(), repr=False)
    # Outputs of an earlier run whose inputs have gone. They are left alone.
    orphans: tuple[str, ...] = field(default=(), repr=False)

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


class Allowance(NamedTuple):
    """What a run lends to one pass over some of its files."""

    threads: int
    reject: Callable[[bytes], object] | None  # takes a bad record's report; else that is an error
    advance: Callable[[int], object]  # is told of each stretch of input that is done, in bytes


def stream(
    sources: Sequence[Source],
    job: Job,
    allowance: Allowance,
    new_worker: Callable[[], Callable[[Records], Result]],
    deliver: Callable[[Result], object] | None = None,
    *,
    is_written: bool = False,
    output_may_block: bool = False,
) -> Summary:
    """Pass each block of records to a worker, and the results to `deliver` in order.

    A worker gets no other block until its result is delivered, so it may reuse its memory.
    `is_written` says whether the records' other fields go to the output.
    """
    summary = Summary(files=len(sources))
    idle_workers = [new_worker()]

    def work(block: _Block) -> tuple[_Block, Any, Any]:
        if block.records is None:
            return block, None, None
        records = block.records() if callable(block.records) else block.records
        records.partition = dict(block.source.partition)
        if job.sentences:
            records.split_into_sentences()
        try:
            worker = idle_workers.pop()
        except IndexError:
            worker = new_worker()
        return _Block(block.source, records, block.n_bytes), worker, worker(records)

    def check_and_deliver(done: tuple[_Block, Any, Any]) -> None:
        (_, records, n_bytes), worker, result = done
        if isinstance(records, Records):
            for message, data in records.faults():
                if allowance.reject is None:
                    raise InputError(message)
                allowance.reject(b"%b\t%b\n" % (message.encode(errors="backslashreplace"), data))
                summary.rejected += 1
            summary.records += records.n_good
            if deliver is not None:
                deliver(result)
            idle_workers.append(worker)
            n_bytes = records.size if n_bytes is None else n_bytes
        summary.bytes_read += n_bytes or 0
        allowance.advance(n_bytes or 0)

    may_block = output_may_block or any(source.may_block for source in sources)
    is_tiny = not may_block and sum(s.size or 0 for s in sources) < TINY_FILE * len(sources)
    blocks = _read(sources, job, is_written)
    try:
        run_in_order(
            work,
            blocks,
            check_and_deliver,
            1 if is_tiny else allowance.threads,
            may_block=may_block,
        )
    finally:
        with suppress(ValueError):  # a thread is still blocked in it
            blocks.close()
    return summary


def write_file(
    sources: Sequence[Source], path: str, job: Job, allowance: Allowance, *, will_sync: bool = False
) -> Summary:
    """Write the result for `sources`, which have one format, to one file."""
    writer = writer_for(output_format(sources[0].format, job), job, is_joined=len(sources) > 1)
    with create_file(path) as file, writer.open(file, path) as write:
        convert = partial(
            stream,
            sources,
            job,
            allowance._replace(threads=min(allowance.threads, writer.max_threads)),
            writer.new_renderer,
            write,
            is_written=writer.keeps_fields,
            output_may_block=storage_at(path).may_block(),
        )
        if will_sync and sum(source.size or 0 for source in sources) >= LARGE_FILE:
            return storage_at(path).syncing_meanwhile(file, convert)
        return convert()


class _Block(NamedTuple):
    source: Source
    # A reader may leave the parsing to a function, which then runs side by side with others.
    # None stands for what a file holds after its last record.
    records: Records | Callable[[], Records] | None
    n_bytes: int | None  # of the file as stored; None in a pipe


def _read(sources: Sequence[Source], job: Job, is_written: bool) -> Generator[_Block, None, None]:
    for source in sources:
        position = 0
        with storage_at(source.path).open() as file:
            for records in reader_for(source.format)(file, source.label, job, is_written):
                step = max(file.tell() - position, 0) if source.size else None
                position += step or 0
                yield _Block(source, records, step)
        if source.size and position != source.size:
            yield _Block(source, None, max(source.size - position, 0))
