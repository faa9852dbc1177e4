"""`hmmfast train segmenter`."""

from functools import partial
from itertools import chain
from pathlib import Path

import click

from hmmfast.cli.labelled_options import corpora_argument, format_option, model_output_option
from hmmfast.cli.options import (
    encoding_option,
    refuse_to_overwrite,
    scheduler_option,
    words_encoding_option,
)
from hmmfast.corpus import sum_over_files
from hmmfast.text.cutting.word_lists import read_word_list
from hmmfast.text.labelled import read_words
from hmmfast.text.segmenter import Segmenter
from hmmfast.text.segmenter.counts import SegmenterCounts
from hmmfast.text.segmenter.model import PLAIN_LIST_COUNT
from hmmfast.text.segmenter.tables import KINDS


@click.command("segmenter")
@corpora_argument
@model_output_option
@click.option(
    "--kind",
    type=click.Choice(KINDS, case_sensitive=False),
    help="crf knows whole words, and is the most accurate; bigram trains fastest; classic is the"
    " textbook model.  [default: bigram, or crf with --words or --base]",
)
@click.option(
    "--words",
    "word_files",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="More words for a crf model to know, one a line, with or without counts. May be repeated.",
)
@click.option(
    "--base",
    metavar="MODEL",
    help="Adapt this segmenter, such as zh, to the corpus. It keeps its rules and what it knows.",
)
@click.option(
    "--rules",
    is_flag=True,
    help="Part punctuation and keep Latin words, numbers and links whole, by rule.",
)
@format_option
@encoding_option
@words_encoding_option
@scheduler_option
def command(
    corpora: tuple[Path, ...],
    output: Path,
    kind: str | None,
    word_files: tuple[Path, ...],
    base: str | None,
    rules: bool,
    format: str | None,
    encoding: str,
    words_encoding: str,
    scheduler: str | None,
) -> None:
    """Train a segmenter on segmented text.

    A CORPUS holds words between spaces, word/TAG, CoNLL-U or columns, and may be compressed.
    """
    kind = kind or ("crf" if word_files or base else "bigram")
    if kind != "crf" and (word_files or base):
        raise click.UsageError(f"--words and --base make a crf model, not a {kind} one")
    if base and word_files:
        raise click.UsageError("--base takes no --words; give them to `segment` with --user-dict")
    if kind == "crf" and scheduler:
        raise click.UsageError("a crf model trains on one machine; leave out --scheduler")
    refuse_to_overwrite(output, [*corpora, *word_files, *([base] if base else [])])

    sentences = chain.from_iterable(
        read_words(path, format=format, encoding=encoding) for path in corpora
    )
    if base:
        segmenter = Segmenter.load(base)
        if rules and not segmenter.rules:
            raise click.UsageError(f"{base} has no rules, and adapting can't add them")
        segmenter = segmenter.adapt(sentences)
    elif kind == "crf":
        words = {
            word: PLAIN_LIST_COUNT if count is None else count
            for path in word_files
            for word, count, _ in read_word_list(path, words_encoding).entries
        }
        segmenter = Segmenter.train(sentences, kind, words=words, rules=rules)
    else:
        count_one = partial(count_file, format=format, encoding=encoding)
        counts = sum_over_files(count_one, corpora, scheduler=scheduler)
        segmenter = Segmenter.from_counts(counts, kind, rules=rules)
    segmenter.save(output)
    click.echo(f"{output}: a {kind} segmenter of {len(segmenter.vocabulary):,} words", err=True)


def count_file(path: Path, format: str | None, encoding: str) -> SegmenterCounts:
    return Segmenter.count(read_words(path, format=format, encoding=encoding))
