"""`hmmfast explain`."""

from collections.abc import Hashable
from pathlib import Path

import click

from hmmfast import HMM, Segmenter
from hmmfast.cli.options import refuse_to_overwrite
from hmmfast.errors import ModelFileError
from hmmfast.models.explanation import readable


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option(
    "--model",
    "-m",
    metavar="MODEL",
    default="zh",
    show_default=True,
    help="A segmenter or an HMM: a bundled name or a file.",
)
@click.option("--missing", metavar="TEXT", multiple=True, help="Stands for a missing observation.")
@click.option(
    "--plot",
    metavar="FILE",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Also draw the trellis, as .png, .svg or .pdf.",
)
def command(text: tuple[str, ...], model: str, missing: tuple[str, ...], plot: Path | None) -> None:
    """Show the Viterbi trellis of a text, or of an HMM's symbols.

    \b
    hmmfast explain 小明是中国人
    hmmfast explain --model boxes.hmm red white red
    """
    refuse_to_overwrite(plot, [model])
    loaded = load(model)
    if isinstance(loaded, HMM):
        click.echo(explanation := loaded.explain(symbols(loaded, text, missing)))
    elif missing:
        raise click.UsageError("--missing applies to an HMM, not to a segmenter")
    else:
        click.echo(explanation := loaded.explain(" ".join(text)))
        click.echo(f"Words: {' / '.join(map(readable, loaded.cut(' '.join(text))))}")
    if plot:
        explanation.plot(plot)


def load(model: str) -> HMM | Segmenter:
    try:
        return Segmenter.load(model)
    except ModelFileError as error:
        if "holds a 'hmm' model" not in str(error):
            raise
    return HMM.load(model)


def symbols(hmm: HMM, arguments: tuple[str, ...], missing: tuple[str, ...]) -> list[Hashable]:
    """The model's symbols that are spelled like the arguments, or else like their parts."""
    known: dict[str, Hashable] = {str(symbol): symbol for symbol in hmm.symbols}
    by_character = all(isinstance(symbol, str) and len(symbol) == 1 for symbol in hmm.symbols)
    known.update(dict.fromkeys(missing))
    words = [word for text in arguments for word in ([text] if text in known else text.split())]
    if by_character:
        words = [part for word in words for part in ([word] if word in known else word)]
    return [known.get(word, word) for word in words]
