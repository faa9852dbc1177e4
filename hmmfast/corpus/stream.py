"""The one loop of every job: read records, cut them on threads, deliver them in order."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from hmmfast.corpus.formats import output_format, reader_for, writer_for
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.corpus.relay import Relay
from hmmfast.corpus.sources import Source
from hmmfast.corpus.storage import storage_of
from hmmfast.errors import InputError

Result = TypeVar("Result")


@dataclass
class Summary:
    """What a run did. Skipped files count towards `records` and `rejected`, not `bytes_read`."""

    files: int = 0
    skipped: int = 0
    records: int = 0
    rejected: int = 0
    bytes_read: int = 0

    def __add__(self, other: "Summary") -> "Summary":
        return Summary(**{name: count + vars(other)[name] for name, count in vars(self).items()})


def stream(
    sources: Sequence[Source],
    job: Job,
    new_worker: Callable[[], Callable[[Records], Result]],
    deliver: Callable[[Result], object],
    *,
    is_written: bool,
    threads: int,
    reject: Callable[[bytes], object] | None,
    advance: Callable[[int], object],
) -> Summary:
    """Pass all records through a worker per thread, and its results to `deliver`.

    `is_written` says whether the records' other fields go to the output. A bad record is an error
    unless there is a `reject` to take its report. `advance` is told of each stretch of bytes read.
    """
    summary = Summary(files=len(sources))

    def read() -> Iterator[Records]:
        for source in sources:
            with storage_of(source.path).open(source.path) as file:
                position = 0
                for records in reader_for(source.format)(file, source.label, job, is_written):
                    step = max(file.tell() - position, 0) if source.size else records.size
                    position += step
                    advance(step)
                    yield records
            advance(max((source.size or 0) - position, 0))
            summary.bytes_read += source.size or position

    def new_checked_worker() -> Callable[[Records], tuple[Records, Result]]:
        work = new_worker()
        return lambda records: (records, work(records))

    def check_and_deliver(pair: tuple[Records, Any]) -> None:
        records, result = pair
        for message, data in records.faults(job.encoding):
            if reject is None:
                raise InputError(message)
            reject(b"%b\t%b\n" % (message.encode(errors="backslashreplace"), data))
            summary.rejected += 1
        summary.records += records.n_good
        deliver(result)

    Relay(read(), new_checked_worker, check_and_deliver).run(threads)
    return summary


def write_file(
    sources: Sequence[Source],
    path: str,
    job: Job,
    *,
    threads: int,
    reject: Callable[[bytes], object] | None,
    advance: Callable[[int], object],
) -> Summary:
    """Write the result for `sources`, which share a format, to one file."""
    format_ = output_format(sources[0].format, job)
    writer = writer_for(format_, job)
    with writer.open(path) as write:
        return stream(
            sources,
            job,
            writer.new_renderer,
            write,
            is_written=format_ == sources[0].format,
            threads=min(threads, writer.max_threads),
            reject=reject,
            advance=advance,
        )
