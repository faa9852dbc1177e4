import errno
import gzip
import os
import shutil
import threading
from pathlib import Path

import pytest
from click.testing import CliRunner
from corpus_tools import contents, many_lines, start_hmmfast, wait_until, write_lines

from hmmfast import InputError
from hmmfast.cli import main
from hmmfast.corpus import Job, convert_files, stream

SPLIT, OUT = Job(None), Path("out")


@pytest.fixture(autouse=True)
def corpus(in_empty_folder):
    write_lines(Path("in/a.txt"), ["a  a"])
    write_lines(Path("in/sub/b.jsonl"), ['{"text":"b"}'])
    Path("in/sub/c.txt.gz").write_bytes(gzip.compress(b"c\n"))
    for junk in "in/.DS_Store", "in/_SUCCESS", "in/.git/config":
        write_lines(Path(junk), ["junk"])


@pytest.mark.parametrize(
    ("inputs", "names"),
    [
        ("in", ["a.txt", "sub/b.jsonl", "sub/c.txt.gz"]),
        ("in/**/*.txt*", ["a.txt", "sub/c.txt.gz"]),
        ("in/*/b.jsonl", ["sub/b.jsonl"]),
        (["in/sub/b.jsonl", "in/sub/c.txt.gz"], ["b.jsonl", "c.txt.gz"]),
        (["in/a.txt", "in/sub", "./in/a.txt"], ["a.txt", "sub/b.jsonl", "sub/c.txt.gz"]),
    ],
)
def test_the_outputs_have_the_inputs_relative_paths(inputs, names):
    assert convert_files(inputs, OUT, SPLIT, threads=2).files == len(names)
    assert sorted(contents(OUT)) == names


def test_each_file_keeps_its_format_and_compression():
    convert_files("in", OUT, SPLIT)
    written = contents(OUT)
    assert written["a.txt"] == b"a a\n"
    assert written["sub/b.jsonl"] == b'{"text":"b","tokens":["b"]}\n'
    assert gzip.decompress(written["sub/c.txt.gz"]) == b"c\n"


def test_another_output_format_changes_the_extension():
    convert_files("in", OUT, Job(None, offsets=True))
    assert sorted(contents(OUT)) == ["a.jsonl", "sub/b.jsonl", "sub/c.jsonl.gz"]
    write_lines(Path("in/a.jsonl"), [])
    with pytest.raises(InputError, match=r"a\.jsonl would be written twice"):
        convert_files("in", OUT, Job(None, offsets=True))


def test_one_output_file_joins_the_inputs():
    odd_name = write_lines(Path("x[1].txt"), ["x"])
    convert_files([odd_name, "in/**/*.txt*"], "all.txt", SPLIT)
    assert Path("all.txt").read_text() == "x\na a\nc\n"


NOT_DATA = [
    *("README.md", "sub/readme_zh.txt", "LICENSE", "dataset_info.json", "a.txt.md5", "a.txt~"),
    *("_committed_1", "_started_1", "_metadata", "sub/Thumbs.db", "~$book.xlsx"),
]


@pytest.mark.parametrize("inputs", ["in", "in/**", "in/**/*"])
def test_what_is_not_data_is_left_out_and_named(inputs):
    data = ["readme.jsonl", "licenses_2020.txt", "_notes.txt", "_posts/a", "_day=1/a"]
    for name in *NOT_DATA, *data, "_temporary/0/a.txt", "_temporary/1/a.txt", "__MACOSX/a.txt":
        write_lines(Path("in", name), [])
    summary = convert_files(inputs, OUT, SPLIT)
    assert set(contents(OUT)) == {*data, "a.txt", "sub/b.jsonl", "sub/c.txt.gz"}
    others = {*NOT_DATA, "_SUCCESS", "_temporary/", "__MACOSX/"}
    assert sorted(summary.left_out) == sorted(f"in/{name}" for name in others)


def test_what_is_spelled_out_is_read():
    write_lines(Path("in/_temporary/README.md"), ["a"])
    assert convert_files("in/_temporary/README*", OUT, SPLIT).files == 1
    with pytest.raises(InputError, match=r"no files found but ones like in/_temporary/README\.md"):
        convert_files("in/_temporary", OUT, SPLIT)


def test_a_glob_names_the_folders_that_it_passes_over():
    assert convert_files("in/*", OUT, SPLIT).left_out == ("in/_SUCCESS", "in/sub/")
    assert convert_files("in/s*", OUT, SPLIT).files == 2


def test_a_table_whose_log_removes_files_is_refused():
    write_lines(Path("in/_delta_log/000.json"), ['{"add":{"path":"a.txt"}}'])
    assert convert_files("in", OUT, SPLIT).files == 3
    write_lines(Path("in/_delta_log/001.json"), ['{"remove":{"path":"a.txt"}}'])
    with pytest.raises(InputError, match="no longer part of the table"):
        convert_files("in", OUT, SPLIT)


def test_the_summary_names_what_was_left_out_and_outputs_whose_input_has_gone():
    convert_files("in", OUT, SPLIT)
    write_lines(Path("out/own.txt"), [])
    assert convert_files("in/*.txt", OUT, SPLIT).orphans == ()
    Path("in/sub/b.jsonl").unlink()
    orphan = Path("out/sub/b.jsonl").absolute()
    result = CliRunner().invoke(main, ["segment", "in", "-o", "out"])
    assert result.output.splitlines()[1:] == [
        "1 left out, as not data: in/_SUCCESS",
        f"1 in the output folder, but with no input any more: {orphan.as_posix()}",
    ]
    assert orphan.exists()


@pytest.mark.posix
def test_a_file_and_its_folder_are_synced_before_its_receipt(monkeypatch):
    synced = []

    def note(descriptor):
        assert not list(Path("out/.hmmfast").iterdir())
        synced.append(os.fstat(descriptor).st_ino)

    monkeypatch.setattr(os, "fsync", note)
    convert_files("in/a.txt", "out/", SPLIT)
    assert synced == [Path("out/a.txt").stat().st_ino, OUT.stat().st_ino]


@pytest.mark.parametrize("source", ["in/a.txt", "in/sub/c.txt.gz"])
def test_a_large_output_is_synced_as_it_grows_and_a_failed_sync_counts(monkeypatch, source):
    failed = threading.Event()

    def fail_once(descriptor):
        if not failed.is_set():
            failed.set()
            raise OSError(errno.EIO, "bad sector")

    monkeypatch.setattr(stream, "LARGE_FILE", 1)
    monkeypatch.setattr(os, "fsync", fail_once)
    with pytest.raises(OSError, match="bad sector"):
        convert_files(source, "out/", SPLIT, progress=lambda *_: failed.wait(60))
    assert contents(OUT, receipts=True) == {}
    assert convert_files(source, "out/", SPLIT).records == 1


@pytest.mark.parametrize(("output", "result"), [("out.txt", "out.txt"), ("out/", "out/a.txt")])
def test_a_second_run_during_the_first_leaves_one_whole_result(output, result):
    others = [Job(None, delimiter="/")]

    def interpose(done, total):
        if others:
            convert_files("in/a.txt", output, others.pop())

    convert_files("in/a.txt", output, SPLIT, progress=interpose)
    assert Path(result).read_bytes() == b"a a\n"
    assert not list(Path().rglob("*partial"))


@pytest.mark.posix
def test_linked_folders_are_read_once():
    write_lines(Path("elsewhere/d.txt"), ["d"])
    Path("in/link").symlink_to("../elsewhere")
    Path("in/sub/loop").symlink_to("..")
    assert convert_files("in", OUT, SPLIT).files == 4


def test_an_output_folder_within_the_input_is_not_read_back():
    for skipped in 0, 3:
        summary = convert_files("in", "in/out", SPLIT)
        assert (summary.files, summary.skipped) == (3, skipped)


@pytest.mark.parametrize(
    ("inputs", "output", "options", "message"),
    [
        ("in/a.txt", "in/sub/../a.txt", {}, "is also an input"),
        ("in/a.txt", "soft.txt", {}, "is also an input"),
        ("in/a.txt", "hard.txt", {}, "is also an input"),
        ("in/a.txt", "in/", {}, "is also an input"),
        ("in", "in", {}, "is also an input"),
        ("in", "in/sub", {}, "holds some of the inputs"),
        ("in/a.txt", "new.txt", {"rejects": "in/a.txt"}, "is also an input"),
        ("in/a.txt", "new.txt", {"rejects": "./new.txt"}, "written twice"),
        ("in", "new.txt", {}, "write them to a folder"),
        ("in/sub/b.jsonl", "new.parquet", {}, "can't be written as parquet"),
        ("in/*.csv", "new/", {}, "no files found"),
        ("in/a.txt", "new.zip", {}, r"writes no \.zip files"),
        ("in/a.txt", "new.tar.gz", {}, r"writes no \.tar files"),
        ("", "new/", {}, "name is empty"),
        ("-", "new/", {}, "standard input has no name"),
        ("in/a.txt", "new.txt", {"scheduler": "tcp://127.0.0.1:1"}, "name an output folder"),
    ],
)
@pytest.mark.posix
def test_refusals_change_nothing(inputs, output, options, message):
    Path("soft.txt").symlink_to("in/a.txt")
    Path("hard.txt").hardlink_to("in/a.txt")
    before = contents(Path())
    with pytest.raises(InputError, match=message):
        convert_files(inputs, output, SPLIT, **options)
    assert contents(Path()) == before


def test_a_field_of_plain_text_asks_for_the_format():
    with pytest.raises(InputError, match="--format"):
        convert_files("in/a.txt", "new.txt", Job(None, field="text"))


def change_input_in_place():
    before = Path("in/a.txt").stat()
    wait_until(lambda: write_lines(Path("in/a.txt"), ["b  b"]).stat() != before)
    os.utime("in/a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))


def overwrite_output_with_as_many_bytes():
    last = max(receipt.stat().st_mtime_ns for receipt in Path("out/.hmmfast").iterdir())
    wait_until(lambda: write_lines(Path("out/a.txt"), ["a/a"]).stat().st_mtime_ns > last)


@pytest.mark.parametrize(
    ("change", "n_redone"),
    [
        (lambda: None, 0),
        (change_input_in_place, 1),
        (lambda: Path("out/a.txt").unlink(), 1),
        (lambda: Path("out/a.txt").write_text("cut"), 1),
        (overwrite_output_with_as_many_bytes, 1),
        (lambda: next(Path("out/.hmmfast").iterdir()).write_text('{"key": '), 1),
        (lambda: shutil.rmtree("out/.hmmfast"), 3),
    ],
)
def test_a_rerun_redoes_only_what_changed(change, n_redone):
    convert_files("in", OUT, SPLIT)
    change()
    summary = convert_files("in", OUT, Job(None), threads=2)
    assert (summary.files - summary.skipped, summary.records) == (n_redone, 3)
    convert_files("in", "fresh", SPLIT)
    assert contents(OUT) == contents(Path("fresh"))


def test_a_rerun_notices_another_model_or_option(segmenter, tagger):
    jobs = [
        Job(segmenter),
        Job(segmenter.with_words(["云鲸"])),
        Job(segmenter.with_words(["云海"])),
        Job(None, tagger),
        Job(None, delimiter="/"),
        Job(None, stop_words={"a"}),
        Job(None, stop_words={"b"}),
    ]
    for job in jobs:
        assert [convert_files("in", OUT, job).skipped for _ in range(2)] == [0, 3]


@pytest.mark.parametrize("threads", [1, 3])
def test_the_files_before_a_bad_one_are_not_done_again(threads):
    for number in range(150):
        Path(f"in/{number:03}.txt").write_bytes(b"\xff" if number == 100 else b"a")
    with pytest.raises(InputError, match=r"100\.txt"):
        convert_files("in", OUT, SPLIT, threads=threads)
    Path("in/100.txt").unlink()
    assert convert_files("in", OUT, SPLIT).skipped >= 100


def test_skipped_shards_keep_their_rejects():
    for name in "x", "y":
        write_lines(Path(f"in/{name}.jsonl"), [f"bad {name}"])
    convert_files("in", OUT, SPLIT, rejects="first", threads=2)
    summary = convert_files("in", OUT, SPLIT, rejects="second", threads=2)
    assert (summary.skipped, summary.rejected) == (5, 2)
    assert Path("second").read_text() == Path("first").read_text()
    assert [line[-5:] for line in Path("first").read_text().splitlines()] == ["bad x", "bad y"]
    with pytest.raises(InputError, match=r"[xy]\.jsonl, line 1"):
        convert_files("in", OUT, SPLIT, threads=2)


def test_progress_ends_at_the_bytes_that_needed_reading():
    convert_files("in", OUT, SPLIT)
    size, calls = write_lines(Path("in/new.txt"), many_lines(100)).stat().st_size, []
    summary = convert_files("in", OUT, SPLIT, progress=lambda *call: calls.append(call))
    assert calls[-1] == (size, size)
    assert summary.bytes_read == size


def test_after_kill_9_a_rerun_gives_the_bytes_of_an_unbroken_run(segmenter):
    data = gzip.compress("\n".join(many_lines(500) * 60).encode(), 1)
    for number in range(12):
        Path(f"in/{number:02}.txt.gz").write_bytes(data)
    convert_files("in", "unbroken", Job(segmenter), threads=1)

    for n_finished in 1, 5:
        with start_hmmfast("segment", "in", "-o", OUT, "-j", 2) as process:
            wait_until(lambda n=n_finished: len(list(OUT.glob(".hmmfast/[!.]*"))) >= n)
            process.kill()
    assert convert_files("in", OUT, Job(segmenter), threads=3).skipped >= 5
    assert contents(OUT, receipts=True) == contents(Path("unbroken"), receipts=True)
