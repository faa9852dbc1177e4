"""`hmmfast tag`"""

import re
from typing import Any

import click

from hmmfast import corpus
from hmmfast.cli import corpus_jobs
from hmmfast.cli.corpus_jobs import JIEBA, JIEBA_TAGGER


@click.command("tag")
@click.option(
    "--model",
    metavar="MODEL",
    help=f"Tagger: a bundled model's name, a model file, or {JIEBA}.  [default: zh; zh-entities"
    " for --entities; zh-pos for --keep-tags in lower case]",
)
@corpus_jobs.model_option("--segmenter", "What cuts raw text into words first")
@corpus_jobs.pretokenized_option
@click.option("--entities", is_flag=True, help="Give named entities, with their offsets.")
@click.option(
    "--keep-tags",
    metavar="TAG,...",
    multiple=True,
    callback=lambda ctx, param, lists: re.findall(r"[^\s,，]+", " ".join(lists)),
    help="Leave out words with any other tag.",
)
@corpus_jobs.input_options
@corpus_jobs.output_options
@corpus_jobs.run_options
def command(model: str | None, segmenter: str, **options: Any) -> None:
    """Tag each word with its part of speech, or whatever the model was trained on.

    Inputs and outputs are those of `segment`. A line of text gives a line of word/TAG pairs, or
    CoNLL-U or JSON Lines. A record of JSON, CSV, Excel or Parquet gets fields of tokens and tags.
    """
    if model is None:
        wants_pos = any(tag.islower() for tag in options["keep_tags"])
        model = "zh-entities" if options["entities"] else "zh-pos" if wants_pos else "zh"
    if model != JIEBA:
        corpus_jobs.run(corpus.convert_files, segmenter, model, **options)
    elif options["pretokenized"] or segmenter not in ("zh", JIEBA):
        raise click.UsageError("jieba cuts and tags in one step, so it takes only raw text")
    else:
        corpus_jobs.run(corpus.convert_files, JIEBA_TAGGER, **options)
