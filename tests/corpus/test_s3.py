"""Object storage, against moto's server on loopback."""

import gzip
import json
from pathlib import Path

import pytest
from corpus_tools import contents, many_lines, write_lines

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files, count_words

s3fs = pytest.importorskip("s3fs")
moto_server = pytest.importorskip("moto.server")
pa = pytest.importorskip("pyarrow")
pq = pytest.importorskip("pyarrow.parquet")


@pytest.fixture(scope="module")
def s3():
    server = moto_server.ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_ENDPOINT_URL_S3": endpoint,
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
            "no_proxy": "127.0.0.1",
        }.items():
            patch.setenv(name, value)
        patch.delenv("AWS_PROFILE", raising=False)
        patch.setitem(pytest.importorskip("fsspec.config").conf, "s3", {"endpoint_url": endpoint})
        system = s3fs.S3FileSystem(use_listings_cache=False)
        system.mkdir("bucket")
        yield system
    s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


def test_a_folder_is_mirrored_and_resumed(s3, segmenter):
    lines, job = many_lines(200), Job(segmenter)
    write_lines(Path("in/a.jsonl"), [json.dumps({"text": line}) for line in lines])
    write_lines(Path("in/sub/b.txt.gz"), []).write_bytes(gzip.compress("\n".join(lines).encode()))
    pq.write_table(pa.table({"text": lines}), "in/c.parquet")
    s3.put("in", "bucket/in", recursive=True)
    convert_files("in", "local", job)

    for skipped in 0, 3:
        assert convert_files("s3://bucket/in", "s3://bucket/out", job, threads=2).skipped == skipped
    s3.get("bucket/out", "fetched", recursive=True)
    assert contents(Path("fetched")) == contents(Path("local"))
    assert count_words("s3://bucket/in/**/*.gz", job)[0] == count_words("in/a.jsonl", job)[0]

    s3.pipe("bucket/in/a.jsonl", b'{"text":"a"}')
    assert convert_files("s3://bucket/in/", "s3://bucket/out/", job).skipped == 2
    assert s3.cat("bucket/out/a.jsonl") == b'{"text":"a","tokens":["a"]}\n'


def test_a_failed_run_leaves_the_old_object(s3, small_blocks):
    s3.pipe("bucket/old.txt", b"old")
    Path("in.txt").write_bytes(b"a\n" * 500 + b"\xff")
    with pytest.raises(InputError, match="line 501"):
        convert_files("in.txt", "s3://bucket/old.txt", Job(None))
    with pytest.raises(InputError, match="also an input"):
        convert_files("s3://bucket/old.txt", "s3a://bucket/old.txt", Job(None))
    assert s3.cat("bucket/old.txt") == b"old"


def test_a_cache_in_the_url_changes_nothing(s3):
    inputs, output = "simplecache::s3://bucket/cached/", "simplecache::s3://bucket/cut/"
    for data, skipped in (b"a\n", 0), (None, 1), (b"b\n", 0):
        if data:
            s3.pipe("bucket/cached/a.txt", data)
        assert convert_files(inputs, output, Job(None)).skipped == skipped
        assert s3.cat("bucket/cut/a.txt") == s3.cat("bucket/cached/a.txt")
    with pytest.raises(InputError, match="also an input"):
        convert_files("s3://bucket/cached/a.txt", inputs, Job(None))


def test_errors_name_the_url(s3):
    with pytest.raises(FileNotFoundError, match="s3://bucket/missing"):
        convert_files("s3://bucket/missing", "out.txt", Job(None))
    with pytest.raises(OSError, match="s3://no-bucket/out"):
        convert_files(write_lines(Path("in.txt"), ["a"]), "s3://no-bucket/out/", Job(None))
    assert not s3.exists("no-bucket")
