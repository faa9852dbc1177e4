"""docs/benchmarks.md: the method, a chart and a table per job, within a limit of size."""

import itertools
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness import chart
from harness.report import figure, listed, result, times
from harness.results import Area, Row, Timing

MOST_BYTES = 14_900
FIRST_AREAS = ["bench_segmenter", "bench_corpus", "bench_tagger", "bench_jieba"]
OPENING = """\
# Benchmarks

<!-- Written by `pytest benchmarks --write-docs`. Edit the bench files, not this page. -->

![Speed of hmmfast over the fastest peer, job by job](benchmarks.png)

## Method

`pytest benchmarks` measured this on {hardware}, with {versions}.
[benchmarks/README.md](../benchmarks/README.md) says how to run it on your own text, and
[results.json](../benchmarks/results.json) has every row and every peer.

- A row times hmmfast and its peers in one run, on one core unless it says otherwise. Each peer has
  its best setting. **Ratio** is hmmfast's speed over the fastest peer; a loss is in bold. Names in
  *italics* are baselines that do another job.
- Everyone runs once to warm up, and outputs are compared then, unless the models differ. A figure
  is the fastest of up to 50 rounds; a job of over 2.5 s gets one. On a shared machine such as this,
  a ratio can move by a fifth between runs.
- A command is timed from start to exit, with its peak memory in brackets. A slow peer may run on a
  slice. A command's time is then scaled to the whole input, with its start-up counted once.
- The text is {text}
  Some of it also trained the bundled model. A larger file repeats it in order, so a line returns
  only after all the others. Short lines are its distinct clauses, long documents are its lines
  joined to 50 kB, traditional text is converted by character, and half-English text mixes in 1 MB
  of English sentences, which recur."""


def table(lines: Iterable[Sequence[str]]) -> str:
    head, *body = lines
    return "\n".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |"
        for line in [head, ["---"] * len(head), *body]
    )


def race_cells(row: Row) -> list[str]:
    """The fastest peer, and any whose accuracy was measured, since it may be the better choice."""

    def shown(timing: Timing) -> str:
        return result(timing, row.unit, with_memory=timing.is_process)

    ours, *others = (timing for timing in row.timings if timing.seconds)
    if best := row.best_peer:
        others = [best, *(timing for timing in others if timing.figures and timing is not best)]
    names = [f"*{other.name}*" if other.role == "reference" else other.name for other in others]
    peers = "; ".join(f"{name}: {shown(other)}" for name, other in zip(names, others, strict=True))
    ratio = "" if not best else times(row.ratio) if row.ratio >= 1 else f"**{times(row.ratio)}**"
    return [row.title, shown(ours), peers, ratio]


def notes(rows: list[Row]) -> Iterable[str]:
    """Neighbours with the same kinds of figures make a table."""
    for names, group in itertools.groupby(rows, key=lambda row: list(row.figures)):
        alike = list(group)
        if len(alike) == 1:
            yield f"{alike[0].title}: {', '.join(listed(alike[0].figures))}."
        else:
            body = [[row.title, *map(figure, row.figures.values())] for row in alike]
            yield table([["", *names], *body])


def section(area: Area, left_out: list[Row]) -> list[str]:
    hidden = {id(row) for row in left_out}
    if not (rows := [row for row in area.rows if id(row) not in hidden]):
        return []
    parts = [f"## {area.heading}", area.intro.partition("\n\n")[0]]
    if races := [race_cells(row) for row in rows if row.timings]:
        parts.append(table([["Job", "hmmfast", "Peer", "Ratio"], *races]))
    parts += notes([row for row in rows if not row.timings])
    if rest := [row for row in area.rows if id(row) in hidden]:
        ratios = sorted(row.ratio for row in rest if row.ratio)
        ends = " to ".join(dict.fromkeys(map(times, ratios[:1] + ratios[-1:])))
        parts.append(f"results.json has {len(rest)} more" + (f", at {ends}." if ends else "."))
    return parts


def least_needed_first(areas: list[Area]) -> list[Row]:
    """Rows without a peer go first, then the ends of the longest tables. Losses go last."""

    def need(row: Row, place: int) -> tuple[bool, bool, bool, bool, int]:
        is_loss = row.ratio is not None and row.ratio < 1
        return is_loss, row.headline, not row.timings, row.ratio is not None, -place

    ranked = [(need(row, place), row) for area in areas for place, row in enumerate(area.rows)]
    return [row for _, row in sorted(ranked, key=lambda pair: pair[0])]


def page(areas: list[Area], hardware: str, text: str) -> str:
    versions = dict.fromkeys(version for area in areas for version in area.versions)
    opening = OPENING.format(hardware=hardware, versions=", ".join(versions), text=text)
    order = least_needed_first(areas)
    for n_left_out in range(len(order) + 1):
        parts = [opening, *(part for area in areas for part in section(area, order[:n_left_out]))]
        whole = "\n\n".join(filter(None, parts)) + "\n"
        if len(whole.encode()) <= MOST_BYTES:
            return whole
    raise ValueError("the first paragraphs of the bench files' docstrings alone fill the page")


def write(areas: dict[str, Area], hardware: str, text: str, folder: Path) -> None:
    ordered = [areas[name] for name in dict.fromkeys(FIRST_AREAS + sorted(areas)) if name in areas]
    (folder / "benchmarks.md").write_text(page(ordered, hardware, text), encoding="utf-8")
    chart.draw(ordered, folder / "benchmarks.png")
