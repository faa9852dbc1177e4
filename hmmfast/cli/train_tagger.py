"""`hmmfast train tagger`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import click

from hmmfast.cli.labelled_options import (
    column_options,
    corpora_argument,
    format_option,
    model_output_option,
)
from hmmfast.cli.options import encoding_option, refuse_to_overwrite, scheduler_option
from hmmfast.corpus import sum_over_files
from hmmfast.text.labelled import read_tagged
from hmmfast.text.tagger import Tagger
from hmmfast.text.tagger.counts import TagCounts
from hmmfast.text.tagger.model import KINDS

SHOWN_TAGS = 8


@click.command("tagger")
@corpora_argument
@model_output_option
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    default=KINDS[0],
    show_default=True,
    help="hmm counts. crf is more accurate, and slower to train and to run.",
)
@format_option
@column_options
@encoding_option
@scheduler_option
def command(
    corpora: tuple[Path, ...], output: Path, kind: str, scheduler: str | None, **reading: Any
) -> None:
    """Train a part-of-speech or entity tagger on tagged text.

    A CORPUS holds word/TAG, CoNLL-U or columns, and may be compressed.
    """
    refuse_to_overwrite(output, corpora)
    if kind == "hmm":
        counts = sum_over_files(partial(count_file, **reading), corpora, scheduler=scheduler)
        tagger = Tagger.from_counts(counts)
        n_words, n_sentences = counts.n_words, counts.n_sentences
    elif scheduler is not None:
        raise click.UsageError("a crf trains on one machine; leave out --scheduler")
    else:
        lengths: list[int] = []
        tagger = Tagger.train(read_measuring(corpora, lengths, **reading), kind)
        n_words, n_sentences = sum(lengths), len(lengths)
    tagger.save(output)
    # Seeing a few tags shows at once whether the right column was read.
    shown = " ".join(tagger.tags[:SHOWN_TAGS]) + (" ..." if len(tagger.tags) > SHOWN_TAGS else "")
    click.echo(
        f"{output}: trained on {n_words:,} words in {n_sentences:,} sentences,"
        f" with {len(tagger.tags):,} tags ({shown})",
        err=True,
    )


def count_file(path: Path, **reading: Any) -> TagCounts:
    return Tagger.count(read_tagged(path, **reading))


def read_measuring(
    corpora: tuple[Path, ...], lengths: list[int], **reading: Any
) -> Iterator[list[tuple[str, str]]]:
    for path in corpora:
        for sentence in read_tagged(path, **reading):
            lengths.append(len(sentence))
            yield sentence
