"""`hmmfast evaluate segmenter`."""

from itertools import chain
from pathlib import Path

import click

from hmmfast.cli.corpus_jobs import load_segmenter
from hmmfast.cli.labelled_options import corpora_argument, format_option, json_option
from hmmfast.cli.options import (
    encoding_option,
    force_user_words_option,
    user_dict_option,
    words_encoding_option,
)
from hmmfast.cli.report import print_figures, print_json
from hmmfast.text.cutting.word_lists import read_word_list
from hmmfast.text.labelled import read_words
from hmmfast.text.metrics import score_segmenter


@click.command("segmenter")
@corpora_argument
@click.option(
    "--model", "-m", default="zh", show_default=True, help="A bundled name, a file, or jieba."
)
@user_dict_option
@force_user_words_option
@click.option(
    "--vocabulary",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="The words that don't count as OOV, one a line.  [default: the model's training words]",
)
@format_option
@encoding_option
@words_encoding_option
@json_option
def command(
    corpora: tuple[Path, ...],
    model: str,
    user_dicts: tuple[Path, ...],
    force_user_words: bool,
    vocabulary: Path | None,
    format: str | None,
    encoding: str,
    words_encoding: str,
    as_json: bool,
) -> None:
    """Score a segmenter against segmented text.

    Reports precision, recall and F1 over whole words, the recall of out-of-vocabulary words, and
    crossings: tokens that hold part of a word and reach beyond it.
    """
    user_lists = [read_word_list(path, words_encoding) for path in user_dicts]
    segmenter = load_segmenter(model, user_lists, force_user_words)
    if vocabulary:
        known = frozenset(read_word_list(vocabulary, words_encoding).words)
    elif hasattr(segmenter, "vocabulary"):
        known = segmenter.vocabulary
    else:
        segmenter.initialize()
        known = frozenset(word for word, count in segmenter.FREQ.items() if count)
    gold = chain.from_iterable(
        read_words(path, format=format, encoding=encoding) for path in corpora
    )
    scores = score_segmenter(segmenter.cutter().words_batch, gold, known.__contains__)
    if not scores.n_gold:
        raise click.ClickException(f"no words to score in {', '.join(map(str, corpora))}")
    figures = {
        "sentences": scores.n_sentences,
        "words": scores.n_gold,
        "precision": scores.precision,
        "recall": scores.recall,
        "f1": scores.f1,
        "oov_rate": scores.oov_rate,
        "oov_recall": scores.oov_recall,
        "crossings_per_1000": scores.crossings_per_1000,
    }
    (print_json if as_json else print_figures)(figures)
