"""`hmmfast train hmm`."""

from collections.abc import Callable
from pathlib import Path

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
UNLABELLED_ONLY = (
    *("n_states", "restarts", "iterations", "seed"),
    *("characters", "delimiter", "skip_lines", "skip_columns"),
)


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
@click.option("--characters", is_flag=True, help="Each character is a symbol. Reads FASTA too.")
@click.option(
    "--delimiter", "-d", metavar="CHAR", help="What separates symbols.  [default: spaces]"
)
@click.option("--missing", metavar="TEXT", multiple=True, help="Stands for a missing observation.")
@_number_option("--skip-lines", 0, None, "Lines of title or header to leave out.")
@_number_option("--skip-columns", 0, None, "Columns of row names to leave out.")
@click.option("--end", is_flag=True, help="Also learn in which states sequences end.")
@_number_option("--restarts", 1, 6, "Random models to start from.")
@_number_option("--iterations", 1, 500, "Most iterations of a restart.")
@_number_option("--seed", 0, 0, "Seed of the random models.")
@format_option
@column_options
@encoding_option
@threads_option
@click.pass_context
def command(
    context: click.Context,
    corpora: tuple[Path, ...],
    output: Path,
    n_states: int | None,
    labelled: bool,
    characters: bool,
    delimiter: str | None,
    missing: tuple[str, ...],
    skip_lines: int | None,
    skip_columns: int | None,
    end: bool,
    restarts: int,
    iterations: int,
    seed: int,
    format: str | None,
    column: str | None,
    word_column: int | None,
    encoding: str,
    threads: int | None,
) -> None:
    """Train an HMM on files with one sequence of symbols a line.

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
    if labelled:
        tagged = (
            [(None if symbol in missing else symbol, state) for symbol, state in pairs]
            for path in corpora
            for pairs in read_tagged(
                path, format=format, column=column, word_column=word_column, encoding=encoding
            )
        )
        hmm = HMM.from_labelled(tagged, end=end)
    elif n_states is None:
        raise click.UsageError("give --states N, or --labelled if the files name the states")
    elif characters and delimiter is not None:
        raise click.UsageError("give --characters or --delimiter, not both")
    else:
        delimiter = "" if characters else "\t" if delimiter == r"\t" else delimiter
        sequences = (
            sequence
            for path in corpora
            for sequence in read_sequences(
                path,
                delimiter=delimiter,
                missing=missing,
                encoding=encoding,
                skip_lines=skip_lines,
                skip_columns=skip_columns,
            )
        )
        hmm = HMM.from_unlabelled(
            sequences,
            n_states,
            seed,
            restarts=restarts,
            end=end,
            max_iterations=iterations,
            threads=threads,
        )
    hmm.save(output)
    summary = f"{output}: {len(hmm.states)} states, {len(hmm.symbols):,} symbols"
    if len(hmm.symbols) <= 12:  # Enough to show that a header was taken for a sequence.
        summary += f" ({' '.join(map(readable, hmm.symbols))})"
    if hmm.training:
        summary += f", log-likelihood {hmm.training.history[-1]:,.2f}; {hmm.training.reason}"
    click.echo(summary, err=True)
