"""An output folder with a file for each input, and receipts that let a run resume."""

import hashlib
import json
import os
import posixpath
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hmmfast.corpus.formats import output_format, with_format
from hmmfast.corpus.job import Job
from hmmfast.corpus.shards import Outcome
from hmmfast.corpus.sources import Source
from hmmfast.corpus.storage import STANDARD_STREAM, URL, storage_of
from hmmfast.corpus.stream import Summary, write_file
from hmmfast.errors import InputError

RECEIPTS = ".hmmfast"


@dataclass(frozen=True)
class Shard(Source):
    """An input with its place in the output folder."""

    output: str
    receipt: str


def plan_shards(sources: Sequence[Source], folder: str, job: Job) -> list[Shard]:
    """Mirror the inputs' paths below the deepest folder that they share."""
    if any(source.path == STANDARD_STREAM for source in sources):
        raise InputError(f"standard input has no name to mirror in {folder}; name an output file")
    folder = folder.rstrip("/")
    sources = _without_earlier_output(sources, folder)
    root = posixpath.commonpath({_plain(source.base) for source in sources}).rstrip("/") + "/"
    shards = {}
    for source in sources:
        path = _plain(source.path)
        if not path.startswith(root):
            raise InputError(f"{source.path} lies outside {source.base}")
        name = path.removeprefix(root)
        if (format_ := output_format(source.format, job)) != source.format:
            name = with_format(name, format_)
        receipt = f"{folder}/{RECEIPTS}/{_digest(name)}"
        shard = Shard(**vars(source), output=f"{folder}/{name}", receipt=receipt)
        shards[source.path if URL.match(source.path) else path] = shard  # once, if named twice
    return list(shards.values())


def _without_earlier_output(sources: Sequence[Source], folder: str) -> list[Source]:
    """Where the output folder lies within an input folder, what we wrote there is no input."""
    inside = _resolved(folder) + "/"
    bases = {base: _resolved(base) + "/" for base in {source.base for source in sources}}

    def is_found_inside(source: Source) -> bool:
        base = bases[source.base]
        path = base + source.path.removeprefix(source.base).lstrip("/")
        return not source.is_named and path.startswith(inside) and not base.startswith(inside)

    kept = [source for source in sources if not is_found_inside(source)]
    is_ours = storage_of(folder).exists(f"{folder}/{RECEIPTS}")
    if len(kept) < len(sources) and not (kept and is_ours):
        raise InputError(f"{folder} holds some of the inputs; choose another output")
    return kept


def _resolved(location: str) -> str:
    return (location if URL.match(location) else os.path.realpath(location)).rstrip("/")


def _plain(location: str) -> str:
    """An absolute path, or a URL as if it were one."""
    return posixpath.normpath("/" + URL.sub("", location, count=1).lstrip("/"))


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]


def convert_shard(
    job: Job,
    fingerprint: str,
    may_reject: bool,
    shard: Shard,
    threads: int,
    advance: Callable[[int], object],
) -> Outcome:
    """Write one output and then its receipt, unless a receipt shows that it is up to date.

    A receipt holds for one job, one state of the input and one state of the output, so a run
    that is killed between the two writes leaves at worst a receipt that no longer matches.
    """
    storage = storage_of(shard.output)
    cause = f"{fingerprint} {shard.path} {storage_of(shard.path).stamp(shard.path)}"

    def key(receipt_path: str | None = None) -> str:
        return _digest(f"{cause} {storage.output_stamp(shard.output, receipt_path)}")

    try:
        with storage.open(shard.receipt) as file:
            receipt, rejects = json.loads(file.readline()), file.read()
        is_whole = len(rejects) == receipt["rejects_size"]
        if is_whole and receipt["key"] == key(shard.receipt) and (may_reject or not rejects):
            return Outcome(Summary(1, 1, receipt["records"], receipt["rejected"]), rejects)
    except (FileNotFoundError, ValueError, LookupError, TypeError):
        pass  # Without a sound receipt, the work is done again.

    reports = bytearray()
    reject = reports.extend if may_reject else None
    summary = write_file(
        [shard], shard.output, job, threads=threads, reject=reject, advance=advance
    )
    receipt = {
        "key": key(),
        "records": summary.records,
        "rejected": summary.rejected,
        "rejects_size": len(reports),
    }
    with storage.create(shard.receipt) as new_file:
        new_file.write(json.dumps(receipt).encode() + b"\n" + reports)
    return Outcome(summary, bytes(reports))
