"""Rows as text: a summary for the terminal, and the tables of docs/benchmarks.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from harness.chart import draw
from harness.results import Area, Row, Timing

INTRO = """\
# Benchmarks

<!-- Written by `pytest benchmarks --write-docs`. Edit the bench files, not this page. -->

![Speed of hmmfast over the fastest peer, job by job](benchmarks.png)

## Method

```sh
pip install '.[bench]'
pytest benchmarks
```

[benchmarks/README.md](../benchmarks/README.md) has the options, such as running on your own text.

- Each row times hmmfast and its peers on one job in one run. Everyone runs once first, which warms
  caches and compilers, and outputs are compared then. Where outputs differ by design, as between
  two segmenters, they aren't compared.
- A figure is the fastest of 4 to 50 rounds; a job that takes over three seconds gets one round. A
  slow peer may run on a slice of the input, and is then compared by rate.
- A command writes a new file in each round. Replacing a large one waits longer for the disk.
- A row with no ratio has no peer that does the job.
- Everything runs on one thread, held to one core, unless the row says otherwise.
- **Ratio** is hmmfast's speed over the fastest installed peer. Limits and baselines are in
  *italics* and don't count as peers.
- Memory, in brackets, is the peak of the whole process for a command. For a call it is the growth
  of the resident peak, result included. It is left out when under 1 MB.
"""
COLUMNS = ("Job", "Input", "hmmfast", "Fastest peer", "Ratio", "Target", "Others")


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


def listed(figures: Mapping[str, Any]) -> list[str]:
    return [
        f"{name} {value:.4g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in figures.items()
    ]


def result(timing: Timing, unit: str) -> str:
    if timing.seconds is None:
        return "missing"
    extras = listed(timing.figures)
    if (timing.peak_bytes or 0) >= 1e6:
        extras.append(f"{timing.peak_bytes / 1e6:,.0f} MB")
    return speed(timing, unit) + (f" ({', '.join(extras)})" if extras else "")


def cells(row: Row) -> list[str]:
    def named(timing: Timing) -> str:
        name = f"*{timing.name}*" if timing.role == "reference" else timing.name
        return f"{name}: {result(timing, row.unit)}"

    size = row.size + (f", {row.threads} cores" if row.threads > 1 else "")
    if not row.timings:
        return [row.title, size, ", ".join(listed(row.figures)), "", "", "", ""]
    ours, *others = row.timings
    target = [f"{row.target:g}x"] if row.target else []
    return [
        row.title,
        size,
        result(ours, row.unit),
        named(row.best_peer) if row.best_peer else "",
        f"**{three_digits(row.ratio)}x**" if row.ratio else "",
        ", ".join(filter(None, [*target, row.verdict])),
        "; ".join(named(timing) for timing in others if timing is not row.best_peer),
    ]


def terminal(rows: list[Row]) -> str:
    """Every row, with the worst ratio last, where the eye lands."""
    lines = []
    for row in sorted(rows, key=lambda row: -(row.ratio or float("inf"))):
        title, size, ours, peer, ratio, target, others = cells(row)
        lines.append(f"{ratio.strip('*'):>7} {target:<13} {title} [{size}]")
        lines.append(" " * 22 + "; ".join(filter(None, [f"hmmfast: {ours}", peer, others])))
    return "\n".join(lines)


def table(rows: list[Row]) -> str:
    lines = [COLUMNS, ["---"] * len(COLUMNS), *map(cells, rows)]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in line)} |" for line in lines)


def write_docs(areas: list[Area], folder: Path) -> None:
    setups: dict[str, list[str]] = {}
    for area in areas:
        setup = "{hardware}. {versions}.".format(**area.machine)
        setups.setdefault(setup, []).append(area.heading)
    parts = [INTRO.rstrip(), "## Hardware and versions"]
    for setup, headings in setups.items():
        parts.append(setup if len(setups) == 1 else f"{'; '.join(headings)}: {setup}")
    for area in areas:
        parts += [f"## {area.heading}", area.intro, table(area.rows)]
    text = "\n\n".join(filter(None, parts)) + "\n"
    (folder / "benchmarks.md").write_text(text, encoding="utf-8")
    draw(areas, folder / "benchmarks.png")
