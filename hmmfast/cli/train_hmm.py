"""`hmmfast train hmm`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from hmmfast.cli.labelled_options import (
    Command,
    column_options,
    corpora_argument,
    format_option,
    model_output_option,
)
from hmmfast.cli.options import encoding_option, refuse_to_overwrite, threads_option
from hmmfast.models import HMM
from hmmfast.models.explanation import readable
from hmmfast.models.sequence_files import read_sequences
from hmmfast.text.labelled import read_tagged

LABELLED_ONLY = ("format", "column", "word_column")
LAYOUT = ("delimiter", "skip_lines", "skip_columns")
SEARCH = ("n_states", "restarts", "max_iterations", "seed")
UNLABELLED_ONLY = (*LAYOUT, *SEARCH, "characters")


def _number_option(
    names: str, least: int, default: int | None, help: str
) -> Callable[[Command], Command]:
    kind = click.IntRange(min=least)
    return click.option(
        *names.split(), metavar="N", type=kind, default=default, show_default=True, help=help
    )


@click.command()
@corpora_argument
@model_output_option
@_number_option("--states -n n_states", 1, None, "Number of hidden states.")
@click.option("--labelled", is_flag=True, help="Count symbol/STATE text, CoNLL-U or columns.")
@click.option("--characters", is_flag=True, help="Each character is a symbol.")
@click.option(
    "--delimiter", "-d", metavar="CHAR", help="What separates symbols.  [default: spaces]"
)
@click.option("--missing", metavar="TEXT", multiple=True, help="Stands for a missing observation.")
@_number_option("--skip-lines", 0, None, "Lines of title or header to leave out.")
@_number_option("--skip-columns", 0, None, "Columns of row names to leave out.")
@click.option("--end", is_flag=True, help="Also learn in which states sequences end.")
@_number_option("--restarts", 1, 6, "Random models to start from.")
@_number_option("--iterations max_iterations", 1, 500, "Most iterations of a restart.")
@_number_option("--seed", 0, 0, "Seed of the random models.")
@format_option
@column_options
@encoding_option
@threads_option
@click.pass_context
def command(
    context: click.Context,
    /,
    corpora: tuple[Path, ...],
    output: Path,
    labelled: bool,
    **options: Any,
) -> None:
    """Train an HMM on files with one sequence of symbols a line, or on FASTA.

    \b
    hmmfast train hmm rolls.txt --states 2 -o dice.hmm
    hmmfast train hmm tagged.txt --labelled -o tags.hmm
    """
    refuse_to_overwrite(output, corpora)
    if not output.parent.is_dir():  # Found now, and not after an hour of training.
        raise click.ClickException(f"{output.parent}: no such folder")
    for option in context.command.params:
        is_given = context.get_parameter_source(option.name or "") is not ParameterSource.DEFAULT
        if is_given and option.name in (UNLABELLED_ONLY if labelled else LABELLED_ONLY):
            raise click.UsageError(
                f"{option.opts[0]} doesn't apply {'with' if labelled else 'without'} --labelled"
            )
    hmm = _count_labelled(corpora, options) if labelled else _learn_unlabelled(corpora, options)
    hmm.save(output)
    summary = f"{output}: {len(hmm.states)} states, {len(hmm.symbols):,} symbols"
    if len(hmm.symbols) <= 12:  # Enough to show that a header was taken for a sequence.
        summary += f" ({' '.join(map(readable, hmm.symbols))})"
    if hmm.training:
        summary += f", log-likelihood {hmm.training.history[-1]:,.2f}; {hmm.training.reason}"
    click.echo(summary, err=True)


def _count_labelled(corpora: tuple[Path, ...], options: dict[str, Any]) -> HMM:
    reading = {name: options[name] for name in (*LABELLED_ONLY, "encoding")}
    tagged = (
        [(None if symbol in options["missing"] else symbol, state) for symbol, state in pairs]
        for path in corpora
        for pairs in read_tagged(path, **reading)
    )
    return HMM.from_labelled(tagged, end=options["end"])


def _learn_unlabelled(corpora: tuple[Path, ...], options: dict[str, Any]) -> HMM:
    if options["n_states"] is None:
        raise click.UsageError("give --states N, or --labelled if the files name the states")
    if options["characters"] and options["delimiter"] is not None:
        raise click.UsageError("give --characters or --delimiter, not both")
    reading = {name: options[name] for name in (*LAYOUT, "missing", "encoding")}
    if options["characters"] or reading["delimiter"] == r"\t":
        reading["delimiter"] = "" if options["characters"] else "\t"
    sequences = (sequence for path in corpora for sequence in read_sequences(path, **reading))
    learning = {name: options[name] for name in (*SEARCH, "end", "threads")}
    return HMM.from_unlabelled(sequences, **learning)
