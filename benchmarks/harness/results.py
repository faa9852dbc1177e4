"""The rows that races record, and the file that keeps them between partial runs."""

import inspect
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pytest

from harness import machine


@dataclass
class Timing:
    """One contender's result. `seconds` is None when it isn't installed."""

    name: str
    role: str
    work: float | None
    is_process: bool = False
    seconds: float | None = None
    peak_bytes: int | None = None
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return (self.work or 1) / self.seconds

    def extend_to(self, work: float, startup: float) -> None:
        """From a slice to the whole job, which pays the seconds of `startup` only once."""
        self.seconds = startup + (self.seconds - startup) * work / self.work
        self.work = work


@dataclass
class Row:
    """One job. The first timing is hmmfast's; a row of plain figures has none."""

    area: str
    test: str
    title: str
    size: str
    unit: str = ""
    target: float | None = None
    threads: int = 1
    headline: bool = False
    timings: list[Timing] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)

    @property
    def best_peer(self) -> Timing | None:
        peers = [timing for timing in self.timings if timing.role == "peer" and timing.seconds]
        return max(peers, key=lambda timing: timing.rate, default=None)

    @property
    def ratio(self) -> float | None:
        return self.best_peer and self.timings[0].rate / self.best_peer.rate

    @property
    def verdict(self) -> str:
        if self.ratio is None:
            return ""
        if self.target is not None and self.ratio >= self.target:
            return "met"
        return "loss" if self.ratio < 1 else "missed" if self.target else ""


@dataclass
class Area:
    """The rows of one bench file. The file's docstring gives `heading` and `intro`."""

    heading: str
    intro: str
    versions: list[str]
    rows: list[Row]


def load(path: Path, hardware: str) -> dict[str, Area]:
    """The stored areas, unless another machine measured them."""
    stored = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    if stored.get("hardware") != hardware:
        return {}
    for area in stored["areas"].values():
        for row in area["rows"]:
            row["timings"] = [Timing(**timing) for timing in row["timings"]]
        area["rows"] = [Row(**row) for row in area["rows"]]
    return {name: Area(**area) for name, area in stored["areas"].items()}


def save(path: Path, hardware: str, areas: dict[str, Area]) -> None:
    stored = {"hardware": hardware, "areas": {name: asdict(areas[name]) for name in sorted(areas)}}
    text = json.dumps(stored, ensure_ascii=False, indent=1, default=float)
    path.write_text(text + "\n", encoding="utf-8")


def merge(
    areas: dict[str, Area], rows: list[Row], collected: list[pytest.Item], whole_files: bool
) -> None:
    """Put `rows` in place of the same tests' old rows, and drop those of tests that are gone."""
    for name in {row.area for row in rows}:
        tests = [test for test in collected if test.path.stem == name]
        fresh = [row for row in rows if row.area == name]
        rerun = {row.test for row in fresh}
        old = areas[name].rows if name in areas else []
        merged = [row for row in old if row.test not in rerun] + fresh
        order = [test.name for test in tests] if whole_files else [row.test for row in old + fresh]
        merged = sorted((r for r in merged if r.test in order), key=lambda r: order.index(r.test))
        heading, _, intro = (inspect.getdoc(tests[0].module) or name).partition("\n")
        areas[name] = Area(heading.rstrip("."), intro.strip(), machine.versions(), merged)
