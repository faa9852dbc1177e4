"""`hmmfast tag`"""

from pathlib import Path
from typing import Any

import click

import hmmfast
from hmmfast import corpus
from hmmfast.cli import corpus_jobs
from hmmfast.cli.corpus_jobs import JIEBA


@click.command("tag")
@corpus_jobs.model_option("--model", "Tagger")
@corpus_jobs.model_option("--segmenter", "What cuts raw text into words first")
@corpus_jobs.pretokenized_option
@corpus_jobs.input_options
@corpus_jobs.output_options
@corpus_jobs.run_options
def command(
    model: str, segmenter: str, pretokenized: bool, user_dicts: tuple[Path, ...], **options: Any
) -> None:
    """Tag each word with its part of speech, or whatever the model was trained on.

    Inputs and outputs are those of `segment`. A line of text gives a line of word/TAG pairs, or
    CoNLL-U or JSON Lines. A record of JSON Lines, CSV or Parquet gets fields of tokens and tags.
    """
    encoding = options["encoding"]
    if model != JIEBA:
        words = corpus_jobs.load_segmenter(segmenter, user_dicts, encoding, pretokenized)
        models = [words, hmmfast.Tagger.load(model)]
    elif pretokenized or segmenter not in ("zh", JIEBA):
        raise click.UsageError("jieba cuts and tags in one step, so it takes only raw text")
    else:
        from hmmfast.compat.jieba import posseg

        models = [posseg.POSTokenizer(corpus_jobs.load_segmenter(JIEBA, user_dicts, encoding))]
    model_files = [Path(model), Path(segmenter), *user_dicts]
    corpus_jobs.run(corpus.convert_files, *models, model_files=model_files, **options)
