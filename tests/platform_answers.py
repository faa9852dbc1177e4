"""Write digests of tokens, tags and paths to the file named, for `.ci/platforms` to compare."""

import hashlib
import os
import sys
import tempfile
from pathlib import Path

import numpy as np

import hmmfast
from hmmfast.cli import main

ROOT = Path(__file__).parents[1]
JOBS = [
    "segment",
    "segment --search",
    "segment --model jieba",
    "segment --threads 2",
    "tag",
    "count",
]


def texts():
    yield ROOT / "README.zh.md"
    if folder := os.environ.get("HMMFAST_DATA"):
        yield from (
            Path(folder, f"zh-wiki/{name}.txt.gz") for name in ("simplified", "traditional")
        )


def answers(output):
    for text in texts():
        for job in JOBS:
            main([*job.split(), str(text), "-o", str(output), "--quiet"], standalone_mode=False)
            yield f"{job} {text.name}", output.read_bytes()

    # Eighths add up exactly and often tie. Sevenths are rounded, so the order of adding shows.
    draw = np.random.RandomState(0)
    for n_states in (2, 3, 4, 5, 8, 9, 17, 45, 130):
        for parts in (8, 7):
            shapes = [n_states, (n_states, n_states), (3000, n_states)]
            scores = [draw.randint(-40, 1, shape, np.int64) / parts for shape in shapes]
            paths = [hmmfast.viterbi(*scores), *hmmfast.nbest(*scores, n=3)]
            yield f"paths {n_states} {parts}", repr([best.path.tolist() for best in paths]).encode()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Path(sys.argv[1]).open("wb") as report:
        for name, data in answers(Path(folder, "output.txt")):
            report.write(f"{hashlib.sha256(data).hexdigest()[:16]} {name}\n".encode())
