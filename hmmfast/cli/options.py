"""Options and checks that several commands share."""

import codecs
import os
from collections.abc import Iterable
from pathlib import Path

import click


def text_encoding(ctx: click.Context, param: click.Parameter, name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"unknown encoding {name!r}; try gb18030 or big5") from None


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    default="utf-8",
    show_default=True,
    callback=text_encoding,
    help="Encoding of input that has no byte-order mark, such as gb18030 or big5.",
)
words_encoding_option = click.option(
    "--words-encoding",
    metavar="NAME",
    default="utf-8",
    show_default=True,
    callback=text_encoding,
    help="Encoding of word lists that have no byte-order mark.",
)
force_user_words_option = click.option(
    "--force-user-words",
    is_flag=True,
    help="Keep every match of a user word, even where it cuts through another word.",
)
threads_option = click.option(
    "--threads",
    "-j",
    metavar="N",
    type=click.IntRange(min=1),
    help="Number of threads.  [default: all cores]",
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Spread the input files over the workers of this Dask scheduler.",
)
user_dict_option = click.option(
    "--user-dict",
    "user_dicts",
    metavar="FILE",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Words to keep whole, one a line. May be repeated.",
)


def refuse_to_overwrite(
    output: str | os.PathLike[str] | None, inputs: Iterable[str | os.PathLike[str]]
) -> None:
    """Stop if `output` is one of `inputs`, under any name."""
    if output is None or not Path(output).is_file():
        return
    for path in map(Path, inputs):
        if path.exists() and path.samefile(output):
            raise click.ClickException(f"{output} is also an input; choose another output")
