"""`hmmfast train tagger`."""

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

SHOWN_TAGS = 8


@click.command("tagger")
@corpora_argument
@model_output_option
@format_option
@column_options
@encoding_option
@scheduler_option
def command(corpora: tuple[Path, ...], output: Path, scheduler: str | None, **reading: Any) -> None:
    """Train a part-of-speech or entity tagger on tagged text.

    A CORPUS holds word/TAG, CoNLL-U or columns, and may be compressed.
    """
    refuse_to_overwrite(output, corpora)
    counts = sum_over_files(partial(count_file, **reading), corpora, scheduler=scheduler)
    tagger = Tagger.from_counts(counts)
    tagger.save(output)
    # Seeing a few tags shows at once whether the right column was read.
    shown = " ".join(tagger.tags[:SHOWN_TAGS]) + (" ..." if len(tagger.tags) > SHOWN_TAGS else "")
    click.echo(
        f"{output}: trained on {counts.n_words:,} words in {counts.n_sentences:,} sentences,"
        f" with {len(tagger.tags):,} tags ({shown})",
        err=True,
    )


def count_file(path: Path, **reading: Any) -> TagCounts:
    return Tagger.count(read_tagged(path, **reading))
