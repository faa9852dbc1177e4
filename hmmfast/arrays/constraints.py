"""The moves that a span-tagging scheme allows."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError, InputTypeError

# BIO, BIOES, BILOU and BMES have different letters for the same four roles.
_ROLES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}
_TAG = re.compile(r"([BIMELSU])(?:[-_](.+))?|O", re.IGNORECASE)


class Constraints(NamedTuple):
    """Scores of 0 for what is legal and minus infinity for what isn't, to add to a model's."""

    log_start: Floats
    log_trans: Floats
    log_end: Floats


def tag_constraints(tags: Iterable[str]) -> Constraints:
    """Forbid the moves that would break a span, for tags such as O, B-PER and I-PER.

    `tags` names the states in order. The scheme is read from them: if any marks the end of a span
    or a span of one (BIOES, BILOU, BMES), every span must be closed; otherwise it is BIO.

    >>> tag_constraints(["O", "B-PER", "I-PER"]).log_trans[0].tolist()
    [0.0, 0.0, -inf]
    """
    parsed = [_parse(tag, index) for index, tag in enumerate(tags)]
    roles = np.array([role for role, _ in parsed], dtype=str)
    types = np.array([span_type for _, span_type in parsed], dtype=str)
    continues = np.isin(roles, ["I", "E"])
    is_open = np.isin(roles, ["B", "I"])
    may_stop = ~is_open if np.isin(roles, ["E", "S"]).any() else np.ones(len(roles), bool)

    if not np.isin(roles, ["B", "S"]).any():
        raise InputError("no tag begins a span: these aren't BIO, BIOES, BILOU or BMES tags")

    same_span = is_open[:, None] & (types[:, None] == types)
    legal = np.where(continues, same_span, may_stop[:, None])
    return Constraints(*(np.where(mask, 0, -np.inf) for mask in (~continues, legal, may_stop)))


def _parse(tag: str, index: int) -> tuple[str, str]:
    """A tag's role and the type of its span."""
    if not isinstance(tag, str):
        raise InputTypeError(f"tags[{index}] must be a string, not {tag!r}")
    match = _TAG.fullmatch(tag)
    if match is None:
        raise InputError(
            f"tags[{index}] is {tag!r}, but a tag must be O, or one of B, I, M, E, L, S and U"
            " with an optional -TYPE"
        )
    return (_ROLES[match[1].upper()], match[2] or "") if match[1] else ("O", "")
