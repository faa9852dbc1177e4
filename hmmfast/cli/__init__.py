"""The `hmmfast` command. Each module here defines one subcommand, called `command`."""

import os
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

import hmmfast
from hmmfast._native.system import BROKEN_PIPE_EXIT, STOP_SIGNALS, is_broken_pipe, use_utf8_streams
from hmmfast.errors import HmmfastError


class LazyGroup(click.Group):
    """Imports a subcommand only to run it, so that `segment` doesn't wait for NumPy."""

    def __init__(self, *args: Any, prefix: str = "", names: Iterable[str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules = {name: f"{__name__}.{prefix}{name}" for name in names}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.modules, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return self.commands.get(cmd_name)
        command: click.Command = import_module(self.modules[cmd_name]).command
        return command


class Program(LazyGroup):
    """Ends every expected failure with one line, or quietly, and the usual exit code."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        use_utf8_streams()
        # On Windows click would expand every argument, even a delimiter. The commands do paths.
        return super().main(*args, **{"windows_expand_args": False, **kwargs})

    def invoke(self, ctx: click.Context) -> None:
        try:
            with unwinding_when_told_to_stop():
                super().invoke(ctx)
            flush_stdout()
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)
        except HmmfastError as error:
            raise click.ClickException(str(error)) from error
        except MemoryError as error:
            raise click.ClickException("out of memory") from error
        except OSError as error:
            if is_broken_pipe(error):
                discard_stdout()
                ctx.exit(BROKEN_PIPE_EXIT)
            try:
                flush_stdout()
            except OSError:
                discard_stdout()
            place = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{place}{error.strerror or error}") from error


@contextmanager
def unwinding_when_told_to_stop() -> Iterator[None]:
    """Treat SIGTERM as Ctrl-C is treated, so that it leaves no partial file."""
    numbers = STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    before = {n: signal.signal(n, lambda number, frame: sys.exit(128 + number)) for n in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def flush_stdout() -> None:
    if sys.stdout is not None:  # a service may have none
        sys.stdout.flush()


def discard_stdout() -> None:
    """Stop Python from failing on the same unwritable output again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


@click.group(
    cls=Program,
    names=["segment", "tag", "count", "explain", "info"],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(hmmfast.__version__, prog_name="hmmfast")
def main() -> None:
    """Segment and tag text with hidden Markov models."""


@main.group(cls=LazyGroup, prefix="train_", names=["segmenter", "tagger", "hmm"])
def train() -> None:
    """Train a model on your own data."""


@main.group(cls=LazyGroup, prefix="evaluate_", names=["segmenter", "tagger"])
def evaluate() -> None:
    """Score a model against labelled text."""
