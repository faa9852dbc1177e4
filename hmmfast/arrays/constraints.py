"""The moves that a span-tagging scheme allows."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from hmmfast._support.span_tags import split_tag
from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError, InputTypeError


class Constraints(NamedTuple):
    """Scores of 0 for what is legal and minus infinity for what isn't, to add to a model's."""

    log_start: Floats
    log_trans: Floats
    log_end: Floats


def tag_constraints(tags: Iterable[str]) -> Constraints:
    """Forbid the moves that would break a span, for tags such as O, B-PER and I-PER.

    `tags` names the states in order. The scheme is read from them: if any marks the end of a
    span (BIOES, BILOU, BMES), every span must be closed; otherwise a span may stop anywhere.

    >>> tag_constraints(["O", "B-PER", "I-PER"]).log_trans[0].tolist()
    [0.0, 0.0, -inf]
    """
    parsed = [_parse(tag, index) for index, tag in enumerate(tags)]
    roles = np.array([role for role, _ in parsed], dtype=str)
    types = np.array([span_type for _, span_type in parsed], dtype=str)
    continues = np.isin(roles, ["I", "E"])
    is_open = np.isin(roles, ["B", "I"])
    may_stop = ~is_open if (roles == "E").any() else np.ones(len(roles), bool)

    if not np.isin(roles, ["B", "S"]).any():
        raise InputError("no tag begins a span: these aren't BIO, BIOES, BILOU or BMES tags")

    same_span = is_open[:, None] & (types[:, None] == types)
    legal = np.where(continues, same_span, may_stop[:, None])
    return Constraints(*(np.where(mask, 0, -np.inf) for mask in (~continues, legal, may_stop)))


def _parse(tag: str, index: int) -> tuple[str, str]:
    """A tag's role and the type of its span."""
    if not isinstance(tag, str):
        raise InputTypeError(f"tags[{index}] must be a string, not {tag!r}")
    parsed = split_tag(tag)
    if parsed is None:
        raise InputError(
            f"tags[{index}] is {tag!r}, but a tag must be O, or one of B, I, M, E, L, S and U"
            " with an optional -TYPE"
        )
    return parsed
