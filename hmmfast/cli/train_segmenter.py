"""`hmmfast train segmenter`."""

from functools import partial
from pathlib import Path

import click

from hmmfast.cli.labelled_options import corpora_argument, format_option, model_output_option
from hmmfast.cli.options import encoding_option, refuse_to_overwrite, scheduler_option
from hmmfast.corpus import sum_over_files
from hmmfast.text.labelled import read_words
from hmmfast.text.segmenter import Segmenter
from hmmfast.text.segmenter.counts import SegmenterCounts


@click.command("segmenter")
@corpora_argument
@model_output_option
@click.option(
    "--kind",
    type=click.Choice(["bigram", "classic"], case_sensitive=False),
    default="bigram",
    show_default=True,
    help="bigram is the more accurate; classic is the textbook model, and faster.",
)
@click.option(
    "--rules",
    is_flag=True,
    help="Keep Latin words, numbers and links whole, whatever the corpus does with them.",
)
@format_option
@encoding_option
@scheduler_option
def command(
    corpora: tuple[Path, ...],
    output: Path,
    kind: str,
    rules: bool,
    format: str | None,
    encoding: str,
    scheduler: str | None,
) -> None:
    """Train a segmenter on segmented text.

    A CORPUS holds words between spaces, word/TAG, CoNLL-U or columns, and may be compressed.
    """
    refuse_to_overwrite(output, corpora)
    count = partial(count_file, format=format, encoding=encoding)
    counts = sum_over_files(count, corpora, scheduler=scheduler)
    segmenter = Segmenter.from_counts(counts, kind, rules=rules)
    segmenter.save(output)
    click.echo(f"{output}: a {kind} segmenter of {len(segmenter.vocabulary):,} words", err=True)


def count_file(path: Path, format: str | None, encoding: str) -> SegmenterCounts:
    return Segmenter.count(read_words(path, format=format, encoding=encoding))
