"""The options, fixtures and hooks of `pytest benchmarks`. See README.md in this folder."""

import functools
import os
from collections import Counter
from pathlib import Path

import pytest
from harness import machine, page, report, results, texts
from harness.race import Race
from threadpoolctl import threadpool_limits

# The variables reach the libraries that load from now on, and child processes. A pytest plugin may
# have loaded NumPy already, whose spare BLAS threads would spin on the core being timed.
os.environ.update(machine.ONE_THREAD)
threadpool_limits(1)
# Users have bytecode, so no command should be timed compiling its source.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

HERE = Path(__file__).parent
ROWS: list[results.Row] = []
COLLECTED: list[pytest.Item] = []
CPU_SECONDS: Counter[str] = Counter()


def pytest_addoption(parser):
    option = parser.getgroup("hmmfast benchmarks").addoption
    option("--large", action="store_true", help="also run the ten-times-usual inputs")
    option("--corpus", type=Path, help="time the text rows on this UTF-8 file, one text a line")
    option("--budget", type=float, default=0.3, help="seconds of rounds for each contender")
    option("--write-docs", action="store_true", help="update results.json and docs/benchmarks.*")


def pytest_configure(config):
    if config.option.write_docs and config.option.corpus:
        raise pytest.UsageError("the docs describe the default text, so leave out --corpus")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    COLLECTED.extend(items)
    for item in items:
        if item.get_closest_marker("large") and not config.option.large:
            item.add_marker(pytest.mark.skip(reason="needs --large"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    before = sum(os.times()[:4])
    try:
        return (yield)
    finally:
        CPU_SECONDS[item.path.stem] += sum(os.times()[:4]) - before


def pytest_terminal_summary(terminalreporter, config):
    if ROWS:
        terminalreporter.section("races")
        terminalreporter.line(report.terminal(ROWS))
        spent = ", ".join(f"{name} {seconds:.0f}" for name, seconds in CPU_SECONDS.items())
        terminalreporter.line(f"CPU seconds: {spent}")
    if config.option.write_docs:
        write_docs(whole_files=not any("::" in argument for argument in config.args))
        terminalreporter.line("wrote benchmarks/results.json and docs/benchmarks.md")


def write_docs(whole_files):
    path, hardware = HERE / "results.json", machine.hardware()
    stored = results.load(path, hardware)
    areas = {name: area for name, area in stored.items() if (HERE / f"{name}.py").exists()}
    results.merge(areas, ROWS, COLLECTED, whole_files)
    if areas:
        results.save(path, hardware, areas)
        page.write(areas, hardware, texts.description(), HERE.parent / "docs")


@pytest.fixture
def race(benchmark, request):
    """Call it to time hmmfast beside its peers; `race.note` records figures with no timing."""
    return Race(benchmark, request.node, request.config.option.budget, ROWS)


@pytest.fixture(scope="session")
def corpora():
    """The folder of public corpora. Rows that need it are skipped without it."""
    return texts.public_corpora()


@pytest.fixture(scope="session")
def peoples_daily():
    """People's Daily, January 1998, as sentences of (word, tag)."""
    return texts.peoples_daily()


@pytest.fixture(scope="session")
def text_of_kind(request):
    """`text_of_kind(kind)` is all the lines of one of `KINDS`, made from --corpus if given."""
    corpus = request.config.option.corpus
    source = texts.read_lines(corpus) if corpus else texts.mixed_lines()
    return functools.cache(lambda kind: texts.KINDS[kind](source))


@pytest.fixture(scope="session")
def lines(text_of_kind):
    """10 MB of real Chinese text."""
    return texts.head(text_of_kind("mixed"), megabytes=10)


@pytest.fixture(scope="session")
def text_file(text_of_kind, tmp_path_factory):
    """`text_file(megabytes, kind)` is a UTF-8 file of that size, or of one line for size 0."""
    folder = tmp_path_factory.mktemp("text")

    def of_size(megabytes, kind="mixed"):
        path = folder / f"{kind.replace(' ', '-')}-{megabytes}MB.txt"
        if not path.exists():
            texts.write_lines(path, text_of_kind(kind), max(1, int(megabytes * 1e6)))
        return path

    yield of_size
    for path in folder.glob("*MB.txt"):
        path.unlink()
