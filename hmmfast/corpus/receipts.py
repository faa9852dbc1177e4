"""Resuming: each output of a folder gets a receipt, which tells a later run to skip it.

A receipt holds for one job, one version of the input and one version of the output, so a run that
is killed at any point leaves at worst a receipt that no longer matches. It is a line of JSON,
followed by the file's rejected records.
"""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from hmmfast.corpus.io.locations import URL, child, split_suffix, without_secrets
from hmmfast.corpus.io.storage import storage_at
from hmmfast.corpus.job import Job
from hmmfast.corpus.sources import Source
from hmmfast.corpus.stream import Allowance, Summary, write_file
from hmmfast.corpus.tasks import Outcome

RECEIPTS = ".hmmfast"
UNSOUND = (FileNotFoundError, ValueError, LookupError, TypeError)


class Shard(NamedTuple):
    """An input, with the places of its output and its receipt."""

    source: Source
    output: str
    receipt: str


def receipt_of(folder: str, name: str) -> str:
    """Where the receipt of an output goes, given its path within `folder`."""
    return child(folder, f"{RECEIPTS}/{_digest(name)}")


def convert_shard(
    job: Job,
    fingerprint: str,
    may_reject: bool,
    shard: Shard,
    threads: int,
    advance: Callable[[int], object],
) -> Outcome:
    """Write one output, unless a receipt shows that it is up to date.

    The outcome's value is for `write_receipts`.
    """
    output, input_version = storage_at(shard.output), storage_at(shard.source.path).version()

    def key(output_version: str | None) -> str | None:
        if input_version is None or output_version is None:
            return None  # When in doubt, the work is done again.
        return _digest(f"{fingerprint} {shard.source.path} {input_version} {output_version}")

    with suppress(*UNSOUND):
        receipt, rejects = _read(shard.receipt)
        version, time_ns = output.output_version()
        if (
            receipt["key"] is not None
            and receipt["key"] == key(version)
            and (not time_ns or time_ns <= storage_at(shard.receipt).output_version()[1])
            and len(rejects) == receipt["rejects_size"]
            and (may_reject or not rejects)
        ):
            return Outcome(Summary(1, 1, receipt["records"], receipt["rejected"]), rejects)

    reports = bytearray()
    allowance = Allowance(threads, reports.extend if may_reject else None, advance)
    summary = write_file([shard.source], shard.output, job, allowance, will_sync=True)
    version, time_ns = output.output_version()
    receipt = {
        "key": key(version),
        "input": shard.source.label,
        "records": summary.records,
        "rejected": summary.rejected,
        "rejects_size": len(reports),
    }
    content = json.dumps(receipt).encode() + b"\n" + reports
    return Outcome(summary, bytes(reports), (shard, content, time_ns))


def write_receipts(outcomes: Sequence[Outcome]) -> None:
    """Sync the new outputs and their folders, and only then vouch for them."""
    written = [outcome.value for outcome in outcomes if outcome.value is not None]
    if outputs := [shard.output for shard, _, _ in written]:
        storage_at(outputs[0]).sync(outputs)
    for shard, content, time_ns in written:
        receipt = storage_at(shard.receipt)
        with receipt.create() as file:
            file.write(content)
        receipt.set_time(time_ns)  # so that any later change to the output is newer


def find_orphans(folder: str, shards: Collection[Shard]) -> Iterator[str]:
    """The outputs of earlier runs whose inputs have gone."""
    others = storage_at(child(folder, RECEIPTS)).files_under().keys() - {s.receipt for s in shards}
    if not others:
        return
    bases = {without_secrets(shard.source.base) for shard in shards}
    searched = tuple(split_suffix(base)[0].rstrip("/") + "/" for base in bases)
    for output in sorted(storage_at(folder).files_under()):
        receipt = receipt_of(folder, output.removeprefix(folder).lstrip("/"))
        if receipt not in others:
            continue
        with suppress(*UNSOUND, OSError):
            path = _read(receipt)[0].get("input")  # which the first release didn't note
            # A receipt doesn't send us to a server that this run wasn't told of.
            if path and URL.match(path) and not path.startswith(searched):
                continue
            if path is None or not storage_at(path).exists():
                yield without_secrets(output)


def _read(receipt: str) -> tuple[dict[str, Any], bytes]:
    with storage_at(receipt).open() as file:
        return dict(json.loads(file.readline())), file.read()


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:32]
