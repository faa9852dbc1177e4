"""A real scheduler and two worker processes, on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from click.testing import CliRunner
from corpus_tools import contents, many_lines, start_hmmfast, wait_until, write_lines

import hmmfast
from hmmfast import InputError
from hmmfast.cli import main
from hmmfast.corpus import Job, convert_files, count_words, sum_over_files

distributed = pytest.importorskip("distributed")

WORKER = """
import asyncio, sys, distributed
async def serve():
    async with distributed.Worker(sys.argv[1], nthreads=1, host="127.0.0.1", dashboard=False,
                                  dashboard_address="127.0.0.1:0", memory_limit=0) as worker:
        await worker.finished()
asyncio.run(serve())
"""


def new_cluster():
    options = {"dashboard_address": "127.0.0.1:0", "dashboard": False}
    return distributed.LocalCluster(
        n_workers=0, host="127.0.0.1", dashboard_address=None, scheduler_kwargs=options
    )


@pytest.fixture(scope="module")
def cluster():
    with new_cluster() as own:
        argv = [sys.executable, "-c", WORKER, own.scheduler_address]
        own.processes = [subprocess.Popen(argv, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            wait_until(lambda: len(own.scheduler.workers) == 2)
            yield own
        finally:
            for process in own.processes:
                process.kill()
                process.wait()


def test_counts_and_rejects_are_those_of_one_process(cluster, segmenter):
    for number in range(5):
        records = [json.dumps({"text": line}) for line in many_lines(100, number)]
        write_lines(Path(f"in/{number}.jsonl"), [*records, f"bad {number}"])
    job = Job(segmenter.with_words(["到北"], force=True), stop_words=["了"])
    address = cluster.scheduler_address
    counts, summary = count_words("in", job, scheduler=address, rejects="spread")
    assert (counts, summary) == count_words(Path("in").absolute(), job, rejects="local")
    assert "到北" in counts
    assert Path("spread").read_bytes() == Path("local").read_bytes()

    with pytest.raises(InputError, match=r"\d\.jsonl, line 101: not valid JSON"):
        convert_files("in", "out", job, scheduler=address)
    wait_until(lambda: not cluster.scheduler.tasks)
    assert not [name for name in cluster.scheduler.worker_plugins if "hmmfast" in name]


@pytest.mark.parametrize("n_files", [2, 6])
def test_every_worker_gets_a_share(cluster, n_files):
    def process_of(path):
        time.sleep(0.1)
        return [os.getpid()]

    processes = sum_over_files(process_of, ["a"] * n_files, scheduler=cluster.scheduler_address)
    assert len(set(processes)) == 2


def test_workers_of_another_version_are_refused(cluster, monkeypatch):
    monkeypatch.setattr(hmmfast, "__version__", "99.0")
    with pytest.raises(hmmfast.HmmfastError, match=r"worker at tcp://127.* this is 99\.0"):
        sum_over_files(str, ["a"], scheduler=cluster.scheduler_address)


@pytest.mark.posix
def test_without_workers_a_run_says_so_and_leaves_nothing_when_killed():
    write_lines(Path("in.txt"), ["a"])
    with new_cluster() as empty:
        with start_hmmfast("count", "in.txt", "--scheduler", empty.scheduler_address) as process:
            assert b"has no workers" in process.stderr.readline()
            process.kill()
        wait_until(lambda: not empty.scheduler.tasks)


@pytest.mark.parametrize("kind", ["segmenter", "tagger"])
def test_training_gives_the_model_of_one_process(cluster, segmenter, kind):
    paths = [f"{number}.txt" for number in range(3)]
    for number, path in enumerate(paths):
        sentences = segmenter.cut_batch(many_lines(50, number))
        pairs = (" ".join(f"{w}/n{len(w)}" for w in words if "/" not in w) for words in sentences)
        write_lines(Path(path), pairs)
    for output, options in {
        "local": [],
        "spread": ["--scheduler", cluster.scheduler_address],
    }.items():
        result = CliRunner().invoke(main, ["train", kind, *paths, "-o", output, *options])
        assert result.exit_code == 0, result.output
    assert Path("spread").read_bytes() == Path("local").read_bytes()


def test_an_address_where_nothing_answers():
    config = pytest.importorskip("dask").config
    write_lines(Path("in.txt"), ["a"])
    with socket.socket() as unused, config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unused.bind(("127.0.0.1", 0))
        for port in unused.getsockname()[1], "x":
            with pytest.raises(ConnectionError, match="no Dask scheduler answers"):
                count_words("in.txt", Job(None), scheduler=f"tcp://127.0.0.1:{port}")


def test_a_killed_worker_changes_no_byte(cluster, segmenter):
    lines, job = many_lines(500) * 60, Job(segmenter.with_words(["San Jose"]))
    for number in range(16):
        write_lines(Path(f"in/{number:02}.txt"), lines[number:])
    convert_files("in", "local", job, threads=1)

    with ThreadPoolExecutor(1) as pool:
        run = pool.submit(convert_files, "in", "spread", job, scheduler=cluster.scheduler_address)
        wait_until(lambda: run.done() or len(list(Path("spread").glob("[!.]*"))) >= 2)
        cluster.processes[0].kill()
        assert not run.done()
        assert run.result().files == 16
    assert contents(Path("spread"), receipts=True) == contents(Path("local"), receipts=True)
