"""fsspec back ends other than S3: a web server on loopback, chains, and plain file systems."""

import gzip
import http.server
import os
import threading
import zipfile
from pathlib import Path

import pytest
from corpus_tools import contents, write_lines

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files
from hmmfast.corpus.io import locations

fsspec = pytest.importorskip("fsspec")
pytest.importorskip("aiohttp")
local = pytest.importorskip("fsspec.implementations.local")
SPLIT, OUT = Job(None), Path("out")


class Handler(http.server.SimpleHTTPRequestHandler):
    """Serves the working directory. It sends no ranges and no ETag."""

    def send_header(self, name, value):
        if name == "Content-Length" and "short" in self.path:
            value = int(value) + 5
        if name != "Last-Modified" or "undated" not in self.path:
            super().send_header(name, value)

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def web():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.mark.parametrize("cache", ["", "simplecache::"])
def test_a_query_is_no_part_of_the_name(web, cache):
    Path("语料.jsonl.gz").write_bytes(gzip.compress(b'{"text":"a"}\n'))
    convert_files(f"{cache}{web}/%E8%AF%AD%E6%96%99.jsonl.gz?key=a/b*[c].csv", "out/", SPLIT)
    assert gzip.decompress(contents(OUT)["语料.jsonl.gz"]) == b'{"text":"a","tokens":["a"]}\n'


@pytest.mark.parametrize("name", ["bad.txt", "missing.txt", "short.txt"])
def test_an_error_names_the_url_without_its_secrets(web, name):
    Path("bad.txt").write_bytes(b"\xff\n")
    Path("short.txt").write_bytes(b"a\n")
    with pytest.raises((InputError, OSError), match=f"{web}/{name}") as caught:
        convert_files(f"{web}/{name}?key=secret".replace("//", "//me:secret@"), "out.txt", SPLIT)
    assert "secret" not in str(caught.value)
    assert not Path("out.txt").exists()


def test_a_large_file_needs_no_ranges(web):
    data = (b"a" * 999 + b"\n") * 12_000
    Path("in.txt").write_bytes(data)
    convert_files(f"{web}/in.txt", "out.txt", SPLIT)
    assert Path("out.txt").read_bytes() == data


def test_parquet_is_read_from_the_web(web):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    pq.write_table(pa.table({"text": ["a b"]}), "in.parquet")
    convert_files(f"{web}/in.parquet?download=true", "out.parquet", SPLIT)
    assert pq.read_table("out.parquet")["tokens"].to_pylist() == [["a", "b"]]


@pytest.mark.parametrize("pattern", ["in/", "in/**/*.txt"])
def test_a_web_folder(web, pattern):
    write_lines(Path("in/a.txt"), ["a"])
    write_lines(Path("in/sub/b.txt"), ["b"])
    convert_files(f"{web}/{pattern}", "out/", SPLIT)
    assert contents(OUT) == contents(Path("in"))


@pytest.mark.parametrize(
    ("name", "is_old", "is_trusted"),
    [("a.txt", True, True), ("a.txt", False, False), ("undated.txt", True, False)],
)
def test_a_web_input_is_skipped_only_if_it_is_surely_the_same(web, name, is_old, is_trusted):
    for year, letter in enumerate("ab"):
        write_lines(Path(name), [letter])
        seconds = year * 10**8 if is_old else 2**31 - 1
        os.utime(name, (seconds, seconds))
        skipped = [convert_files(f"{web}/{name}", "out/", SPLIT).skipped for _ in range(2)]
        assert (skipped, contents(OUT)) == ([0, is_trusted], {name: f"{letter}\n".encode()})


@pytest.mark.parametrize(
    ("member", "names"),
    [("d/a.jsonl", ["a.jsonl"]), ("d", ["a.jsonl", "b.txt"]), ("*/*.txt", ["d/b.txt"]), ("", None)],
)
def test_files_in_an_archive(web, member, names):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("d/a.jsonl", '{"text":"a"}')
        archive.writestr("d/b.txt", "b")
    with pytest.raises(OSError, match="put simplecache:: before"):
        convert_files(f"zip://{member}::{web}/in.zip", "out/", SPLIT)
    for archive in "in.zip", f"simplecache::{web}/in.zip":
        convert_files(f"zip://{member}::{archive}", "out/", SPLIT)
        written = contents(OUT)
        assert sorted(written) == (names or ["d/a.jsonl", "d/b.txt"])
        assert all(b"tokens" in data for name, data in written.items() if "json" in name)


def test_an_archive_is_listed_once_however_many_files_it_has(monkeypatch):
    opened, start = [], zipfile.ZipFile.__init__
    for text in "a", "b":
        with zipfile.ZipFile("in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for number in range(30):
                archive.writestr(f"{number}.txt", f"{text}{number}\n" * 999)
        with monkeypatch.context() as patch:
            patch.setattr(
                zipfile.ZipFile, "__init__", lambda *a, **k: opened.append(start(*a, **k))
            )
            convert_files("zip://::in.zip", "out/", SPLIT, threads=3)
        assert contents(OUT) == {f"{n}.txt": f"{text}{n}\n".encode() * 999 for n in range(30)}
    assert len(opened) == 2


class PlainFileSystem(local.LocalFileSystem):
    """Like HDFS, it writes in place whatever it is told, and won't rename onto a file."""

    protocol = "plain"

    @classmethod
    def _strip_protocol(cls, path):
        return super()._strip_protocol(path.removeprefix("plain://"))

    def _open(self, path, mode="rb", **options):
        return Path(path).open(mode)

    def mv(self, old, new):
        if not self.exists(new):
            super().mv(old, new)


@pytest.mark.parametrize("scheme", ["plain", "simplecache::plain", "memory", "simplecache::file"])
def test_any_back_end_gets_a_whole_file_or_keeps_the_old_one(small_blocks, scheme):
    fsspec.register_implementation("plain", PlainFileSystem, clobber=True)
    folder = f"{scheme}://{OUT.absolute().as_posix()}"
    system, path = fsspec.url_to_fs(folder.removeprefix("simplecache::"))
    source = Path("a[1].txt")
    for data in b"old\n", b"newer\n":
        source.write_bytes(data)
        assert [convert_files(source, f"{folder}/", SPLIT).skipped for _ in range(2)] == [0, 1]
    source.write_bytes(b"a\n" * 500 + b"\xff")
    with pytest.raises(InputError, match="line 501"):
        convert_files(source, f"{folder}/", SPLIT)
    files = filter(system.isfile, system.ls(path, detail=False))
    assert [system.cat_file(file) for file in files] == [b"newer\n"]


@pytest.mark.parametrize(
    ("location", "extension", "rooted"),
    [
        ("/a/b?.CSV.gz", ".csv", "/a/b?.CSV.gz"),
        ("C:/a/b.txt", ".txt", "/C/a/b.txt"),
        ("s3://b/k?.csv?versionId=1.2", ".csv", "/b/k?.csv"),
        ("https://me:pw@h:80/a%20b.csv?x=y.txt#z", ".csv", "/h_80/a b.csv"),
        ("http://[::1]:80/a.csv", ".csv", "/[__1]_80/a.csv"),
        ("zip://d/a.csv::simplecache::https://h/x.zip?k=1", ".csv", "/h/x.zip/d/a.csv"),
    ],
)
def test_the_parts_of_a_location(location, extension, rooted):
    assert locations.extension_of(location) == extension
    assert locations.as_rooted_path(location) == rooted


def test_the_parent_of_a_file_at_a_root_is_that_root():
    for root in "/", "C:/", "memory://":
        assert locations.parent(f"{root}a.txt") == root
