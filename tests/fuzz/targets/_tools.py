"""What the targets share: the two ways to register one, small models, and damage to model files."""

import struct
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import safetensors.numpy

from hmmfast import Segmenter, Tagger
from hmmfast._support import model_file

TEXT = "小明是中国人，住在San Jose的杭研丄3.5%👍🏽\0\ud800"
TAGGED = [
    [("小明", "B-PER"), ("是", "O"), ("中国", "B-LOC"), ("人", "I-LOC")],
    [("他", "O"), ("住在", "O"), ("San", "B-LOC"), ("Jose", "I-LOC"), ("3.5", "O")],
] * 3
ODD_SETTINGS = [None, True, -1, 2**63, 1e308, "", "classic", "bigram", [], ["a"], [[]], {}, [0, 0]]
ODD_FLOATS = [np.nan, np.inf, -np.inf, 0, -1, 1, 3e38, -3e38]


class Target(NamedTuple):
    run: Callable  # takes bytes and a scratch folder
    seeds: list[bytes]
    is_text: bool


TARGETS = {}


def text_target(*seeds):
    """Registers a parser of whole files. `seeds`, str or bytes, are samples to start from."""

    def register(run):
        encoded = [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
        TARGETS[run.__name__] = Target(run, encoded, is_text=True)
        return run

    return register


def model_target(*found):
    """Registers a reader of model files, whose input spells edits for `hostile`.

    `found` are inputs, in hexadecimal, that once failed.
    """

    def register(run):
        seeds = [bytes(7), *map(bytes.fromhex, found)]
        TARGETS[run.__name__] = Target(run, seeds, is_text=False)
        return run

    return register


@cache
def bundled():
    return Segmenter.load("zh")


@cache
def small_tagger():
    return Tagger.train(TAGGED)


def written(data, folder, name="input.txt"):
    path = Path(folder, name)
    path.write_bytes(data)
    return path


def hostile(model_bytes, data):
    """The model file after the edits that `data` spells, with a right checksum."""
    arrays = {name: a.copy() for name, a in safetensors.numpy.load(model_bytes).items()}
    header = orjson.loads(arrays.pop("header").tobytes())
    del arrays["checksum"]
    settings = header["settings"]
    names = sorted(arrays) + sorted(settings)
    for which, edit, place, value in struct.iter_unpack("<BBHh", data[: len(data) // 6 * 6][:48]):
        name = names[which % len(names)]
        if name not in arrays:
            old, odd = settings[name], ODD_SETTINGS[value % len(ODD_SETTINGS)]
            if isinstance(old, list) and edit % 2:
                odd = [*old[: place % (len(old) + 1)], *[odd] * (edit % 3)]
            settings[name] = odd
        elif (array := arrays[name]).size:
            place = (place * 257 if edit & 128 else place) % array.size
            arrays[name] = edited(array, edit % 8, place, value)
    return model_file.pack(header["kind"], settings, arrays)


def edited(array, edit, place, value):
    if edit == 0:
        return array[: place % len(array)]
    if edit == 1:
        return np.concatenate([array, array[: 1 + place % 4]])
    if array.dtype.kind == "f":
        new = ODD_FLOATS[value % len(ODD_FLOATS)]
    else:
        limits, old = np.iinfo(array.dtype), int(array.flat[place])
        new = [value, limits.max - value % 2, limits.min, old + value % 3 - 1, array.size, value][
            edit - 2
        ]
        new = min(max(new, limits.min), limits.max)
    array.reshape(-1)[place : None if edit == 7 else place + 1] = new
    return array
