"""What the commands print: progress and summaries, and scores for people or for programs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from hmmfast.corpus import Summary

MAX_NAMED_FILES = 10


@contextmanager
def progress_bar() -> Iterator[Callable[[int, int | None], None]]:
    from tqdm import tqdm  # slow to import

    with tqdm(unit="B", unit_scale=True, leave=False, dynamic_ncols=True) as bar:

        def show(done: int, total: int | None) -> None:
            is_first, bar.total = bar.total is None and total is not None, total
            bar.update(done - bar.n)
            if is_first:
                bar.refresh()

        yield show


def describe(
    summary: "Summary", seconds: float, rejects: str | None, notes: Sequence[str] = ()
) -> str:
    """A run in one line, with the caller's `notes` at its end."""
    text = f"{counted(summary.records, 'record')} in {counted(summary.files, 'file')}"
    if summary.skipped:
        text += f" ({summary.skipped:,} skipped as up to date)"
    if rejects is not None:
        text += f"; {summary.rejected:,} rejected, in {rejects}"
    megabytes = summary.bytes_read / 1e6
    text += f"; read {megabytes:,.1f} MB in {seconds:,.1f} s ({megabytes / seconds:,.1f} MB/s)"
    return "; ".join([text, *notes])


def notes_on(summary: "Summary") -> Iterator[str]:
    """A line on each kind of file that the run passed over."""
    for paths, what in (
        (summary.left_out, "left out, as not data"),
        (summary.orphans, "in the output folder, but with no input any more"),
    ):
        if paths:
            n_more = len(paths) - MAX_NAMED_FILES
            more = f" and {n_more:,} more" if n_more > 0 else ""
            yield f"{len(paths):,} {what}: {', '.join(paths[:MAX_NAMED_FILES])}{more}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def print_json(report: Mapping[str, Any]) -> None:
    import orjson  # slow to import

    click.echo(orjson.dumps(report, option=orjson.OPT_INDENT_2))


def print_figures(figures: Mapping[str, float | None]) -> None:
    """One figure a line. None is a ratio with nothing to divide by."""
    width = max(map(len, figures))
    for name, value in figures.items():
        shown = "n/a" if value is None else f"{value:,}" if type(value) is int else f"{value:.4f}"
        label = name.replace("_", " ").replace("oov", "OOV").replace("f1", "F1")
        click.echo(f"{label:<{width}}  {shown:>10}")
