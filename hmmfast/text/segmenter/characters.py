"""What sort of character each code point is, and which symbol a model reads it as."""

from enum import IntEnum
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

from hmmfast.text.segmenter.forms import CHINESE_PUNCTUATION, WIDE_OFFSET, ordinary_forms
from hmmfast.text.variants import simplified_forms

N_CODE_POINTS = 0x110000
UNKNOWN, BOUNDARY = 0, 1
MAX_SYMBOLS = 0xFFFF


class Kind(IntEnum):
    """The same numbers as in _steps.pxd."""

    PLAIN = 0
    SPACE = 1
    DIGIT = 2
    LETTER = 4
    UNCASED_LETTER = 8
    PICTOGRAPH = 16
    ALONE = 32
    STARTS_RULE = 64
    MARK = 130
    ZERO_WIDTH_JOINER = 132
    LINKER = 134
    CONSONANT = 136
    PREPEND = 138
    REGIONAL_INDICATOR = 140
    HANGUL_L = 142
    HANGUL_V = 144
    HANGUL_T = 146
    HANGUL_LV = 148
    HANGUL_LVT = 150


# A later entry overrides an earlier one.
_PROPERTIES = {
    Kind.UNCASED_LETTER: r"[[\p{Lo}\p{Lm}]--[\p{scx=Han}]]",
    Kind.LETTER: r"[\p{LC}[\p{L}&&\p{Latin}]]",
    Kind.DIGIT: r"\p{Nd}",
    Kind.PICTOGRAPH: r"\p{Extended_Pictographic}",
    Kind.MARK: r"[\p{GCB=Extend}\p{GCB=SpacingMark}]",
    Kind.ZERO_WIDTH_JOINER: r"\p{GCB=ZWJ}",
    Kind.LINKER: r"[\p{InCB=Linker}&&\p{GCB=Extend}]",
    Kind.CONSONANT: r"\p{InCB=Consonant}",
    Kind.PREPEND: r"\p{GCB=Prepend}",
    Kind.REGIONAL_INDICATOR: r"\p{GCB=Regional_Indicator}",
    Kind.HANGUL_L: r"\p{GCB=L}",
    Kind.HANGUL_V: r"\p{GCB=V}",
    Kind.HANGUL_T: r"\p{GCB=T}",
    Kind.HANGUL_LV: r"\p{GCB=LV}",
    Kind.HANGUL_LVT: r"\p{GCB=LVT}",
    Kind.SPACE: r"[\p{White_Space}\x1c-\x1f]",
}


def having(properties: str) -> NDArray[np.uint32]:
    """The code points in a `regex` character class."""
    return code_points("".join(regex.findall(f"(?V1){properties}+", _searched_characters())))


@cache
def _searched_characters() -> str:
    # The other planes hold only Han, private-use and unassigned characters, which are all PLAIN.
    planes = np.r_[0:0xD800, 0xE000:0x20000, 0xE0000:0xE1000]
    return str(planes.astype("<u4").tobytes(), "utf-32-le")


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


@cache
def character_kinds() -> NDArray[np.uint8]:
    """The `Kind` of every code point."""
    kinds = np.zeros(N_CODE_POINTS, np.uint8)
    for kind, properties in _PROPERTIES.items():
        kinds[having(properties)] = kind
    return kinds


def assign_symbols(
    chars: NDArray[np.int64], weights: NDArray[np.float64], *, letters_alike: bool
) -> NDArray[np.uint16]:
    """The symbol of every code point, for a corpus with these characters. Commonest come first."""
    folded = _folded(letters_alike)
    totals = np.bincount(folded[chars], weights, N_CODE_POINTS)
    totals[ord(" ")] = 0
    seen = np.flatnonzero(totals)
    # Rounded, so that the order in which weights were added can't break a tie.
    seen = seen[np.argsort(-totals[seen].astype(np.float32), kind="stable")][
        : MAX_SYMBOLS - BOUNDARY - 1
    ]
    symbols = np.full(N_CODE_POINTS, UNKNOWN, np.uint16)
    symbols[ord(" ")] = BOUNDARY
    symbols[seen] = np.arange(len(seen)) + BOUNDARY + 1
    symbols = symbols[folded]

    # A character that the corpus lacks reads as its other form, or as the commonest punctuation.
    forms = [*simplified_forms().items()]
    forms += [(ord(wide), ord(wide) - WIDE_OFFSET) for wide in CHINESE_PUNCTUATION]
    for lacking, other in [*forms, *(pair[::-1] for pair in forms)]:
        if symbols[lacking] == UNKNOWN:
            symbols[lacking] = symbols[other]
    symbols = symbols[folded]
    punctuation = having(r"[[\p{P}\p{S}\p{Cc}\p{Cf}]--\p{sc=Han}]")
    known = symbols[punctuation][symbols[punctuation] > BOUNDARY]
    if len(known):
        symbols[punctuation[symbols[punctuation] == UNKNOWN]] = known.min()
    return symbols


def ordinary_code_points() -> NDArray[np.int32]:
    """For every code point, that of its ordinary form."""
    ordinary = np.arange(N_CODE_POINTS, dtype=np.int32)
    ordinary[[*ordinary_forms()]] = [*ordinary_forms().values()]
    return ordinary


def _folded(letters_alike: bool) -> NDArray[np.int32]:
    """For every code point, the one that stands for all that are always read alike."""
    kinds = character_kinds()
    folded = ordinary_code_points()
    folded[kinds == Kind.SPACE] = ord(" ")
    folded[kinds == Kind.DIGIT] = ord("0")
    if letters_alike:
        folded[kinds == Kind.LETTER] = ord("a")
    return folded
