"""Read spans out of BIO, BIOES, BILOU and BMES tags."""

from collections.abc import Iterable
from typing import NamedTuple

from hmmfast._support.span_tags import split_tag


class Entity(NamedTuple):
    """The words from `start` up to `end`. Tags such as BMES, with no type, give an empty one."""

    start: int
    end: int
    type: str


def find_entities(tags: Iterable[str]) -> list[Entity]:
    """The spans of one sentence. As in CoNLL scoring, a stray I or E opens one."""
    entities: list[Entity] = []
    open_type = None
    for at, tag in enumerate(tags):
        role, kind = split_tag(tag) or ("O", "")
        if role in "IE" and kind == open_type:
            entities[-1] = Entity(entities[-1].start, at + 1, kind)
        elif role != "O":
            entities.append(Entity(at, at + 1, kind))
        open_type = kind if role in "BI" else None
    return entities
