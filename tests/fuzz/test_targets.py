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


def test_posseg_tables_with_a_dead_end_still_give_a_path(tmp_path):
    pytest.importorskip("jieba")
    targets["TARGETS"]["jieba_cache"](bytes.fromhex("626129bfed450000"), tmp_path)
