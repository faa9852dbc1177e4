"""Read spans out of BIO, BIOES, BILOU and BMES tags."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

_SPAN_TAG = re.compile(r"([BIMELSU])(?:[-_](.+))?|O", re.DOTALL)
_SYNONYMS = {"M": "I", "L": "E", "U": "S", None: "O"}


class Entity(NamedTuple):
    """The words from `start` up to `end`. Tags such as BMES, with no type, give an empty one."""

    start: int
    end: int
    type: str


@lru_cache(maxsize=1 << 13)
def split_tag(tag: object) -> tuple[str, str] | None:
    """A span tag's position, as B, I, E, S or O, and its type. None for any other tag."""
    match = _SPAN_TAG.fullmatch(tag) if isinstance(tag, str) else None
    return (_SYNONYMS.get(match[1], match[1]), match[2] or "") if match else None


def find_entities(tags: Iterable[str]) -> list[Entity]:
    """The spans of one sentence. As in CoNLL scoring, a stray I or E opens one."""
    entities: list[Entity] = []
    open_type = None
    for at, tag in enumerate(tags):
        position, kind = split_tag(tag) or ("O", "")
        if position in "IE" and kind == open_type:
            entities[-1] = Entity(entities[-1].start, at + 1, kind)
        elif position != "O":
            entities.append(Entity(at, at + 1, kind))
        open_type = kind if position in "BI" else None
    return entities
