"""Arguments of the commands that read labelled corpora."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from hmmfast._native.system import expand_wildcards
from hmmfast.text.labelled import FORMATS

Command = TypeVar("Command", bound=Callable[..., object])

corpora_argument = click.argument(
    "corpora",
    metavar="CORPUS...",
    nargs=-1,
    required=True,
    type=click.Path(),
    callback=lambda context, parameter, names: tuple(map(Path, expand_wildcards(names))),
)
model_output_option = click.option(
    "--output",
    "-o",
    metavar="MODEL",
    required=True,
    type=click.Path(path_type=Path, dir_okay=False),
    help="The model file to write.",
)
format_option = click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="Format of the corpus.  [default: told from its name and contents]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the scores as JSON.")


def column_options(command: Command) -> Command:
    """Adds `column` and `word_column`, as `read_tagged` takes them."""
    column = click.option(
        "--column",
        metavar="N|NAME",
        help="The column of tags: a number from 1, or a name such as xpos or ner_tags."
        "  [default: upos, or the column after the words]",
    )
    word_column = click.option(
        "--word-column",
        metavar="N",
        type=click.IntRange(min=1),
        help="The column of words in a column file.  [default: 1, or 2 after line numbers]",
    )
    return column(word_column(command))
