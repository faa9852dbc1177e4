"""A short seeded run of every fuzz target, which needs no atheris."""

import random
import runpy
from pathlib import Path

import pytest

targets = runpy.run_path(str(Path(__file__).with_name("targets.py")))


@pytest.mark.parametrize("name", targets["TARGETS"])
def test_a_parser_survives_damaged_input(name, tmp_path):
    target, draw = targets["TARGETS"][name], random.Random(0)
    for seed in targets["SEEDS"] * 8:
        if target in targets["TEXT_TARGETS"]:
            cut = draw.randrange(len(seed))
            data = (
                seed[:cut]
                + draw.choice([b"", b"\t", b"\n", b'"', b"\xff", b"/"])
                + seed[cut + draw.randrange(4) :]
            )
        else:
            data = draw.randbytes(7)
        target(data, tmp_path)


@pytest.mark.parametrize(
    "edits",
    ["626129bfed450000", "00406bff00ff000000"],
    ids=["posseg tables with a dead end", "a tag that is a list"],
)
def test_what_fuzzing_found_in_the_jieba_cache(edits, tmp_path):
    pytest.importorskip("jieba")
    targets["TARGETS"]["jieba_cache"](bytes.fromhex(edits), tmp_path)
