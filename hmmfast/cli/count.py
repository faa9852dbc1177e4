"""`hmmfast count`"""

from typing import Any

import click

from hmmfast import corpus
from hmmfast.cli import corpus_jobs


@click.command("count")
@corpus_jobs.model_option("--model", "Segmenter")
@corpus_jobs.pretokenized_option
@corpus_jobs.input_options
@click.option(
    "--output",
    "-o",
    metavar="FILE",
    default="-",
    help="Text, CSV, TSV, JSON Lines, Excel or Parquet, by extension.  [default: standard output]",
)
@click.option("--top", metavar="N", type=click.IntRange(min=1), help="Keep the N commonest words.")
@click.option(
    "--min-count",
    metavar="N",
    type=click.IntRange(min=1),
    default=1,
    help="Keep words that occur at least N times.",
)
@corpus_jobs.run_options
def command(model: str, top: int | None, min_count: int, **options: Any) -> None:
    """Count words, commonest first.

    Inputs are those of `segment`. Each line of the output has a word, a tab and its count.
    """

    def count(*args: Any, **kwargs: Any) -> corpus.Summary:
        return corpus.count_words(*args, top=top, min_count=min_count, **kwargs)[1]

    corpus_jobs.run(count, model, **options)
