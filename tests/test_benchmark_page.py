"""What the benchmarks' harness promises of the figures that it publishes."""

from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture
def results(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return import_module("harness.results")


def area(results, ratios):
    def row(ratio):
        entrants = [("hmmfast", "ours", 1), ("snail", "peer", 1e4), ("hare", "peer", ratio)]
        timings = [results.Timing(name, role, 1, seconds=time) for name, role, time in entrants]
        return results.Row("bench_a", "test_a", f"job {ratio}", "usual", "B", timings=timings)

    return results.Area("Jobs", "", ["Python 3"], [row(ratio) for ratio in ratios])


def test_a_full_page_keeps_its_losses_and_shows_the_fastest_peer(results):
    text = import_module("harness.page").page([area(results, [*range(2, 400), 0.5])], "", "")
    assert 14_000 < len(text.encode()) < 15_000
    assert "| job 0.5 | 1 B/s | hare: 2 B/s | **0.50x** |" in text
    assert "snail" not in text
    assert text.endswith(" to 399x.\n")


def test_figures_of_another_machine_are_dropped(results, tmp_path):
    areas, path = {"bench_a": area(results, [2])}, tmp_path / "results.json"
    results.save(path, "one machine", areas)
    assert results.load(path, "one machine") == areas
    assert results.load(path, "another") == {}


def test_a_peer_on_a_slice_starts_only_once(results):
    timing = results.Timing("peer", "peer", work=10, seconds=3)
    timing.extend_to(100, startup=1)
    assert (timing.work, timing.seconds) == (100, 21)
