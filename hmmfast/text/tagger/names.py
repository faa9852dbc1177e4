"""`hmmfast.entities`: the names and times in Chinese text, by the bundled models."""

from functools import cache
from typing import NamedTuple

from hmmfast.errors import InputTypeError
from hmmfast.text.segmenter.model import _bundled_cutter
from hmmfast.text.tagger._cutter import TagCutter
from hmmfast.text.tagger.model import Tagger


class NamedEntity(NamedTuple):
    text: str
    start: int  # in code points
    end: int  # exclusive
    type: str  # PER, LOC, ORG or TIME


def entities(text: str) -> list[NamedEntity]:
    """The people, places, organisations and times in `text`, in order. None spans two lines.

    >>> entities("王小明住在北京")[1]
    NamedEntity(text='北京', start=5, end=7, type='LOC')
    """
    if not isinstance(text, str):
        hint = "; decode it first" if isinstance(text, bytes) else ""
        raise InputTypeError(f"the text must be a str, not {type(text).__name__}{hint}")
    found, offset = [], 0
    for line in text.splitlines(keepends=True):
        for start, end, kind in _entity_cutter().tagged_spans(line):
            found.append(NamedEntity(line[start:end], offset + start, offset + end, kind))
        offset += len(line)
    return found


@cache
def _entity_cutter() -> TagCutter:
    return Tagger.load("zh-entities").cutter(_bundled_cutter(), entities=True)
