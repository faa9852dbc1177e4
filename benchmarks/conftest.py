"""The options, fixtures and hooks of `pytest benchmarks`. See README.md in this folder."""

import os
from pathlib import Path

import pytest
from harness import machine, report, results, texts
from harness.race import Race
from threadpoolctl import threadpool_limits

# The variables reach the libraries that load from now on, and child processes. A pytest plugin may
# have loaded NumPy already, whose spare BLAS threads would spin on the core being timed.
os.environ.update(machine.ONE_THREAD)
threadpool_limits(1)

HERE = Path(__file__).parent
ROWS: list[results.Row] = []
COLLECTED: list[pytest.Item] = []


def pytest_addoption(parser):
    option = parser.getgroup("hmmfast benchmarks").addoption
    option("--large", action="store_true", help="also run the ten-times-usual inputs")
    option("--corpus", type=Path, help="time the text rows on this UTF-8 file, one text a line")
    option("--budget", type=float, default=0.3, help="seconds of rounds for each contender")
    option("--write-docs", action="store_true", help="update results.json and docs/benchmarks.*")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    COLLECTED.extend(items)
    for item in items:
        if item.get_closest_marker("large") and not config.option.large:
            item.add_marker(pytest.mark.skip(reason="needs --large"))


def pytest_terminal_summary(terminalreporter, config):
    if ROWS:
        terminalreporter.section("races")
        terminalreporter.line(report.terminal(ROWS))
    if config.option.write_docs:
        whole_files = not any("::" in argument for argument in config.args)
        areas = results.merge(HERE / "results.json", ROWS, COLLECTED, whole_files)
        report.write_docs(areas, HERE.parent / "docs")
        terminalreporter.line("wrote benchmarks/results.json and docs/benchmarks.md")


@pytest.fixture
def race(benchmark, request):
    """Call it to time hmmfast beside its peers; `race.note` records figures with no timing."""
    return Race(benchmark, request.node, request.config.option.budget, ROWS)


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora. Rows that need it are skipped without it."""
    return texts.corpora_folder() or pytest.skip("set HMMFAST_DATA to the public corpora")


@pytest.fixture(scope="session")
def peoples_daily():
    """People's Daily, January 1998, as sentences of (word, tag)."""
    return texts.peoples_daily()


@pytest.fixture(scope="session")
def lines(request):
    """Real Chinese text: distinct lines in a seeded shuffle, or the lines of --corpus."""
    corpus = request.config.option.corpus
    return texts.read_lines(corpus) if corpus else texts.news_and_reviews()


@pytest.fixture(scope="session")
def text_file(lines, tmp_path_factory):
    """`text_file(megabytes)` is a UTF-8 file of `lines`, cut or repeated to that size."""
    folder = tmp_path_factory.mktemp("text")

    def of_size(megabytes):
        path = folder / f"{megabytes}MB.txt"
        if not path.exists():
            texts.write_lines(path, lines, int(megabytes * 1e6))
        return path

    yield of_size
    for path in folder.glob("*MB.txt"):
        path.unlink()
