"""What `segment`, `tag` and `count` share: their options, word lists and models, and the run."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

import hmmfast
from hmmfast import corpus
from hmmfast.cli.options import (
    encoding_option,
    force_user_words_option,
    refuse_to_overwrite,
    scheduler_option,
    threads_option,
    user_dict_option,
    words_encoding_option,
)
from hmmfast.cli.report import counted, describe, notes_on, progress_bar
from hmmfast.text.cutting.word_lists import WordList, read_word_list

JIEBA, JIEBA_TAGGER = "jieba", "jieba.posseg"
Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def combined(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def model_option(name: str, what: str) -> Decorator:
    return click.option(
        name,
        metavar="MODEL",
        default="zh",
        show_default=True,
        help=f"{what}: a bundled model's name, a model file, or {JIEBA}.",
    )


pretokenized_option = click.option(
    "--pretokenized", is_flag=True, help="The text is already split into words at whitespace."
)
input_options = combined(
    click.argument("inputs", metavar="[INPUT]...", nargs=-1),
    user_dict_option,
    force_user_words_option,
    click.option(
        "--format",
        type=click.Choice(corpus.INPUT_FORMATS, case_sensitive=False),
        help="Format of the input.  [default: by extension, else text]",
    ),
    encoding_option,
    words_encoding_option,
    click.option(
        "--field",
        metavar="NAME",
        multiple=True,
        help="Field that holds the text, such as title or meta.note. May be repeated."
        "  [default: text]",
    ),
    click.option("--search", is_flag=True, help="Add the words inside and across the tokens."),
    click.option("--sentences", is_flag=True, help="Split each text into sentences first."),
    click.option("--lowercase", is_flag=True, help="Give the tokens in lower case."),
    click.option("--drop-punctuation", is_flag=True, help="Leave out punctuation."),
    click.option(
        "--stop-words",
        metavar="FILE",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Words to leave out, one a line. May be repeated.",
    ),
)
output_options = combined(
    click.option(
        "--output",
        "-o",
        metavar="PATH",
        default="-",
        help="File, or a folder with a file for each input.  [default: standard output]",
    ),
    click.option(
        "--output-format",
        type=click.Choice(corpus.OUTPUT_FORMATS, case_sensitive=False),
        help="Format of the output.  [default: by extension, else the input's]",
    ),
    click.option(
        "--output-field",
        metavar="NAME",
        default="tokens",
        show_default=True,
        help="New field for the tokens.",
    ),
    click.option(
        "--delimiter",
        "-d",
        metavar="TEXT",
        default=" ",
        callback=lambda ctx, param, text: text.replace("\\t", "\t"),
        help="What joins tokens in text and CSV.  [default: a space]",
    ),
    click.option("--offsets", is_flag=True, help="Add each token's start and end."),
)
run_options = combined(
    click.option("--rejects", metavar="FILE", help="Write bad records here and carry on."),
    threads_option,
    scheduler_option,
    click.option("--quiet", "-q", is_flag=True, help="Show no progress bar and no summary."),
)


def load_segmenter(name: str | None, user_lists: Sequence[WordList], force: bool) -> Any:
    """No name stands for text that is split already."""
    if name is None:
        return None
    if name in (JIEBA, JIEBA_TAGGER):
        if force:
            raise click.UsageError("jieba can't force user words; give them a high count instead")
        from hmmfast.compat import jieba

        tokenizer = jieba.Tokenizer()
        for word_list in user_lists:
            for entry in word_list.entries:
                tokenizer.add_word(*entry)
        if name == JIEBA:
            return tokenizer
        from hmmfast.compat.jieba import posseg

        return posseg.POSTokenizer(tokenizer)
    segmenter = hmmfast.Segmenter.load(name)
    words = [word for word_list in user_lists for word in word_list.words]
    return segmenter.with_words(words, force=force) if user_lists else segmenter


def describe_lists(lists: Sequence[WordList], noun: str) -> list[str]:
    """For the summary, so that a list that was not understood gets noticed."""
    text = f"{counted(sum(len(each.words) for each in lists), noun)} read"
    if n_left_out := sum(len(each.left_out) for each in lists):
        text += f", {n_left_out:,} left out for a count of 0"
    return [text] if lists else []


def run(
    action: Callable[..., corpus.Summary],
    segmenter: str,
    tagger: str | None = None,
    *,
    pretokenized: bool = False,
    inputs: Sequence[str],
    output: str,
    user_dicts: Sequence[Path],
    force_user_words: bool,
    stop_words: Sequence[Path],
    words_encoding: str,
    rejects: str | None,
    threads: int | None,
    scheduler: str | None,
    quiet: bool,
    **job_options: Any,
) -> None:
    """Call `action`, which takes what `corpus.convert_files` takes, and report on it."""
    if pretokenized and (segmenter != "zh" or (user_dicts and tagger is None)):
        raise click.UsageError("--pretokenized text needs no segmenter or --user-dict")
    for path in output, rejects:
        refuse_to_overwrite(path, [segmenter, tagger or segmenter, *user_dicts, *stop_words])
    user_lists, stop_lists = (
        [read_word_list(path, words_encoding) for path in paths]
        for paths in (user_dicts, stop_words)
    )
    models = [load_segmenter(None if pretokenized else segmenter, user_lists, force_user_words)]
    if tagger is not None:
        models.append(hmmfast.Tagger.load(tagger))
        job_options["word_tags"] = {w: tag for each in user_lists for w, tag in each.tags.items()}
    words = [word for word_list in stop_lists for word in word_list.words]
    job = corpus.Job(*models, stop_words=words, **job_options)
    # A bar would get in the way of text that is typed or shown on the same terminal.
    uses_terminal = (output == "-" and sys.stdout.isatty()) or (not inputs and sys.stdin.isatty())
    has_bar = sys.stderr.isatty() and not uses_terminal and not quiet

    started = time.perf_counter()
    with progress_bar() if has_bar else nullcontext() as progress:
        summary = action(
            inputs or ["-"],
            output=output,
            job=job,
            threads=threads,
            scheduler=scheduler,
            rejects=rejects,
            progress=progress,
        )
    if summary.rejected or not (quiet or output == "-"):
        notes = describe_lists(user_lists, "user word") + describe_lists(stop_lists, "stop word")
        click.echo(describe(summary, time.perf_counter() - started, rejects, notes), err=True)
    for note in () if quiet else notes_on(summary):
        click.echo(note, err=True)
