"""jieba's dictionary and HMM tables, read from the installed package without importing it."""

import math
import pickle
from array import array
from collections.abc import Iterable, Iterator
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hmmfast._support.extras import missing_extra
from hmmfast.compat.jieba._accurate_mode import UnknownWordModel
from hmmfast.compat.jieba._cache import SettingsAndArrays, load_compiled
from hmmfast.compat.jieba._tag_model import TagModel
from hmmfast.compat.jieba._words import Dictionary
from hmmfast.errors import InputError
from hmmfast.text.cutting._trie import Trie

MIN_FLOAT = -3.14e100
"""jieba's score for what it has never seen."""


def package_file(name: str) -> Path:
    spec = find_spec("jieba")
    if spec is None or spec.origin is None or not spec.submodule_search_locations:
        raise missing_extra("jieba", "jieba")
    return Path(spec.origin).parent / name


def load_dictionary(source: bytes, origin: str, folder: str | None) -> Dictionary:
    compile_tables = partial(_compile_dictionary, origin)
    return load_compiled("dictionary", [source], compile_tables, Dictionary, folder)


@cache
def unknown_word_model(folder: str | None) -> UnknownWordModel:
    sources = _read_pickles("finalseg", ["prob_start", "prob_trans", "prob_emit"])
    return load_compiled("finalseg", sources, _compile_finalseg, UnknownWordModel, folder)


@cache
def tag_model(folder: str | None) -> TagModel:
    sources = _read_pickles("posseg", ["prob_start", "prob_trans", "prob_emit", "char_state_tab"])
    return load_compiled("posseg", sources, _compile_posseg, TagModel, folder)


def read_entries(source: bytes, origin: str) -> Iterator[tuple[str, int, str | None]]:
    """The word, count and tag on each line of a main dictionary."""
    for number, line in enumerate(source.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            count = int(fields[1])
            if not 0 <= count < 2**63:
                raise ValueError
            yield fields[0].decode(), count, fields[2].decode() if len(fields) > 2 else None
        except UnicodeDecodeError:
            raise InputError(f"{origin}, line {number}: a dictionary must be UTF-8") from None
        except (ValueError, IndexError):
            raise InputError(
                f"invalid dictionary entry in {origin} at Line {number}:"
                f" {line[:200].decode(errors='replace')}; expected a word, a frequency of 0 or"
                " more, and optionally a tag"
            ) from None


def _compile_dictionary(origin: str, source: bytes) -> SettingsAndArrays:
    tags: dict[str | None, int] = {None: -1}
    entries = {}
    total = 0
    for word, count, tag in read_entries(source, origin):
        entries[word] = count, tags.setdefault(tag, len(tags) - 1)
        total += count
    # Common words go first, so that their nodes and counts share cache lines.
    words = sorted(entries, key=lambda word: entries[word][0], reverse=True)
    numbers: dict[tuple[int, int], int] = {}
    values = [numbers.setdefault(entries[word], len(numbers)) for word in words]
    nodes, codes = Trie(words, values).to_arrays()
    return {"total": str(total), "tag_names": list(tags)[1:]}, {
        "nodes": nodes,
        "codes": codes,
        "counts": array("q", [0, *(count for count, _ in numbers)]),
        "tags": array("i", [-1, *(tag for _, tag in numbers)]),
    }


def _read_pickles(folder: str, names: Iterable[str]) -> list[bytes]:
    # These are as trusted as the package's code, and load faster than the same tables as code.
    return [package_file(f"{folder}/{name}.p").read_bytes() for name in names]


def _number_rows(chars: list[str]) -> "array[int]":
    """A table from code point to row, where the rows of `chars` start at 1."""
    rows = array("H", [0]) * (ord(max(chars)) + 1)
    for row, char in enumerate(chars, 1):
        rows[ord(char)] = row
    return rows


def _compile_finalseg(*sources: bytes) -> SettingsAndArrays:
    start, trans, emit = map(pickle.loads, sources)
    states = "BMES"
    chars = sorted(set().union(*emit.values()))
    chars.sort(key=lambda char: emit["S"].get(char, MIN_FLOAT), reverse=True)
    return {}, {
        "rows": _number_rows(chars),
        "log_start": array("d", [start[state] for state in states]),
        "log_trans": array("d", [trans[a].get(b, MIN_FLOAT) for a in states for b in states]),
        "log_emit": array("d", [emit[s].get(c, MIN_FLOAT) for c in ["", *chars] for s in states]),
    }


def _compile_posseg(*sources: bytes) -> SettingsAndArrays:
    start, trans, emit, allowed_states = map(pickle.loads, sources)
    states = sorted(trans, reverse=True)
    numbers = {state: number for number, state in enumerate(states)}
    tag_names = sorted({tag for _, tag in states})
    emissions: dict[str, Any] = {char: [] for char in allowed_states}
    for number, state in enumerate(states):
        for char, score in emit[state].items():
            emissions.setdefault(char, []).append((number, score))

    character_states, first_emission = array("Q"), array("I", [0])
    emitting_states, log_emit = array("B"), array("d")
    for char in ["", *emissions]:
        allowed = {numbers[state] for state in allowed_states.get(char, states)}
        emitting = {number for number, _ in emissions.get(char, ())}
        for members in allowed, emitting:
            character_states.frombytes(sum(1 << n for n in members).to_bytes(32, "little"))
        for number, score in emissions.get(char, ()):
            emitting_states.append(number)
            log_emit.append(score)
        first_emission.append(len(log_emit))
    return {"tag_names": tag_names, "log_floor": MIN_FLOAT}, {
        "rows": _number_rows(list(emissions)),
        "state_tags": bytes(tag_names.index(tag) for _, tag in states),
        "log_start": array("d", [start[state] for state in states]),
        "log_arrive": array("d", [trans[a].get(b, -math.inf) for b in states for a in states]),
        "character_states": character_states,
        "first_emission": first_emission,
        "emitting_states": emitting_states,
        "log_emit": log_emit,
    }
