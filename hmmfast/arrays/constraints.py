"""The moves that a span-tagging scheme allows."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hmmfast._support.checks import check_integer
from hmmfast._support.span_tags import split_tag
from hmmfast.arrays.results import Floats
from hmmfast.errors import InputError, InputTypeError

_SPECIAL_TAG = re.compile(
    r"\[.+\]|<.+>|@@.+@@|_*(?:PAD|CLS|SEP|UNK|MASK|BOS|EOS|START|STOP|END)_*", re.IGNORECASE
)


class Constraints(NamedTuple):
    """Scores of 0 for what is legal and minus infinity for what isn't, to add to a model's."""

    log_start: Floats
    log_trans: Floats
    log_end: Floats


def tag_constraints(tags: Iterable[str] | Mapping[str, int] | Mapping[int, str]) -> Constraints:
    """Forbid the moves that would break a span, for tags such as O, B-PER and I-PER.

    `tags` names the states in order, or is a dict between tags and their ids, either way round.
    The scheme is read from them: if any marks the end of a span (BIOES, BILOU, BMES), every span
    must be closed; otherwise a span may stop anywhere. A special tag, such as [PAD] or <s>, is
    never chosen.

    >>> tag_constraints(["O", "B-PER", "I-PER"]).log_trans[0].tolist()
    [0.0, 0.0, -inf]
    """
    parsed = [_parse(tag, index) for index, tag in enumerate(_in_order(tags))]
    roles = np.array([role for role, _ in parsed], dtype=str)
    types = np.array([span_type for _, span_type in parsed], dtype=str)
    continues = np.isin(roles, ["I", "E"])
    is_open = np.isin(roles, ["B", "I"])
    may_stop = ~is_open if (roles == "E").any() else np.ones(len(roles), bool)

    if not np.isin(roles, ["B", "S"]).any():
        raise InputError("no tag begins a span: these aren't BIO, BIOES, BILOU or BMES tags")

    same_span = is_open[:, None] & (types[:, None] == types)
    legal = np.where(continues, same_span, may_stop[:, None])
    is_real = roles != ""
    allowed = ~continues & is_real, legal & is_real & is_real[:, None], may_stop & is_real
    return Constraints(*(np.where(mask, 0, -np.inf) for mask in allowed))


def _in_order(tags: Any) -> Iterable[str]:
    if isinstance(tags, Mapping):
        # JSON turns the keys of an id-to-tag dict into strings.
        has_id_keys = all(isinstance(tag, str) for tag in tags.values())
        pairs = tags.items() if has_id_keys else ((id_, tag) for tag, id_ in tags.items())
        by_id = {_read_id(id_, tag): tag for id_, tag in pairs}
        if missing := sorted(set(range(len(tags))) - by_id.keys()):
            raise InputError(
                f"the ids of the tags must be 0 to {len(tags) - 1}, but no tag has {missing[0]}"
            )
        return [by_id[id_] for id_ in range(len(tags))]
    if isinstance(tags, set | frozenset):
        raise InputTypeError("tags must be in the order of the states, which a set doesn't keep")
    return list(tags)


def _read_id(id_: Any, tag: object) -> int:
    is_digits = isinstance(id_, str) and id_.removeprefix("-").isdecimal()
    return check_integer(int(id_) if is_digits else id_, f"the id of {tag!r}", least=0)


def _parse(tag: str, index: int) -> tuple[str, str]:
    """A tag's role and the type of its span. A special tag has neither."""
    if not isinstance(tag, str):
        raise InputTypeError(f"tags[{index}] must be a string, not {tag!r}")
    if _SPECIAL_TAG.fullmatch(tag):
        return "", ""
    parsed = split_tag(tag)
    if parsed is None:
        raise InputError(
            f"tags[{index}] is {tag!r}, but a tag must be O, or one of B, I, M, E, L, S and U"
            " with an optional -TYPE, or a special tag in brackets such as [PAD]"
        )
    return parsed
