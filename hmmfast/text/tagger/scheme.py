"""Which tags may follow which, when a corpus's tags mark spans."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from hmmfast._support.span_tags import split_tag
from hmmfast.arrays import tag_constraints
from hmmfast.errors import InputError
from hmmfast.text.tagger._tables import MAX_TAGS
from hmmfast.text.tagger.corpus import AnyFloats
from hmmfast.text.tagger.counts import TagCounts


class Scheme(NamedTuple):
    tags: list[str]
    log_allowed: (
        AnyFloats  # 0 or minus infinity, from row to column; the last state is the boundary
    )
    # A tag that can fill a sentence alone, or -1. Every word may take it, so a path always exists.
    free_tag: int


def read_scheme(counts: TagCounts) -> Scheme:
    """The corpus's tags, commonest first, with the rules of their span scheme if they have one."""
    if not counts.tokens:
        raise InputError("there are no tagged words to train on")
    n_words: Counter[str] = Counter()
    occurrences = np.bincount(counts.bigrams >> 32, counts.counts)[1:].tolist()
    for (_, tag), count in zip(counts.tokens, occurrences, strict=True):
        n_words[tag] += count
    if len(n_words) >= MAX_TAGS:
        raise InputError(
            f"{len(n_words):,} different tags are over the limit of {MAX_TAGS - 1:,};"
            " check that words and tags aren't swapped"
        )
    tags = [tag for tag, _ in n_words.most_common()]
    log_allowed = _allowed_arcs(tags)
    if log_allowed is None or _is_iob1(counts):
        return Scheme(tags, np.zeros((len(tags) + 1, len(tags) + 1)), -1)
    if not _free_tags(log_allowed):
        # A small corpus may have no one-word span, but a one-word sentence must have a tagging.
        opening = next(tag for tag in tags if tag[0] in "Bb")
        single = "U" if any(tag[0] in "Ll" for tag in tags) else "S"
        tags.append((single if opening[0] == "B" else single.lower()) + opening[1:])
        log_allowed = _allowed_arcs(tags)
        assert log_allowed is not None
    free = _free_tags(log_allowed)
    return Scheme(
        tags, log_allowed, max(free, key=lambda i: (tags[i].upper() == "O", n_words[tags[i]]))
    )


def _allowed_arcs(tags: list[str]) -> AnyFloats | None:
    parts = [split_tag(tag) for tag in tags]
    if None in parts or not any(part and part[0] == "B" for part in parts):
        return None
    log_start, log_trans, log_end = tag_constraints(tags)
    return np.block([[log_trans, log_end[:, None]], [log_start, 0]])


def _free_tags(log_allowed: AnyFloats) -> list[int]:
    is_free = log_allowed[-1] + log_allowed.diagonal() + log_allowed[:, -1] == 0
    return np.flatnonzero(is_free[:-1]).tolist()


def _is_iob1(counts: TagCounts) -> bool:
    """Whether spans open with I, and B only ever parts two that touch, as in CoNLL-2003."""
    parts = [split_tag(tag) or ("O", "") for _, tag in [("", "O"), *counts.tokens]]
    roles, kinds = np.array(parts).T
    left, right = counts.bigrams >> 32, counts.bigrams & 0xFFFFFFFF
    is_apart = (roles[left] == "O") | (kinds[left] != kinds[right])
    return set(roles) <= set("BIO") and set(roles[right][is_apart]) - {"O"} == {"I"}
