"""Compiling the patterns of rules.py to the one deterministic automaton that a model stores.

Each place in a pattern that reads a character is a *position*, and a state is the set of positions
that may just have been read (Glushkov's construction). Characters that every pattern treats alike
form one class.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray

from hmmfast.text.segmenter.characters import (
    N_CODE_POINTS,
    Kind,
    character_kinds,
    having,
    ordinary_code_points,
)
from hmmfast.text.segmenter.rules import ALONE, RULES, Rule

# As in _steps.pxd and _rules.pxd.
ENDS_MATCH, IN_CLUSTER = 0, 1
START, REQUIRED = 1, 1 << 15

_TOKEN = regex.compile(r"(\[(?:\\.|[^\[\]\\]|(?1))*\])|\\p\{[^}]*\}|\\.|\{\d+(?:,\d+)?\}|.")
_HAN_PLANES = slice(0x20000, 0x40000)


class CompiledRules(NamedTuple):
    characters: NDArray[np.uint32]  # by code point: class << 24 | kind << 16
    moves: NDArray[np.uint16]  # the next state, by state and class
    acceptances: NDArray[np.uint16]  # by state: edges, and the conditions on the left and right
    text: dict[str, Any]  # the rules as written, for whoever reads the model


class _Fragment(NamedTuple):
    first: frozenset[int]
    last: frozenset[int]
    may_be_empty: bool


class _Positions:
    """The positions of all patterns: what each reads, and which may follow it."""

    def __init__(self) -> None:
        self.atoms: list[str] = []
        self.follow: list[set[int]] = []

    def add_pattern(self, pattern: str, *, backwards: bool = False) -> _Fragment:
        tokens = [match[0] for match in _TOKEN.finditer(pattern)]
        return self._build(_parse(iter(tokens)), backwards)

    def new_position(self, atom: str) -> _Fragment:
        self.atoms.append(atom)
        self.follow.append(set())
        position = frozenset([len(self.atoms) - 1])
        return _Fragment(position, position, False)

    def link(self, before: frozenset[int], after: frozenset[int]) -> None:
        for position in before:
            self.follow[position] |= after

    def _build(self, tree: Any, backwards: bool) -> _Fragment:
        if isinstance(tree, str):
            return self.new_position(tree)
        if isinstance(tree, tuple):
            item, mark = tree
            part = self._build(item, backwards)
            if mark != "?":
                self.link(part.last, part.first)
            return part._replace(may_be_empty=part.may_be_empty or mark != "+")
        branches = []
        for items in tree:
            so_far = _Fragment(frozenset(), frozenset(), True)
            for item in reversed(items) if backwards else items:
                part = self._build(item, backwards)
                self.link(so_far.last, part.first)
                so_far = _Fragment(
                    so_far.first | part.first if so_far.may_be_empty else so_far.first,
                    so_far.last | part.last if part.may_be_empty else part.last,
                    so_far.may_be_empty and part.may_be_empty,
                )
            branches.append(so_far)
        firsts, lasts, empties = zip(*branches, strict=True)
        return _Fragment(frozenset().union(*firsts), frozenset().union(*lasts), any(empties))


def _parse(tokens: Iterator[str]) -> list[list[Any]]:
    """A group as its branches. An item is an atom, a group, or (item, one of "?*+")."""
    branches: list[list[Any]] = [[]]
    for token in tokens:
        items = branches[-1]
        if token == ")":
            break
        if token == "|":
            branches.append([])
        elif token in "?*+":
            items.append((items.pop(), token))
        elif token.startswith("{"):
            counts, item = [*map(int, token[1:-1].split(","))], items.pop()
            items += [item] * counts[0] + [(item, "?")] * (counts[-1] - counts[0])
        else:
            items.append(_parse(tokens) if token == "(" else token)
    return branches


@cache
def compile_rules() -> CompiledRules:
    """The tables of `RULES`."""
    positions = _Positions()
    starts = {"": positions.new_position("").first}  # "" is the main automaton's
    accepted: dict[int, tuple[int, int, int]] = {}

    def condition(pattern: str, *, backwards: bool) -> int:
        """The state from which `pattern` is read: the starts are the first states."""
        if pattern and (name := f"{backwards} {pattern}") not in starts:
            starts[name] = positions.new_position("").first
            fragment = positions.add_pattern(pattern, backwards=backwards)
            positions.link(starts[name], fragment.first)
            accepted.update(dict.fromkeys(fragment.last, (1, 0, 0)))
        return START + [*starts].index(name) if pattern else 0

    for rule in RULES:
        left = condition(rule.only_after or rule.unless_after, backwards=True)
        left += REQUIRED * bool(rule.only_after)
        acceptance = rule.edges, left, condition(rule.unless_before, backwards=False)
        fragment = positions.add_pattern(rule.pattern)
        positions.link(starts[""], fragment.first)
        accepted.update(dict.fromkeys(fragment.last, acceptance))

    classes, readers = _classify(positions.atoms)
    states = [frozenset(), *starts.values()]
    numbers = {state: number for number, state in enumerate(states)}
    moves = []
    for number, state in enumerate(states):  # which grow meanwhile
        following = frozenset().union(*(positions.follow[position] for position in state))
        row = [0, number]  # for ENDS_MATCH and IN_CLUSTER
        for reader in readers:
            if (after := following & reader) not in numbers:
                numbers[after] = len(states)
                states.append(after)
            row.append(numbers[after])
        moves.append(row)
    # Positions are numbered rule by rule, so the lowest is that of the first rule.
    acceptances = [accepted.get(min(state & accepted.keys(), default=-1)) for state in states]
    tables = _merge_equal_states(
        np.array(moves), np.array([each or (0, 0, 0) for each in acceptances]), 1 + len(starts)
    )
    text = {"alone": ALONE, "tokens": [*map(_as_written, RULES)]}
    return CompiledRules(_character_table(classes, tables[0][START]), *tables, text)


def _classify(atoms: list[str]) -> tuple[NDArray[np.uint8], list[frozenset[int]]]:
    """Each code point's class; and from the third class on, the positions that read it."""
    distinct = sorted(set(atoms) - {""})
    members = {atom: having(atom) for atom in distinct}
    classes = np.zeros(N_CODE_POINTS, np.int64)
    for number, atom in enumerate(distinct, 1):
        # Each atom splits the classes that it meets.
        split = np.unique(classes[members[atom]], return_inverse=True)[1]
        classes[members[atom]] = (number << 8) + split
    classes[_HAN_PLANES] = classes[ord("㐀")]
    used = np.flatnonzero(np.bincount(classes))
    held = {atom: set(np.flatnonzero(np.bincount(classes[members[atom]]))) for atom in distinct}
    readers = [
        frozenset(position for position, atom in enumerate(atoms) if class_ in held.get(atom, ()))
        for class_ in used
    ]
    numbered = (np.searchsorted(used, classes) + IN_CLUSTER + 1).astype(np.uint8)
    numbered = numbered[ordinary_code_points()]
    numbered[character_kinds() == Kind.SPACE] = ENDS_MATCH
    return numbered, readers


def _merge_equal_states(
    moves: NDArray[np.int64], acceptances: NDArray[np.int64], n_fixed: int
) -> tuple[NDArray[np.uint16], NDArray[np.uint16]]:
    """Moore's algorithm. The first `n_fixed` states keep their numbers."""
    signatures, n_groups = np.c_[np.minimum(np.arange(len(moves)), n_fixed), acceptances], 0
    while True:
        _, members, groups = np.unique(signatures, return_index=True, return_inverse=True, axis=0)
        if len(members) == n_groups:
            break
        groups, n_groups = groups.ravel(), len(members)
        signatures = np.c_[groups, groups[moves]]
    return groups.ravel()[moves[members]].astype(np.uint16), acceptances[members].astype(np.uint16)


def _character_table(
    classes: NDArray[np.uint8], first_moves: NDArray[np.uint16]
) -> NDArray[np.uint32]:
    is_alone = np.zeros(N_CODE_POINTS, bool)
    is_alone[having(ALONE)] = is_alone[0xD800:0xE000] = is_alone[0xF0000:] = True
    kinds = character_kinds().copy()
    is_plain = kinds == Kind.PLAIN
    kinds[is_plain & is_alone[ordinary_code_points()]] |= Kind.ALONE.value
    kinds[is_plain & (first_moves[classes] != 0)] |= Kind.STARTS_RULE.value
    return (classes.astype(np.uint32) << 24 | kinds.astype(np.uint32) << 16).astype(np.uint32)


def _as_written(rule: Rule) -> dict[str, str]:
    fields = {name: value for name, value in rule._asdict().items() if value}
    return {**fields, "edges": rule.edges.name.lower()}
