"""Counts over files: word frequencies, and anything else that adds up."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import partial, reduce
from pathlib import Path
from typing import TypeVar

from hmmfast.corpus.formats import format_of
from hmmfast.corpus.formats.counts import write_counts
from hmmfast.corpus.io.locations import PathLike, as_location
from hmmfast.corpus.io.storage import create_file, storage_at
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.corpus.sources import Source, check_outputs, find_sources
from hmmfast.corpus.stream import Allowance, Summary, stream
from hmmfast.corpus.tasks import Outcome, Progress, Run
from hmmfast.errors import InputError
from hmmfast.text.bulk._counter import WordCounter

Counted = TypeVar("Counted")


def count_words(
    inputs: PathLike | Iterable[PathLike],
    job: Job,
    *,
    output: PathLike | None = None,
    top: int | None = None,
    min_count: int = 1,
    threads: int | None = None,
    scheduler: str | None = None,
    rejects: PathLike | None = None,
    progress: Progress | None = None,
) -> tuple[dict[str, int], Summary]:
    """How often each token occurs: commonest first, and ties in code point order.

    Only the `top` words with at least `min_count` are kept. They are also written to `output`,
    if given, in the format of its extension. The other arguments are those of `convert_files`.
    """
    run = Run(threads, scheduler, rejects, progress)
    output = None if output is None else as_location(output)
    totals: Counter[str] = Counter()
    with ExitStack() as stack:
        sources, left_out = stack.enter_context(find_sources(inputs, job))
        if scheduler is not None:
            sources = [source.absolute() for source in sources]
        check_outputs([output, run.rejects], sources)
        if output is not None:  # first, so that a mistyped folder doesn't cost a night's work
            storage_at(output).tidy([output])
            file = stack.enter_context(create_file(output))
        task = partial(_count_file, job, rejects is not None)
        summary = run.each_file(task, sources, sources, gather=totals.update)
        words = sorted(word for word, count in totals.items() if count >= min_count)
        words.sort(key=totals.__getitem__, reverse=True)
        counts = {word: totals[word] for word in words[:top]}
        if output is not None:
            write_counts(counts, file, format_of(output))
    return counts, replace(summary, left_out=left_out)


def _count_file(
    job: Job, may_reject: bool, source: Source, threads: int, advance: Callable[[int], object]
) -> Outcome:
    counters, reports = [], bytearray()

    def new_worker() -> Callable[[Records], None]:
        counter = WordCounter(job.word_cutter)
        counters.append(counter)
        return lambda records: counter.add(records.texts)

    allowance = Allowance(threads, reports.extend if may_reject else None, advance)
    summary = stream([source], job, allowance, new_worker)
    counts: Counter[str] = Counter()
    for counter in counters:
        counts.update(counter.counts(job.lowercase))
    return Outcome(summary, bytes(reports), counts)


def sum_over_files(
    count_file: Callable[[Path], Counted],
    paths: Iterable[PathLike],
    *,
    scheduler: str | None = None,
) -> Counted:
    """`count_file(first) + count_file(second) + ...`, here or on a Dask scheduler's workers.

    For a cluster, `count_file` and its results must pickle.
    """
    files = [Path(path) for path in paths]
    if not files:
        raise InputError("there are no inputs")
    if scheduler is None:
        return reduce(operator.add, map(count_file, files))
    from hmmfast.corpus.cluster import run_on_cluster  # needs Dask

    total: list[Counted] = []

    def add(counts: Counted) -> None:
        total[:] = [reduce(operator.add, [*total, counts])]

    run_on_cluster(count_file, [file.absolute() for file in files], add, scheduler)
    return total[0]
