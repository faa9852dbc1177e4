"""Rows as text: the cells that the docs page is made of, and a summary for the terminal."""

from collections.abc import Mapping
from typing import Any

from harness.results import Row, Timing


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 99.95 else f"{value:.3g}"


def speed(timing: Timing, unit: str) -> str:
    if timing.work is None:
        scales = ((1, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns"))
        scale, name = next((pair for pair in scales if timing.seconds >= pair[0]), scales[-1])
        return f"{three_digits(timing.seconds / scale)} {name}"
    scales = ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, ""))
    scale, prefix = next((pair for pair in scales if timing.rate >= pair[0]), scales[-1])
    number = three_digits(timing.rate / scale)
    return f"{number} {prefix}B/s" if unit == "B" else f"{number}{prefix} {unit}/s"


def figure(value: Any) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)


def listed(figures: Mapping[str, Any]) -> list[str]:
    return [f"{name} {figure(value)}" for name, value in figures.items()]


def result(timing: Timing, unit: str, *, with_memory: bool = True) -> str:
    if timing.seconds is None:
        return "missing"
    extras = listed(timing.figures)
    if with_memory and (timing.peak_bytes or 0) >= 1e6:
        extras.append(f"{timing.peak_bytes / 1e6:,.0f} MB")
    return speed(timing, unit) + (f" ({', '.join(extras)})" if extras else "")


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 9.95 else f"{ratio:.{1 if ratio >= 1 else 2}f}x"


def terminal(rows: list[Row]) -> str:
    """Every row, with the worst ratio last, where the eye lands."""
    lines = []
    for row in sorted(rows, key=lambda row: -(row.ratio or float("inf"))):
        ratio = f"{three_digits(row.ratio)}x" if row.ratio else ""
        target = ", ".join(filter(None, [row.target and f"{row.target:g}x", row.verdict]))
        results = [f"{timing.name}: {result(timing, row.unit)}" for timing in row.timings]
        lines.append(f"{ratio:>7} {target:<13} {row.title} [{row.size}]")
        lines.append(" " * 22 + "; ".join(results + listed(row.figures)))
    return "\n".join(lines)
