"""jieba's regular expressions, which users reassign to change what a word may hold.

The cutters follow the stock ones by themselves, and blocks of any one class of characters. Other
patterns split the text through the functions here.
"""

import re
import string
import sys
from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from hmmfast.errors import InputTypeError

Pattern = re.Pattern[str]
Pieces = Iterator[tuple[int, int]]
"""The length and kind of each piece of a text, in order."""
PatternSplitter = Callable[[str], Pieces]
GapSplitter = Callable[[Pattern, str], Pieces]
Keys = tuple[str, str, str, str]
"""Which patterns find the blocks, split between them, and do the same inside a pool."""
Watch = tuple[dict[str, Any], str, Any]

# The kinds, as in `_cutters.pxd`.
UNCUT, OTHER, NUMBER, ENGLISH = -1, 0, 1, 2

# Compiling a range of 21,000 characters takes milliseconds, so each is compiled on first use.
_HAN = "\u4e00-\u9fd5"
_SPACE = "(\r\n|\\s)"
STOCK = {
    "re_han_default": f"([{_HAN}a-zA-Z0-9+#&\\._%\\-]+)",
    "re_skip_default": _SPACE,
    "re_userdict": "^(.+?)( [0-9]+)?( [a-z]+)?$",
    "finalseg.re_han": f"([{_HAN}]+)",
    "finalseg.re_skip": "([a-zA-Z0-9]+(?:\\.\\d+)?%?)",
    "posseg.re_han_internal": f"([{_HAN}a-zA-Z0-9+#&\\._]+)",
    "posseg.re_skip_internal": _SPACE,
    "posseg.re_han_detail": f"([{_HAN}]+)",
    "posseg.re_skip_detail": "([\\.0-9]+|[a-zA-Z0-9]+)",
}

# The cutters tag whatever is outside the blocks as OTHER, which is wrong for these.
_ALWAYS_IN_BLOCKS = string.ascii_letters + string.digits + "."

packages: tuple[str, ...] = ("hmmfast.compat.jieba",)
"""Where to look for reassigned patterns; `install` adds jieba itself."""


class Scanning(NamedTuple):
    """How a cutter finds its blocks and pools. Where a splitter is None, it needs no Python."""

    blocks: frozenset[tuple[int, int]]  # the start and end of each run of their code points
    split_text: PatternSplitter | None
    split_pool: PatternSplitter | None
    is_stock: bool  # if so, each whitespace character is outside the blocks


def stock_pattern(module: str, name: str) -> Pattern:
    """For the `__getattr__` of our modules."""
    key = f"{module}.{name}".removeprefix("hmmfast.compat.jieba.")
    if key not in STOCK:
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    return re.compile(STOCK[key])


class CurrentPatterns:
    """Reads the current patterns, and notes each variable that it looked at."""

    def __init__(self) -> None:
        self.watched: list[Watch] = [(globals(), "packages", packages)]

    def custom(self, key: str) -> Pattern | None:
        """The pattern that the user has put in place of the stock one, if any."""
        for package in packages:
            module, _, name = f"{package}.{key}".rpartition(".")
            namespace = vars(sys.modules[module])
            pattern = namespace.get(name)
            self.watched.append((namespace, name, pattern))
            if pattern is None:
                continue
            if not (hasattr(pattern, "finditer") and isinstance(pattern.pattern, str)):
                raise InputTypeError(f"{module}.{name} must be a compiled pattern: {pattern!r}")
            if (pattern.pattern, pattern.flags) != (STOCK[key], re.UNICODE):
                return pattern  # type: ignore[no-any-return]
        return None

    def scanning(self, keys: Keys, split_gap: GapSplitter) -> Scanning:
        """`split_gap` is what the mode does with the text between blocks."""
        han, skip, pool_han, pool_skip = map(self.custom, keys)
        blocks = _STOCK_BLOCKS[keys[0]] if han is None else _character_class(han)
        split_text = split_pool = None
        if skip or blocks is None:
            split_text = _splitter(han or STOCK[keys[0]], skip or STOCK[keys[1]], split_gap)
        if pool_han or pool_skip:
            split_pool = _splitter(
                pool_han or STOCK[keys[2]], pool_skip or STOCK[keys[3]], keep_parts
            )
        return Scanning(blocks or _STOCK_BLOCKS[keys[0]], split_text, split_pool, not (han or skip))


_STOCK_BLOCKS = {
    key: frozenset([(0x4E00, 0x9FD6), *((ord(c), ord(c) + 1) for c in _ALWAYS_IN_BLOCKS + more)])
    for key, more in [("re_han_default", "+#&_%-"), ("posseg.re_han_internal", "+#&_")]
}


@lru_cache(8)
def _character_class(pattern: Pattern) -> frozenset[tuple[int, int]] | None:
    """The characters of a pattern like `([...]+)` or `(.+)`, which is what most users assign."""
    is_class = re.fullmatch(r"(?s)\((\.|\\S|\[\^?(\\.|[^\\\[\]])+\])\+\)", pattern.pattern)
    if not is_class or not pattern.fullmatch(_ALWAYS_IN_BLOCKS):
        return None
    every_character = str(array("I", range(0x110000)), "utf-32", "surrogatepass")
    return frozenset(match.span() for match in pattern.finditer(every_character))


def _splitter(han: Pattern | str, skip: Pattern | str, split_gap: GapSplitter) -> PatternSplitter:
    han, skip = (re.compile(p) if isinstance(p, str) else p for p in (han, skip))
    return partial(_split, han, partial(split_gap, skip))


def _parts(pattern: Pattern, text: str) -> list[str]:
    """`pattern.split(text)` as if the pattern were one group, so no text is lost or repeated."""
    parts: list[str] = []
    end = 0
    for match in pattern.finditer(text):
        parts += text[end : match.start()], match[0]
        end = match.end()
    return [*parts, text[end:]]


def _split(han: Pattern, split_gap: PatternSplitter, text: str) -> Pieces:
    for part in filter(None, _parts(han, text)):
        if han.match(part):
            yield len(part), UNCUT
        else:
            yield from split_gap(part)


def keep_all_parts(skip: Pattern, gap: str) -> Pieces:
    return ((len(part), OTHER) for part in _parts(skip, gap))


def keep_parts(skip: Pattern, gap: str) -> Pieces:
    return ((len(part), _kind(part)) for part in _parts(skip, gap) if part)


def keep_matches(skip: Pattern, gap: str) -> Pieces:
    """The matches stay whole, and the rest falls into characters."""
    for part in filter(None, _parts(skip, gap)):
        if skip.match(part):
            yield len(part), OTHER
        else:
            # posseg asks whether the part, not the character, starts with a letter or digit.
            is_latin = part[0].isascii() and part[0].isalnum()
            for char in part:
                yield 1, NUMBER if _kind(char) == NUMBER else ENGLISH if is_latin else OTHER


def _kind(part: str) -> int:
    if part[0] in ".0123456789":
        return NUMBER
    return ENGLISH if part[0].isascii() and part[0].isalpha() else OTHER
