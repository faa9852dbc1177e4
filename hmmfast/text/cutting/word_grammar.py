"""One line of a word list: a word, then optionally its count, its tag and its pinyin.

The line is split into cells at tabs, or else at commas or the like, or else at spaces. Each cell
gets a letter for its kind, and the string of those letters, the line's shape, decides which cells
are the word. docs/word-lists.md has an example of each rule.
"""

import csv
import re
import unicodedata
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse

from hmmfast.errors import InputError

Entry = tuple[str, int | None, str | None]
"""A word, its count and its tag."""

_HAN = "[\u2e80-\u2fdf\u3005\u3007\u3040-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_THOUSANDS = "[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9])"
_SYLLABLE = "(?:[zcs]h|[b-df-hj-np-tw-z])?[iuv]?[aeiouv]{1,2}(?:ng|[nr])?[1-5]?"
_KINDS = re.compile(
    rf"""(?x) (?P<N> \d+ | {_THOUSANDS} )                   # a count
    | (?P<V> [1-9]\d?\.\d\d? )                              # a weight, or a version as in Web 2.0
    | (?P<W> [-+]?\d+ (?:\.\d+)? (?:[eE][-+]?\d+)? %? )     # any other weight
    | (?P<K>                                                # a tag that common tools use
        [a-z] | eng | n[rstz][a-z]{{0,2}} | n[gwx] | a[dgn] | [dmrtvyz]g | df | mq | r[rz]
        | u[dgjlvz] | v[dinq] | [a-z]+_[a-z]+ | [ADNTV]g | N[rstzNRSTZ] | VV | NOUN | PROPN | VERB
        | ADJ | PER | PERSON | LOC | GPE | ORG | TIME | DATE | MISC | BRAND | FOOD | PRODUCT )
    | (?P<L> [a-z][a-z0-9_-]* )                             # any other lower-case word
    | (?P<M> (?i: pro | max | plus | ultra | mini | air | lite | se ) )  # as in 小米 14 Pro
    | (?P<U> [NV] | [A-Z][A-Z_-]+ )                         # an upper-case word
    | (?P<S> [A-Z] | [A-Z]+\d+ )                            # as in 维生素 C, or a tag after a count
    | (?P<H> .*{_HAN}.* )                                   # Chinese
    | (?P<X> .* )"""
)
_NUMBERS = "NVW"

# Shapes between spaces. The first group is the word; where nothing fits, the whole line is.
_UNCLEAR_SHAPE = re.compile("HU|HN+X|KH[NVW]*|N[LUX][^NK]*")
_SHAPE = re.compile(
    "(H)(?:[NVW][VW]*[KLUSH]?|[KLU][NVW][VW]*|[KL]|(?:KN)+)"
    "|(.+?)(?:K?[NW][VW]*|[NW][KLUS]|K|(?:KN)+)"
    "|(.+H)[VL]"
    "|(.+)"
)
# Shapes between other marks. The first cell is the word.
_COLUMNS = "[NVWP]*(?:[KLUS][NVWP]*)?"
_CSV_SHAPE = re.compile(f"(?!.N(?:HN)+$)(?:[^NVW]{_COLUMNS}|..*[NVW].*|N[^NVW]{_COLUMNS}|NK)")
_PUNCTUATED_SHAPE = re.compile(f"(?:N?[^NVW]{_COLUMNS}|HNH|N[NK]+)")
_WEAK_SHAPE = re.compile("[HLUX](?:[NVW]K?|KN?)")
_SEPARATORS = {
    **dict.fromkeys(",;|", _CSV_SHAPE),
    **dict.fromkeys("，；、", _PUNCTUATED_SHAPE),
    **dict.fromkeys(":：=", _WEAK_SHAPE),
    "/": re.compile("HKN?|HNK"),
}
# What is left in a word that suggests several words, or columns that weren't understood.
_UNCLEAR_WORD = re.compile(
    rf"{_HAN}(?:\s+{_HAN}|[,;|；、]\s*\w|，\s*[0-9a-z]|\s?[(（]\d+[)）]$|\s\d+次$)"
    rf"|\w，.*\w，|\w[,;](?!(?<=\d,)[0-9]{{3}})\w|^[\[{{(]+[\"']\w"
)
# 小米 14,900 may be a word and a comma, or 小米 with a count of 14,900.
_SPACED_THOUSANDS = re.compile(rf"[^,]*{_HAN}\s+{_THOUSANDS}(?:\s+\w+)?")

_NO_ENTRY = re.compile(
    r"[,;]{2,}|\|[-|: ]+\||sep=.?|```[a-z]*|(?:#+|//) +(?![0-9]+(?: [a-z]+)?$).*"
)
_WORD_HEADINGS = (
    "(?:key)?words?|terms?|tokens?|name|entity|phrase|text|vocab|词[语汇条]?|单词|关键词|名称"
)
_NUMBER_HEADINGS = (
    "counts?|cnt|num|freq|frequency|tf|idf|weight|score|id|index|rank"
    "|词频|频[率次数]|(?:出现)?次数|数量|权重|[序编]号"
)
_OTHER_HEADINGS = (
    f"{_NUMBER_HEADINGS}|tags?|pos|flag|label|type|category|nature|pinyin|词性|拼音|类[别型]|标签"
)
_HEADER = re.compile(
    rf"(?i)\W*(?P<before>(?:(?:{_OTHER_HEADINGS})\W+)*)(?:{_WORD_HEADINGS})"
    rf"(?P<after>(?:\W+(?:{_OTHER_HEADINGS}))+(?:\W*[,;\t|]\D*)?)?\W*"
)
_MISSING_VALUE = re.compile(r"(?i)nan|n/?a|null|none|inf|#[A-Z/0]+[!?]?")
_BULLET_OR_COMMENT = re.compile(
    rf"^[-*•] +(?![a-z]\b)(?=[^\W\d])|^\d+[.)] +(?=[^\W\d])|^\d+[.、）](?={_HAN})| +# .*"
)
_OTHER_QUOTES = re.compile(r"""^(?:'([^']+)'|“(.+?)”|‘(.+?)’|\[([^]"']+ [^]]+)\])(?![^\s,;，])""")
_UNIQ_COUNT = re.compile(r"(?= )(?:[ \d]{3}|[ \d]{6})\d \S")  # as `uniq -c` pads it


def parse_line(line: str) -> Entry | None:
    """None for a blank line, a comment or a header."""
    line = line.replace("\xa0", " ")  # as pasting from a web page leaves it
    text = line.strip().strip("\u200b\ufeff").strip()
    if not text or _NO_ENTRY.fullmatch(text) or _is_header(text):
        return None
    if re.search(r'[\0-\x08\x0e-\x1b]|^"\w[^"]*$', text):
        raise InputError(f"{text[:60]!r} holds a control character, or a quote that isn't closed")
    if re.search(r"\w", text):
        text = _BULLET_OR_COMMENT.sub("", text)
        text = _OTHER_QUOTES.sub(lambda match: f'"{match[match.lastindex or 0]}"', text)
    entry = _parse_cells(text, "\t" in line.lstrip()) or _parse_spaced(text, line)
    if entry is None:
        raise InputError(
            f"can't tell which part of {line.strip()[:60]!r} is the word; put one word on each"
            " line, and a tab after it"
        )
    return entry


def _is_header(text: str) -> bool:
    header = _HEADER.fullmatch(text)
    if header and not re.fullmatch(rf"(?i)(?:(?:{_NUMBER_HEADINGS})\W+)?", header["before"]):
        raise InputError(f"this header, {text[:60]!r}, has the words in a later column; move them")
    return bool(header and (header["before"] or header["after"]))


def _parse_cells(text: str, has_tab: bool) -> Entry | None:
    """None unless tabs, commas or the like separate the columns."""
    if has_tab:
        return _entry(_split(text, "\t"))
    if not re.search(r"\w", text) or re.match(rf"{_THOUSANDS}|&#?\w+;|[^\w|] ", text):
        return None
    for separator, shape in _SEPARATORS.items():
        if separator in text and not _SPACED_THOUSANDS.fullmatch(text):
            cells = _split(text, separator)
            if len(cells) == 1 and separator in ",;，；、":
                return _parse_spaced(f'"{cells[0]}"' if '"' in text else cells[0], "")
            kinds = "".join("P" if _is_pinyin(cell, cells[0]) else _kind(cell) for cell in cells)
            is_prose = re.fullmatch(r"[ A-Za-z.]+, [ A-Za-z.]+", text) and kinds[-1] != "K"
            if '"' not in text and re.fullmatch("HN?K", _shape(cells[0].split())):
                continue  # as in `云鲸 nz,900`, whose columns have two separators
            if len(cells) > 1 and shape.fullmatch(kinds) and not is_prose:
                return _entry(cells)
    return None


def _parse_spaced(text: str, line: str) -> Entry | None:
    if re.match('".+"', text) and re.search(r"\w", text):
        cells = _split(text, " ")
        is_clear = '"' not in cells[0] and re.fullmatch(_COLUMNS, _shape(cells[1:]))
        return _entry(cells) if is_clear else None
    if _SPACED_THOUSANDS.fullmatch(text) and re.search(r",[1-9]..$", text):
        return None
    cells = _without_pinyin(text.split())
    shape = _shape(cells)
    if shape.startswith("NH") or (len(cells) > 1 and _UNIQ_COUNT.match(line)):
        row = _parse_spaced(text.split(None, 1)[1], "")
        return (row[0], _count(cells[:1]) or None, row[2]) if row and row[1] is None else None
    match = _SHAPE.fullmatch(shape)
    if not match or _UNCLEAR_SHAPE.fullmatch(shape):
        return None
    n_cells = len(match[match.lastindex or 0])
    word = re.search(r"\s+".join(map(re.escape, cells[:n_cells])), text) if n_cells > 1 else cells
    if not word or re.match("HN?[KL]|HXH", shape[:n_cells]) or _UNCLEAR_WORD.search(word[0]):
        return None
    return _with_columns(word[0], cells[n_cells:])


def _split(text: str, separator: str) -> list[str]:
    """The cells that aren't empty. A quote that is never closed is a character like any other."""
    cells = text.split(separator)
    if '"' in text:
        rows = csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True)
        with suppress(csv.Error):
            cells = next(rows)
    word, *rest = [cell.strip() for cell in cells if cell.strip()] or [text]
    return [word, *filterfalse(_MISSING_VALUE.fullmatch, rest)]


def _entry(cells: list[str]) -> Entry:
    """The word is the first cell, unless that is a number or a tag before a word."""
    if re.match("KN?H", shape := _shape(cells[:3])):
        return _with_columns(cells.pop(shape.index("H")), cells)
    if not re.match("[NVW][^NVWK]", shape):
        return _with_columns(cells[0], cells[1:])
    word, count, tag = _with_columns(cells[1], cells[2:])
    # A leading 0 numbers the row: no list starts with the count of a word that it never saw.
    return word, (_count(cells[:1]) or None) if count is None else count, tag


def _with_columns(word: str, cells: list[str]) -> Entry:
    others = [cell for cell in cells if _kind(cell) not in _NUMBERS]
    tags = [cell for cell in others if _kind(cell) in "KLUS" and not _is_pinyin(cell, word)]
    if len(others) == 1 and others[0].isalpha() and not _is_pinyin(others[0], word):
        tags = others  # such as 品牌
    return word, _count(cells), tags[0] if tags else None


def _count(cells: list[str]) -> int | None:
    """The first whole number above 0; 0 if every number is 0; a mere weight is no count."""
    numbers = [float(c.replace(",", "").rstrip("%")) for c in cells if _kind(c) in _NUMBERS]
    counts = [number for number in numbers if 0 < number < 2**63 and number.is_integer()]
    return int(counts[0]) if counts else 0 if numbers and not any(numbers) else None


@lru_cache(1 << 12)
def _kind(cell: str) -> str:
    match = _KINDS.fullmatch(cell)
    return (match and match.lastgroup) or "X"


def _shape(cells: list[str]) -> str:
    return "".join(map(_kind, cells))


def _without_pinyin(cells: list[str]) -> list[str]:
    """Pinyin may stand before its word, after it, or after its count, and in one cell or many."""
    if len(cells) > 1 and "'" in cells[0] and _is_pinyin(cells[0], cells[1]):
        return cells[1:]
    for start in range(1, min(len(cells), 4)):
        for end in start + len(cells[0]), start + 1:
            if end <= len(cells) and _is_pinyin(" ".join(cells[start:end]), cells[0]):
                return cells[:start] + cells[end:]
    return cells


def _is_pinyin(cell: str, word: str) -> bool:
    """Whether `cell` has a syllable for each character of `word`, and isn't likelier a tag."""
    if _kind(word) != "H" or _kind(cell) in "HKNVW":
        return False
    plain = re.sub("[\u0300-\u036f:]", "", unicodedata.normalize("NFD", cell)).strip("[]()'")
    if len(word) > 1 and len(cell) < 5 and cell.isascii() and cell.isalpha():
        return False  # such as "name", which could be na-me
    # Trying every way to split a long run of letters would take too long.
    gap = "[ '-]" + "?" * (len(word) <= 6)
    return bool(re.fullmatch(f"(?i){_SYLLABLE}(?:{gap}{_SYLLABLE}){{{len(word) - 1}}}", plain))
