"""Corpus formats and clusters.

Our commands run as whole processes on 100 MB of text, start-up included. rjieba does the same job
on a slice, without its start-up. The models differ, so the check is that every character survives.
"""

import csv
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
from hmmfast import corpus
from hmmfast.corpus import stream

pa, pq, rjieba = optional("pyarrow"), optional("pyarrow.parquet"), optional("rjieba")

MEGABYTES, PEER_MEGABYTES = 100, 3


def json_loop(source, target):
    with source.open("rb") as lines, target.open("wb") as out:
        for line in lines:
            record = orjson.loads(line)
            record["tokens"] = rjieba.cut(record["text"])
            out.write(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE))


def csv_loop(source, target):
    with xopen(source, newline="") as lines, xopen(target, "w", newline="") as out:
        rows, writer = csv.reader(lines), csv.writer(out)
        writer.writerow([*next(rows), "tokens"])
        writer.writerows([*row, " ".join(rjieba.cut(row[1]))] for row in rows)


def search_loop(source, target):
    with xopen(source) as lines, xopen(target, "w") as out:
        for line in lines:
            out.write(" ".join(rjieba.cut_for_search(line)))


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


def pack_text(lines, path):
    with xopen(path, "w", threads=0) as file:
        file.write("\n".join(lines) + "\n")


def pack_json(lines, path):
    records = (orjson.dumps({"id": number, "text": line}) for number, line in enumerate(lines))
    path.write_bytes(b"\n".join(records) + b"\n")


def pack_escaped(lines, path):
    pack_text([json.dumps({"id": number, "text": line}) for number, line in enumerate(lines)], path)


def pack_turns(lines, path):
    """Four lines a record: two fields, one of them nested, and a list."""
    records = (
        {"title": title, "meta": {"note": note}, "turns": [{"say": say} for say in turns]}
        for title, note, *turns in zip(*[iter(lines)] * 4, strict=False)
    )
    path.write_bytes(b"\n".join(map(orjson.dumps, records)) + b"\n")


def pack_csv(lines, path):
    with xopen(path, "w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(lines)])


def pack_parquet(lines, path):
    pq.write_table(pa.table({"id": range(len(lines)), "text": lines}), path, 100_000)


PACKERS = {
    ".jsonl": pack_json,
    ".escaped.jsonl": pack_escaped,
    ".turns.jsonl": pack_turns,
    ".csv": pack_csv,
    ".parquet": pack_parquet,
}


@pytest.fixture(scope="module")
def packed(text_file, tmp_path_factory):
    """`packed(suffix, megabytes)` is that much text as a file of that kind."""
    folder = tmp_path_factory.mktemp("packed")

    def pack(suffix, megabytes=MEGABYTES):
        path = text_file(megabytes) if suffix == ".txt" else folder / f"{megabytes}{suffix}"
        if not path.exists():
            lines = text_file(megabytes).read_text("utf-8").split("\n")[:-1]
            PACKERS.get(suffix, pack_text)(lines, path)
        return path

    yield pack
    shutil.rmtree(folder)


@pytest.fixture
def file_race(race, packed, folder):
    def run(title, arguments, suffix, peer, agree, **options):
        ours, theirs = folder / f"ours{suffix}", folder / f"theirs{suffix}"
        peers_input = packed(suffix, PEER_MEGABYTES)

        def run_peer():
            peer(peers_input, theirs)
            return theirs

        race(
            f"{title}, 100 MB",
            Command.hmmfast(*arguments, packed(suffix), "-o", ours, "-j", 1, output=ours),
            {"rjieba": Call(run_peer, work=packed(".txt", PEER_MEGABYTES).stat().st_size)},
            work=packed(".txt").stat().st_size,
            agree=agree,
            **options,
        )

    return run


same_json = keeps_characters(lambda path: (json.loads(row)["tokens"] for row in read_lines(path)))


def test_json_lines(file_race):
    file_race("JSON Lines", ["segment"], ".jsonl", json_loop, same_json, target=8, headline=True)


def test_csv(file_race):
    def read(path):
        return (row[2].lstrip("'") for row in csv.reader(read_lines(path)))

    file_race("CSV", ["segment"], ".csv", csv_loop, keeps_characters(read), target=8)


def test_parquet(file_race):
    def read(path):
        return next(pq.ParquetFile(path).iter_batches(5000))["tokens"].to_pylist()

    file_race("Parquet", ["segment"], ".parquet", parquet_loop, keeps_characters(read), target=4)


def test_search(file_race):
    def read(path):
        return (sorted(set(line)) for line in read_lines(path))

    agree = keeps_characters(read)
    file_race("`--search`", ["segment", "--search"], ".txt", search_loop, agree, target=6)


@pytest.mark.large
def test_escaped_json_lines(file_race):
    file_race("JSON Lines in `\\u` escapes", ["segment"], ".escaped.jsonl", json_loop, same_json)


@pytest.mark.parametrize("suffix", [".zst", pytest.param(".gz", marks=pytest.mark.large)])
def test_compressed_text(file_race, suffix):
    agree = keeps_characters(read_lines)
    file_race(f"text in {suffix}", ["segment"], suffix, cut_loop, agree, target=4)


def test_count(file_race):
    def commonest(path):
        return {line.split("\t")[0] for line in read_lines(path)[:3]} - {"\n", " "}

    def agree(ours, theirs):
        return {"，", "的"} <= commonest(ours) & commonest(theirs)

    file_race("`hmmfast count`", ["count"], ".txt", count_loop, agree)


@pytest.mark.parametrize(
    ("model", "target"), [("zh", 7), pytest.param("jieba", None, marks=pytest.mark.large)]
)
def test_tag(file_race, model, target):
    def read(path):
        # A slash is also a tag.
        lines = read_lines(path)
        return ([pair[:-1].rpartition("/")[0] for pair in line.split()] for line in lines)

    title, arguments = f"`hmmfast tag --model {model}`", ["tag", "--model", model]
    agree = keeps_characters(read)
    file_race(title, arguments, ".txt", tag_loop, agree, target=target)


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


def timed_job(source, output, job, threads=1):
    """The best of two rounds, in this process."""

    def once():
        output.unlink(missing_ok=True)
        started = time.perf_counter()
        corpus.convert_files(source, output, job, threads=threads)
        return time.perf_counter() - started

    return min(once(), once())


def in_hundredths(figures):
    return {name: round(value, 2) for name, value in figures.items()}


@pytest.mark.parametrize("suffix", [".txt", ".jsonl", ".csv"])
def test_scaling(race, packed, folder, monkeypatch, suffix):
    """Only one thread at a time reads, and one writes, so the larger share limits the speed-up."""
    arguments = packed(suffix), folder / f"out{suffix}", corpus.Job(hmmfast.Segmenter.load("zh"))
    two_threads, spent, run_in_order = (
        timed_job(*arguments, threads=2),
        Counter(),
        stream.run_in_order,
    )

    def watched(stage, function):
        def call(*args):
            started = time.perf_counter()
            result = function(*args)
            spent[stage] += time.perf_counter() - started
            return result

        return call

    def run_watched(work, blocks, deliver, *args, **options):
        blocks = iter(watched("reading", lambda found=blocks: next(found, None)), None)
        run_in_order(
            watched("cutting", work), blocks, watched("writing", deliver), *args, **options
        )

    monkeypatch.setattr(stream, "run_in_order", run_watched)
    figures = {"two threads over one": timed_job(*arguments) / two_threads}
    figures |= {
        f"share of {stage}": spent[stage] / spent.total() for stage in ("reading", "writing")
    }
    race.note(f"Threads on 100 MB of {suffix}", in_hundredths(figures))


def test_record_options(race, packed, folder):
    segmenter, tagger = hmmfast.Segmenter.load("zh"), hmmfast.Tagger.load("zh")

    def speed(suffix=".jsonl", tagger=None, **options):
        job = corpus.Job(segmenter, tagger, **options)
        return 1 / timed_job(packed(suffix, 20), folder / "out.jsonl", job)

    plain, tagging = speed(), speed(tagger=tagger)
    figures = {
        "three fields, nested": speed(".turns.jsonl", field=["title", "meta.note", "turns.say"]),
        "`--sentences`": speed(sentences=True),
        "`--lowercase`": speed(lowercase=True),
    }
    figures = {option: rate / plain for option, rate in figures.items()}
    figures["`--keep-tags`"] = speed(tagger=tagger, keep_tags=["NN", "VV"]) / tagging
    race.note("JSON Lines: speed with an option, over that without", in_hundredths(figures))


def seconds(*arguments):
    started = time.perf_counter()
    Command.hmmfast(*arguments).run()
    return time.perf_counter() - started


@pytest.mark.large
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


@pytest.mark.large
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
