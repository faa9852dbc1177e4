"""`hmmfast segment`"""

from pathlib import Path
from typing import Any

import click

from hmmfast import corpus
from hmmfast.cli import corpus_jobs


@click.command("segment")
@corpus_jobs.model_option("--model", "Segmenter")
@corpus_jobs.input_options
@corpus_jobs.output_options
@corpus_jobs.run_options
def command(model: str, user_dicts: tuple[Path, ...], **options: Any) -> None:
    """Cut text into words.

    Each INPUT is a file, a glob, a folder or a URL; without any, standard input is read. A line
    of text gives a line of words. A record of JSON Lines, CSV or Parquet gets a new field.
    """
    segmenter = corpus_jobs.load_segmenter(model, user_dicts, options["encoding"])
    corpus_jobs.run(corpus.convert_files, segmenter, model_files=[model, *user_dicts], **options)
