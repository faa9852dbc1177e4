"""An output folder, with a file for each input at the same relative path."""

import os
from collections.abc import Sequence
from functools import partial

from hmmfast._native.system import with_slashes
from hmmfast.corpus.formats import output_format, with_format
from hmmfast.corpus.io.locations import (
    STANDARD_STREAM,
    URL,
    absolute,
    child,
    parent,
    without_secrets,
)
from hmmfast.corpus.io.storage import storage_at
from hmmfast.corpus.job import Job
from hmmfast.corpus.receipts import (
    RECEIPTS,
    Shard,
    convert_shard,
    find_orphans,
    receipt_of,
    write_receipts,
)
from hmmfast.corpus.sources import Source, check_outputs, relative_paths
from hmmfast.corpus.stream import Summary
from hmmfast.corpus.tasks import Run
from hmmfast.errors import InputError


def write_folder(sources: Sequence[Source], folder: str, job: Job, run: Run) -> Summary:
    if any(source.path == STANDARD_STREAM for source in sources):
        raise InputError(
            f"standard input has no name to take in {without_secrets(folder)}; name an output file"
        )
    folder = absolute(folder)
    shards = _plan(_without_earlier_output([s.absolute() for s in sources], folder), folder, job)
    sources = [shard.source for shard in shards]
    check_outputs([*(shard.output for shard in shards), run.rejects], sources)
    files = [path for shard in shards for path in (shard.output, shard.receipt)]
    for subfolder in set(map(parent, files)):
        storage_at(subfolder).make_folder()
    storage_at(folder).tidy(files)
    task = partial(convert_shard, job, job.fingerprint, run.rejects is not None)
    summary = run.each_file(task, shards, sources, finish=write_receipts)
    if run.scheduler is not None:  # a worker may have been killed
        storage_at(folder).tidy(files)
    summary.orphans = tuple(find_orphans(folder, shards))
    return summary


def _plan(sources: Sequence[Source], folder: str, job: Job) -> list[Shard]:
    shards = {}
    for source, path in zip(sources, relative_paths(sources), strict=True):
        format_ = output_format(source.format, job)
        name = path if format_ == source.format else with_format(path, format_)
        shard = Shard(source, child(folder, name), receipt_of(folder, name))
        shards[source.path if URL.match(source.path) else path] = shard  # once, if named twice
    return list(shards.values())


def _without_earlier_output(sources: Sequence[Source], folder: str) -> list[Source]:
    """Where the output folder lies within an input folder, what we wrote there is no input."""
    inside = _resolved(folder)
    bases = {base: _resolved(base) for base in {source.base for source in sources}}

    def is_found_inside(source: Source) -> bool:
        base = bases[source.base]
        path = base + source.path.removeprefix(source.base).lstrip("/")
        return not source.is_named and path.startswith(inside) and not base.startswith(inside)

    kept = [source for source in sources if not is_found_inside(source)]
    if len(kept) < len(sources) and not (kept and storage_at(child(folder, RECEIPTS)).exists()):
        raise InputError(
            f"{without_secrets(folder)} holds some of the inputs; choose another output"
        )
    return kept


def _resolved(folder: str) -> str:
    real = folder if URL.match(folder) else with_slashes(os.path.realpath(folder))
    return real.rstrip("/") + "/"
