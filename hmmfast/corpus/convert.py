"""Segment or tag files, into one file or a mirrored folder."""

import posixpath
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from hmmfast._support.threads import thread_count
from hmmfast.corpus.formats import named_format, output_format, split_compression
from hmmfast.corpus.job import Job
from hmmfast.corpus.shards import Meter, Progress, open_rejects, run_tasks
from hmmfast.corpus.sources import Source, as_locations, check_outputs, find_sources
from hmmfast.corpus.storage import PathLike, absolute, as_location, storage_of
from hmmfast.corpus.stream import Summary, write_file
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

    `output` is a file, "-", or a folder that mirrors the inputs and lets a later run skip the
    files that are up to date. A bad record is an `InputError` unless `rejects` names a file for
    them. `progress(bytes_read, total)` is called from any thread. With the address of a Dask
    `scheduler`, its workers do the files.
    """
    output, threads = as_location(output), thread_count(threads)
    rejects = None if rejects is None else as_location(rejects)
    if not output:
        raise InputError("the output's name is empty")
    sources = find_sources(as_locations(inputs), job)
    if _is_meant_as_folder(output, sources):
        return _to_folder(sources, output, job, threads, scheduler, rejects, progress)
    if scheduler is not None:
        raise InputError("a cluster writes a file per input; name an output folder, ending in /")

    job = _fitted_to_file(job, sources, output)
    check_outputs([output, rejects], sources)
    storage_of(output).tidy([output])
    advance = Meter(sources, progress).advance
    with open_rejects(rejects) as reject:
        return write_file(sources, output, job, threads=threads, reject=reject, advance=advance)


def _is_meant_as_folder(output: str, sources: Sequence[Source]) -> bool:
    storage = storage_of(output)
    if output.endswith("/") or storage.is_folder(output):
        return True
    if not all(source.is_named for source in sources):
        looks_like_file = bool(named_format(output) or split_compression(output)[1])
    else:
        looks_like_file = len(sources) == 1 or posixpath.splitext(output)[1] != ""
    return not looks_like_file and not storage.exists(output)


def _fitted_to_file(job: Job, sources: Sequence[Source], output: str) -> Job:
    """The job with the output format that the extension asks for, if it can be had."""
    first, wanted = sources[0], named_format(output)
    for source in sources:
        if source.format != first.format:
            raise InputError(
                f"{first.label} is {first.format} and {source.label} is {source.format};"
                " write them to a folder"
            )
    if job.output_format is not None or wanted in (None, "text"):
        return job
    if wanted == "conllu" or (wanted, first.format) == ("jsonl", "text"):
        return replace(job, output_format=wanted)
    if job.format is None and wanted != output_format(first.format, job):
        raise InputError(
            f"{first.label} is read as {first.format}, which can't be written as {wanted};"
            " name the input's format with --format, or change the output's extension"
        )
    return job


def _to_folder(
    sources: Sequence[Source],
    folder: str,
    job: Job,
    threads: int,
    scheduler: str | None,
    rejects: str | None,
    progress: Progress | None,
) -> Summary:
    from hmmfast.corpus.mirror import convert_shard, plan_shards  # slow to import

    shards = plan_shards([source.absolute() for source in sources], absolute(folder), job)
    check_outputs([*(shard.output for shard in shards), rejects], shards)
    storage = storage_of(folder)
    files = [path for shard in shards for path in (shard.output, shard.receipt)]
    for parent in {posixpath.dirname(path) for path in files}:
        storage.make_folder(parent)
    storage.tidy(files)
    summary = run_tasks(
        partial(convert_shard, job, job.fingerprint, rejects is not None),
        shards,
        threads=threads,
        scheduler=scheduler,
        rejects=rejects,
        progress=progress,
    )
    if scheduler is not None:  # a worker may have been killed
        storage.tidy(files)
    return summary
