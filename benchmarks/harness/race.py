"""Run hmmfast and its peers on one job: check that they agree, then time each."""

import copy
from collections.abc import Callable, Mapping
from typing import Any

import pytest

from harness import machine
from harness.contenders import Agree, Call, Command, same
from harness.results import Row, Timing

Entrant = Call | Command | Callable[[], Any]
SHORTEST_ROUND = 1e-3
MOST_ROUNDS = 50
# A call this long evens out most noise by itself.
LONG_CALL = 0.5


def sizes(tiny: int, usual: int) -> pytest.MarkDecorator:
    """Run a test with each `size`: tiny, usual, and ten times that."""
    tiniest = pytest.param(tiny, marks=pytest.mark.tiny)
    largest = pytest.param(10 * usual, marks=pytest.mark.large)
    return pytest.mark.parametrize("size", [tiniest, usual, largest])


class Race:
    def __init__(self, benchmark: Any, test: pytest.Item, budget: float, rows: list[Row]) -> None:
        self._benchmark, self._test, self._budget, self._rows = benchmark, test, budget, rows
        self._unused = copy.copy(benchmark)

    def __call__(
        self,
        title: str,
        ours: Entrant,
        peers: Mapping[str, Entrant] | None = None,
        *,
        references: Mapping[str, Entrant] | None = None,
        work: float | None = None,
        unit: str = "B",
        target: float | None = None,
        agree: Agree | None = same,
        threads: int = 1,
        headline: bool = False,
    ) -> Row:
        """Time one job and record it as a row.

        `target` is the wanted speed over the fastest of `peers`. `references` are limits and
        baselines: shown, but neither compared nor counted. `work` is the job's size in `unit`s,
        which turns times into rates. `agree(ours, theirs)` checks each peer's output; pass None
        where outputs differ by design, and give accuracy as `figures`. `headline` rows are charted.
        """
        if threads > machine.core_count():
            pytest.skip(f"needs {threads} cores")
        row = self._row(title, unit=unit, target=target, threads=threads, headline=headline)
        entrants = [("hmmfast", "ours", ours)]
        entrants += [(name, "peer", peer) for name, peer in (peers or {}).items()]
        entrants += [(name, "reference", other) for name, other in (references or {}).items()]
        with machine.on_cores(threads):
            ready = self._warm_up(row, entrants, work, agree)
            for timing, contender in ready:
                peak = contender.watch_memory()
                timing.seconds = self._time(f"{title}: {timing.name}", contender)
                timing.peak_bytes = peak()
                if isinstance(contender, Command) and contender.startup:
                    start = self._time(f"{title}: {timing.name}, start-up", contender.startup)
                    assert start < timing.seconds / 2, f"{timing.name} needs a larger slice"
                    timing.extend_to(work, start)
        self._rows.append(row)
        return row

    def note(self, title: str, figures: Mapping[str, Any]) -> None:
        """Record figures that aren't times, such as accuracy or memory."""
        self._rows.append(self._row(title, figures=dict(figures)))
        self._benchmark.pedantic(lambda: None)  # The plugin warns of a fixture left unused.
        self._benchmark = copy.copy(self._unused)

    def _row(self, title: str, **fields: Any) -> Row:
        marked = (size for size in ("tiny", "large") if self._test.get_closest_marker(size))
        return Row(self._test.path.stem, self._test.name, title, next(marked, "usual"), **fields)

    def _warm_up(
        self,
        row: Row,
        entrants: list[tuple[str, str, Entrant]],
        work: float | None,
        agree: Agree | None,
    ) -> list[tuple[Timing, Call | Command]]:
        """Run everyone once and compare outputs. Return those that are installed."""
        ready = []
        for name, role, entrant in entrants:
            contender = entrant if isinstance(entrant, Call | Command) else Call(entrant)
            assert work or not contender.work, f"{name} runs on a slice, so the race needs `work`"
            timing = Timing(name, role, contender.work or work, isinstance(contender, Command))
            row.timings.append(timing)
            try:
                output = contender.warm_up()
            except ModuleNotFoundError:
                if role == "ours":
                    raise
                continue
            if role == "ours":
                expected = output
            elif check := contender.agree or (role == "peer" and agree):
                assert check(expected, output), f"{row.title}: {name} gives another result"
            figures = contender.figures
            timing.figures = dict(figures(output) if callable(figures) else figures)
            ready.append((timing, contender))
        return ready

    def _time(self, name: str, contender: Call | Command) -> float:
        """The seconds of one call in the fastest round."""
        run = contender.run
        setup = contender.remove_output if isinstance(contender, Command) else None

        def run_and_drop() -> None:
            run()  # The plugin would keep one result alive while the next is made.

        first = self._rounds(f"{name} (first round)", run_and_drop, setup=setup)
        if first > max(5 * LONG_CALL, self._budget):
            return first
        calls = 1 if setup else max(1, int(SHORTEST_ROUND / first))
        fewest = 1 if first > LONG_CALL else 3
        rounds = min(MOST_ROUNDS, max(fewest, int(self._budget / (first * calls))))
        timed = run if calls > 1 else run_and_drop
        return min(first, self._rounds(name, timed, setup=setup, rounds=rounds, iterations=calls))

    def _rounds(self, name: str, run: Callable[[], Any], **options: Any) -> float:
        # A benchmark fixture times one function, so each timing gets a copy of its own.
        benchmark, self._benchmark = self._benchmark, copy.copy(self._unused)
        benchmark.name, benchmark.fullname = name, f"{self._test.nodeid}::{name}"
        benchmark.group = self._test.name
        benchmark.pedantic(run, **options)
        return benchmark.stats.stats.min
