"""Segment or tag files, into one file or a folder."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from hmmfast.corpus.formats import fitted_to_name, named_format
from hmmfast.corpus.io.locations import (
    PathLike,
    as_location,
    extension_of,
    split_compression,
    split_suffix,
)
from hmmfast.corpus.io.storage import storage_at
from hmmfast.corpus.job import Job
from hmmfast.corpus.sources import Source, check_outputs, find_sources, with_partitions
from hmmfast.corpus.stream import Summary, write_file
from hmmfast.corpus.tasks import Progress, Run
from hmmfast.errors import InputError


def convert_files(
    inputs: PathLike | Iterable[PathLike],
    output: PathLike,
    job: Job,
    *,
    threads: int | None = None,
    scheduler: str | None = None,
    rejects: PathLike | None = None,
    progress: Progress | None = None,
) -> Summary:
    """Do `job` to every record of `inputs`: files, globs, folders, fsspec URLs, or "-".

    `output` is a file, "-", or a folder with a file for each input, where a later run skips
    those that are up to date. A bad record is an `InputError` unless `rejects` names a file for
    them. `progress(bytes_read, total)` is called from any thread. With the address of a Dask
    `scheduler`, its workers do the files.
    """
    output, run = as_location(output), Run(threads, scheduler, rejects, progress)
    if not output:
        raise InputError("the output's name is empty")
    with find_sources(inputs, job) as (sources, left_out):
        if _is_meant_as_folder(output, sources):
            from hmmfast.corpus.output_folder import write_folder  # slow to import

            summary = write_folder(sources, output, job, run)
        else:
            summary = _join(sources, output, job, run)
    return replace(summary, left_out=left_out)


def _is_meant_as_folder(output: str, sources: Sequence[Source]) -> bool:
    storage = storage_at(output)
    if split_suffix(output)[0].endswith("/") or storage.is_folder():
        return True
    if split_compression(output)[1]:
        return False
    if all(source.is_named for source in sources):
        looks_like_file = len(sources) == 1 or extension_of(output) != ""
    else:
        looks_like_file = named_format(output) is not None
    return not looks_like_file and not storage.exists()


def _join(sources: Sequence[Source], output: str, job: Job, run: Run) -> Summary:
    if run.scheduler is not None:
        raise InputError("a cluster writes a file per input; name an output folder, ending in /")
    job = _fitted_to_file(job, sources, output)
    check_outputs([output, run.rejects], sources)
    storage_at(output).tidy([output])
    with run.start(sources) as allowance:
        return write_file(with_partitions(sources), output, job, allowance)


def _fitted_to_file(job: Job, sources: Sequence[Source], output: str) -> Job:
    """The job with the output format that the extension asks for, if it can be had."""
    first = sources[0]
    for source in sources:
        if source.format != first.format:
            raise InputError(
                f"{first.label} is {first.format} and {source.label} is {source.format};"
                " write them to a folder"
            )
    return fitted_to_name(job, first.format, first.label, output)
