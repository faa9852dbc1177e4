"""Print scores for people or for programs."""

from collections.abc import Mapping
from typing import Any

import click
import orjson


def print_json(report: Mapping[str, Any]) -> None:
    click.echo(orjson.dumps(report, option=orjson.OPT_INDENT_2))


def print_figures(figures: Mapping[str, float | None]) -> None:
    """One figure a line. None is a ratio with nothing to divide by."""
    width = max(map(len, figures))
    for name, value in figures.items():
        shown = "n/a" if value is None else f"{value:,}" if type(value) is int else f"{value:.4f}"
        label = name.replace("_", " ").replace("oov", "OOV").replace("f1", "F1")
        click.echo(f"{label:<{width}}  {shown:>10}")
