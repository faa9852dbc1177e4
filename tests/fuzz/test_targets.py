"""A short seeded run of every fuzz target, which needs no atheris."""

import random

import pytest
from fuzz.targets import TARGETS

RUNS = 50


def damaged(seed, draw):
    cut = draw.randrange(len(seed))
    inserted = draw.choice([b"", b"\t", b"\n", b'"', b"\xff", b"/"])
    return seed[:cut] + inserted + seed[cut + draw.randrange(4) :]


@pytest.mark.parametrize("name", TARGETS)
def test_a_parser_survives_its_seeds_and_damaged_input(name, tmp_path):
    target, draw = TARGETS[name], random.Random(0)
    for seed in target.seeds:
        target.run(seed, tmp_path)
    for _ in range(RUNS):
        data = damaged(draw.choice(target.seeds), draw) if target.is_text else draw.randbytes(7)
        target.run(data, tmp_path)
