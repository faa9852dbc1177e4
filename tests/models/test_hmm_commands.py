import gzip

import pytest
from click.testing import CliRunner

from hmmfast import HMM
from hmmfast.cli import main

EXPECTED = [["a", "b", None, "a"], ["b", "c"]]
ROWS = b"a b b a a b a b\n" * 9
QUICK = ["--states", 2, "--iterations", 3]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize(
    ("data", "options"),
    [
        (b"a b ? a\nb c\n", []),
        (b"\xef\xbb\xbfa\tb  ? a \r\n\r\nb c", []),
        (gzip.compress(b"a b ? a\nb c\n"), []),
        ("a b ? a\nb c\n".encode("utf-16"), ["--encoding", "utf-16"]),
        (b"ab?a\nb c\n", ["--characters"]),
        (b'a, "b",,a\nb,c,,\n,,,\n', ["--delimiter", ","]),
        (b"a\tb\t\ta\nb\tc\n", ["--delimiter", r"\t"]),
        (b"Rolls\n\nid,1,2,3,4\nx,a,b,,a\ny,b,c\n", ["-d,", "--skip-lines=3", "--skip-columns=1"]),
    ],
)
def test_train_reads_files_as_people_save_them(run, tmp_path, data, options):
    path = tmp_path / ("in.gz" if data.startswith(b"\x1f") else "in.txt")
    path.write_bytes(data)
    result = run("train", "hmm", path, "-o", "out.hmm", "--missing", "?", *QUICK, *options)
    assert "2 states, 3 symbols (a b c)" in result.output and "not converged" in result.output
    expected = HMM.from_unlabelled(EXPECTED, 2, max_iterations=3)
    assert (tmp_path / "out.hmm").read_bytes() == expected.to_bytes()


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"\na, b, c\n", QUICK, "line 2: the symbols seem to be separated by ','"),
        (b"a;b\n", QUICK, "separated by ';'"),
        (b"My rolls\na,b,,c\nb,c\n", QUICK, "line 2: the symbols seem to be separated by ','"),
        ("甲、乙、丙\n".encode(), QUICK, "separated by '、'"),
        (b"a;b;c\n", [*QUICK, "-d,"], "separated by ';'"),
        (b"a\tb\n", [*QUICK, "-d,"], "separated by tabs"),
        (b"@read1\nACGT\n+\nIIII\n", [*QUICK, "--characters"], "FASTQ"),
        (b"A,C,G\n", [*QUICK, "--characters"], "separated by ','"),
        (b'["a", "b"]\n', [*QUICK, "-d,"], "JSON"),
        (b'"a"\t"b"\n', QUICK, "in quotes"),
        (b"Rolls\n\n" + ROWS, QUICK, "line 1: this seems to be a title"),
        (b"My rolls\nt1 t2 t3\n" + ROWS, QUICK, "--skip-lines 2,"),
        (b"".join(b"user%d a b b a a b a b\n" % n for n in range(9)), QUICK, "--skip-columns 1"),
        (b" ".join(b"0.%d" % n for n in range(100, 200)), QUICK, "GaussianHMM"),
        (b"ACGT\nTTGA\n", QUICK, "--characters"),
        (b'a,b\n"a,b\n', [*QUICK, "-d", ","], "line 2: can't be split"),
        (b"a b\n\xff\n", QUICK, "line 2: not valid utf-8"),
        (b"\n", QUICK, "nothing to learn"),
        (b"a b\n", [], "give --states"),
        (b"a/A\n", ["--labelled", *QUICK], "--states doesn't apply"),
        (b"a b\n", [*QUICK, "-o", "in.txt"], "also an input"),
        (b"a b\n", [*QUICK, "-o", "nowhere/out.hmm"], "no such folder"),
    ],
)
def test_train_names_the_fault_and_writes_nothing(run, tmp_path, data, options, message):
    (tmp_path / "in.txt").write_bytes(data)
    result = run("train", "hmm", "in.txt", "-o", "out.hmm", *options)
    assert result.exit_code in (1, 2) and message in result.output
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [data]


@pytest.mark.parametrize("options", [[], ["--characters"]])
def test_fasta_is_read_by_record_in_any_case(run, tmp_path, options):
    (tmp_path / "in.fa").write_bytes(b">chr1 test\r\nACgt\r\nnNA\r\n\r\n>chr2\r\nTT\r\n")
    run("train", "hmm", "in.fa", "-o", "out.hmm", *options, "--missing", "N", *QUICK)
    expected = HMM.from_unlabelled([[*"ACGT", None, None, "A"], "TT"], 2, max_iterations=3)
    assert (tmp_path / "out.hmm").read_bytes() == expected.to_bytes()


@pytest.mark.parametrize("text", ["你好，世界。\n你好，你好。\n", "><>\n<<>\n"])
def test_punctuation_among_characters_is_a_symbol(run, tmp_path, text):
    (tmp_path / "in.txt").write_text(text, "utf-8")
    run("train", "hmm", "in.txt", "-o", "out.hmm", "--characters", *QUICK)
    assert set(HMM.load("out.hmm").symbols) == set(text) - {"\n"}


def test_what_looks_like_a_title_can_be_kept(run, tmp_path):
    (tmp_path / "in.txt").write_bytes(b"x y\n" + ROWS)
    output = run("train", "hmm", "in.txt", "-o", "out.hmm", "--skip-lines=0", *QUICK).output
    assert "(a b x y)" in output


def test_train_on_labels_then_explain(run, tmp_path):
    (tmp_path / "in.txt").write_text("the/D dog/N\nthe/D cat/N\n", "utf-8")
    assert run("train", "hmm", "in.txt", "--labelled", "-o", "out.hmm").exit_code == 0
    assert "Best path: D N " in run("explain", "--model", "out.hmm", "the yak").output


@pytest.mark.parametrize(
    ("symbols", "typed"),
    [([7, 10], ["10", "7 10"]), ("HT", ["THT"]), (["a b", "c d"], ["c d", "a b", "c d"])],
)
def test_explain_finds_the_symbols_as_typed(run, symbols, typed):
    HMM([0.5, 0.5], [[0.5, 0.5]] * 2, [[1, 0], [0, 1]], "xy", symbols).save("m.hmm")
    assert "path: y x y x " in run("explain", "-m", "m.hmm", "--missing", "?", *typed, "?").output


def test_explain_a_sentence(run):
    output = run("explain", "我们在北京").output
    assert "Best path: B E S B E " in output and output.endswith("Words: 我们 / 在 / 北京\n")


def test_explain_plots(run, boxes, tmp_path):
    pytest.importorskip("matplotlib")
    boxes.save("boxes.hmm")
    assert run("explain", "-m", "boxes.hmm", "red", "white", "--plot", "out.png").exit_code == 0
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
