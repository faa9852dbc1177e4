"""What `segment`, `tag` and `count` share: their options, models, progress bar and summary."""

import sys
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import click

import hmmfast
from hmmfast import corpus
from hmmfast.cli.options import (
    encoding_option,
    refuse_to_overwrite,
    scheduler_option,
    threads_option,
    user_dict_option,
)
from hmmfast.cli.report import describe, notes_on, progress_bar
from hmmfast.text.cutting.word_lists import read_dictionary

JIEBA = "jieba"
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
    click.option(
        "--format",
        type=click.Choice(corpus.INPUT_FORMATS, case_sensitive=False),
        help="Format of the input.  [default: by extension, else text]",
    ),
    encoding_option,
    click.option("--field", metavar="NAME", help="Field that holds the text.  [default: text]"),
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
        help="File, or folder that mirrors the inputs.  [default: standard output]",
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


def word_list_encoding(path: Path, encoding: str) -> str:
    """`--encoding`, unless the list is UTF-8, which that would silently turn into other words."""
    if encoding != "utf-8":
        with suppress(hmmfast.InputError):
            read_dictionary(path)
            return "utf-8"
    return encoding


def load_segmenter(
    name: str, user_dicts: Sequence[Path], encoding: str, pretokenized: bool = False
) -> Any:
    if pretokenized:
        if user_dicts or name != "zh":
            raise click.UsageError("--pretokenized text needs no segmenter or --user-dict")
        return None
    if name == JIEBA:
        from hmmfast.compat import jieba

        tokenizer = jieba.Tokenizer()
        for path in user_dicts:
            tokenizer.load_userdict(str(path), encoding=word_list_encoding(path, encoding))
        return tokenizer
    segmenter = hmmfast.Segmenter.load(name)
    for path in user_dicts:
        segmenter = segmenter.with_dictionary(path, word_list_encoding(path, encoding))
    return segmenter


def run(
    action: Callable[..., corpus.Summary],
    segmenter: Any,
    tagger: Any = None,
    *,
    model_files: Sequence[str | Path],
    inputs: Sequence[str],
    output: str,
    encoding: str,
    stop_words: Sequence[Path],
    rejects: str | None,
    threads: int | None,
    scheduler: str | None,
    quiet: bool,
    **job_options: Any,
) -> None:
    """Call `action`, which takes what `corpus.convert_files` takes, and report on it."""
    for path in output, rejects:
        refuse_to_overwrite(path, [*model_files, *stop_words])
    lists = (read_dictionary(path, word_list_encoding(path, encoding)) for path in stop_words)
    words = [word for words in lists for word in words]
    job = corpus.Job(segmenter, tagger, encoding=encoding, stop_words=words, **job_options)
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
        click.echo(describe(summary, time.perf_counter() - started, rejects), err=True)
    for note in () if quiet else notes_on(summary):
        click.echo(note, err=True)
