"""`hmmfast segment`"""

from typing import Any

import click

from hmmfast import corpus
from hmmfast.cli import corpus_jobs


@click.command("segment")
@corpus_jobs.model_option("--model", "Segmenter")
@corpus_jobs.input_options
@corpus_jobs.output_options
@corpus_jobs.run_options
def command(model: str, **options: Any) -> None:
    """Cut text into words.

    Each INPUT is a file, a glob, a folder or a URL; without any, standard input is read. A line
    of text gives a line of words. A record of JSON, CSV, Excel or Parquet gets a new field.
    """
    corpus_jobs.run(corpus.convert_files, model, **options)
