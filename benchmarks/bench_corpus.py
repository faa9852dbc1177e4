"""Corpus formats and clusters.

hmmfast's commands run as whole processes with the bundled model, start-up included. Each peer does
the same job with rjieba and the same libraries on a slice, with its start-up left out. Rates count
the bytes of the text alone. The models differ, so the check is that every character survives.
"""

import json
import shutil
import subprocess
import sys
import time
from collections import Counter
from itertools import islice

import orjson
import pytest
from harness import Call, Command, head, optional, utf8_size
from xopen import xopen

import hmmfast

pa, pq, rjieba = optional("pyarrow"), optional("pyarrow.parquet"), optional("rjieba")

MEGABYTES, PEER_MEGABYTES = 100, 5


def json_loop(source, target):
    with source.open("rb") as lines, target.open("wb") as out:
        for line in lines:
            record = orjson.loads(line)
            record["tokens"] = rjieba.cut(record["text"])
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def parquet_loop(source, target):
    file, field = pq.ParquetFile(source), pa.field("tokens", pa.list_(pa.string()))
    with pq.ParquetWriter(target, file.schema_arrow.append(field)) as out:
        for batch in file.iter_batches(10_000, use_threads=False):
            tokens = [rjieba.cut(text) for text in batch["text"].to_pylist()]
            out.write(batch.append_column(field, pa.array(tokens, field.type)))


def cut_loop(source, target):
    with xopen(source, threads=0) as lines, xopen(target, "w", threads=0) as out:
        for line in lines:
            out.write(" ".join(rjieba.cut(line)))


def tag_loop(source, target):
    with xopen(source) as lines, xopen(target, "w") as out:
        for line in lines:
            out.write(" ".join(map("/".join, rjieba.tag(line[:-1]))) + "\n")


def count_loop(source, target):
    counts = Counter()
    with xopen(source) as lines, xopen(target, "w") as out:
        for line in lines:
            counts.update(rjieba.cut(line))
        out.writelines(f"{word}\t{count}\n" for word, count in counts.most_common())


def characters(token_lists):
    return ["".join("".join(tokens).split()) for tokens in islice(token_lists, 5000)]


def keeps_characters(read):
    return lambda ours, theirs: characters(read(ours)) == characters(read(theirs))


def read_lines(path):
    with xopen(path, threads=0) as file:
        return list(islice(file, 5000))


@pytest.fixture
def folder(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def file_race(race, text_file, folder):
    """Race on files that `pack(lines, path)` makes."""

    def run(title, arguments, suffix, pack, peer, agree, **options):
        paths = {}
        for size in MEGABYTES, PEER_MEGABYTES:
            paths[size] = folder / f"{size}{suffix}"
            pack(text_file(size).read_text("utf-8").split("\n")[:-1], paths[size])
        ours, theirs = folder / f"ours{suffix}", folder / f"theirs{suffix}"

        def run_peer():
            peer(paths[PEER_MEGABYTES], theirs)
            return theirs

        race(
            title,
            Command.hmmfast(*arguments, paths[MEGABYTES], "-o", ours, "-j", 1, output=ours),
            {"rjieba": Call(run_peer, work=text_file(PEER_MEGABYTES).stat().st_size)},
            work=text_file(MEGABYTES).stat().st_size,
            agree=agree,
            **options,
        )

    return run


def pack_text(lines, path):
    with xopen(path, "w", threads=0) as file:
        file.write("\n".join(lines) + "\n")


def test_json_lines(file_race):
    def pack(lines, path):
        records = ({"id": number, "text": line} for number, line in enumerate(lines))
        pack_text([json.dumps(record, ensure_ascii=False) for record in records], path)

    agree = keeps_characters(lambda path: (json.loads(row)["tokens"] for row in read_lines(path)))
    file_race("JSON Lines", ["segment"], ".jsonl", pack, json_loop, agree, target=5, headline=True)


def test_parquet(file_race):
    def pack(lines, path):
        pq.write_table(pa.table({"id": range(len(lines)), "text": lines}), path, 100_000)

    def read(path):
        return next(pq.ParquetFile(path).iter_batches(5000))["tokens"].to_pylist()

    agree = keeps_characters(read)
    file_race("Parquet", ["segment"], ".parquet", pack, parquet_loop, agree, target=4)


@pytest.mark.parametrize("suffix", [".gz", ".zst"])
def test_compressed_text(file_race, suffix):
    agree = keeps_characters(read_lines)
    file_race(f"text in {suffix}", ["segment"], suffix, pack_text, cut_loop, agree, target=4)


def test_count(file_race):
    def commonest(path):
        return {line.split("\t")[0] for line in read_lines(path)[:3]} - {"\n", " "}

    def agree(ours, theirs):
        return {"，", "的"} <= commonest(ours) & commonest(theirs)

    file_race("`hmmfast count`", ["count"], ".txt", pack_text, count_loop, agree)


@pytest.mark.parametrize(
    ("model", "target"), [("zh", 6), pytest.param("jieba", None, marks=pytest.mark.large)]
)
def test_tag(file_race, model, target):
    def read(path):
        # A slash is also a tag.
        lines = read_lines(path)
        return ([pair[:-1].rpartition("/")[0] for pair in line.split()] for line in lines)

    title, arguments = f"`hmmfast tag --model {model}`", ["tag", "--model", model]
    agree = keeps_characters(read)
    file_race(title, arguments, ".txt", pack_text, tag_loop, agree, target=target)


@pytest.mark.parametrize("n_rows", [pytest.param(10, marks=pytest.mark.tiny), None])
def test_cut_arrow(race, lines, n_rows):
    segmenter, texts = hmmfast.Segmenter.load("zh"), lines[:n_rows]
    few = head(texts, megabytes=3)
    column, few_column = pa.array(texts), pa.array(few)
    race(
        "`cut_arrow`" + (f", {n_rows} rows" if n_rows else ""),
        lambda: segmenter.cut_arrow(column, threads=1),
        {
            "rjieba": Call(
                lambda: pa.array(
                    [rjieba.cut(text) for text in few_column.to_pylist()], pa.list_(pa.string())
                ),
                work=utf8_size(few),
            )
        },
        work=utf8_size(texts),
        agree=keeps_characters(lambda lists: lists[: min(len(few), 5000)].to_pylist()),
        target=None if n_rows else 8,
        headline=not n_rows,
    )


def seconds(*arguments):
    started = time.perf_counter()
    Command.hmmfast(*arguments).run()
    return time.perf_counter() - started


def test_small_shards(race, lines, folder):
    n_shards, shards = 10_000, folder / "shards"
    shards.mkdir()
    texts = ["\n".join(lines[5 * i : 5 * i + 5]) + "\n" for i in range(n_shards)]
    for number, text in enumerate(texts):
        (shards / f"{number:05}.txt").write_text(text, "utf-8")
    (folder / "all.txt").write_text("".join(texts), "utf-8")

    whole = seconds("segment", folder / "all.txt", "-o", folder / "out.txt", "-j", 1)
    first, again = (seconds("segment", shards, "-o", folder / "out", "-j", 1) for _ in range(2))
    figures = {
        "ms per shard, over one file of the same text (target 2)": (first - whole) / n_shards * 1e3,
        "ms to skip a finished shard": again / n_shards * 1e3,
    }
    race.note("10,000 small shards", figures)


def test_cluster(race, text_file, folder):
    distributed = pytest.importorskip("distributed")
    shards, n_shards = folder / "shards", 16
    shards.mkdir()
    for number in range(n_shards):
        (shards / f"{number}.txt").hardlink_to(text_file(100))

    def afresh(*options):
        shutil.rmtree(folder / "out", ignore_errors=True)
        return seconds("segment", shards, "-o", folder / "out", *options)

    local = afresh("-j", 2)
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        worker_dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        spread = afresh("--scheduler", cluster.scheduler_address)
    figures = {
        "MB/s, two threads": 100 * n_shards / local,
        "MB/s, two Dask workers": 100 * n_shards / spread,
        "ratio (target 0.8)": local / spread,
    }
    race.note(f"{n_shards} shards of 100 MB", figures)


@pytest.mark.large
def test_memory_through_a_pipe(race, text_file):
    # Linux starts a child's peak at its parent's, so the parent must be small.
    feed = """
import resource, shutil, subprocess, sys
command = [sys.executable, "-m", "hmmfast", "segment"]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as child:
    for _ in range(int(sys.argv[2])):
        with open(sys.argv[1], "rb") as file:
            shutil.copyfileobj(file, child.stdin, 1 << 20)
assert child.returncode == 0
unit = 1 if sys.platform == "darwin" else 1024
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit)
"""
    figures = {}
    for gigabytes in 1, 10:
        argv = [sys.executable, "-c", feed, text_file(100), str(10 * gigabytes)]
        figures[f"peak MB for {gigabytes} GB"] = int(subprocess.check_output(argv)) / 1e6
    race.note("`hmmfast segment` through a pipe, all cores", figures)
