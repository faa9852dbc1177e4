"""Our UTF-8 scanner against Python's, through the one interface that takes raw bytes."""

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast.cli import main
from hmmfast.text.segmenter import Segmenter

# The first and last sequences of each length, those around the surrogates, and faulty ones.
PIECES = [
    *(char.encode() for char in "a\x7f\x81\u07ff\u0800中文\ud7ff\ue000\uffff\U00010000\U0010ffff"),
    *map(
        bytes.fromhex,
        [
            "80",
            "c0af",
            "c1bf",
            "e09fbf",
            "eda080",
            "edbfbf",
            "f08fbfbf",
            "f4908080",
            "f8",
            "e4b8",
            "ff",
        ],
    ),
]
TINY = Segmenter.train([["中文", "a"]], "classic")


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "tiny.hmm"
    TINY.save(path)
    return str(path)


@settings(max_examples=300)
@given(st.integers(0, 17), st.lists(st.sampled_from(PIECES), max_size=3), st.integers(0, 17))
def test_bytes_are_valid_exactly_when_python_says_so(model, n_before, pieces, n_after):
    data = (
        "中".encode() * n_before + b"".join(pieces) + "文b"[n_after % 2].encode() * n_after + b"\n"
    )
    result = CliRunner().invoke(main, ["segment", "--model", model, "--threads", "1"], input=data)
    try:
        text = data.decode()
    except UnicodeDecodeError:
        assert result.exit_code == 1
        assert "line 1" in result.output
    else:
        assert result.stdout_bytes.decode() == " ".join(TINY.cut(text)) + "\n"
