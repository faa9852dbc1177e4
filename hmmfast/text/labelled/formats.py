"""One parser per format of tagged text: numbered lines in, (words, tags) per sentence out."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from hmmfast.errors import InputError

Lines = Iterator[tuple[int, str]]
Sentence = tuple[list[str], list[str]]

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
# A word, a multiword range or an empty node.
CONLLU_ID = re.compile(r"\d+([-.]\d+)?")

# People's Daily starts a line with its number, and brackets names: [中央/n 电视台/n]nt
_LINE_NUMBER = re.compile(r"\s*\d{8}-\d\d-\d{3}-\d{3}/m(?!\S)")
_BRACKETED_NAME = re.compile(r"(?<!\S)\[(?!/)((?:[^\s\[\]]+\s+)*[^\s\[\]]+/\w+)\]/?\w*(?!\S)")
_ONE_SLASH_EACH = re.compile(r"(?:[^ /]+/[^ /]+ +)*")
_QUOTED = re.compile(r'".+"')
_METADATA = re.compile(r"#\s*(newdoc|newpar|\S+\s+=\s)")
# Only ASCII spaces separate columns: in a file of characters, U+3000 is a word.
_FIELD = re.compile(r"[^ \r\n]+")


def parse_slashes(lines: Lines, origin: str) -> Iterator[Sentence]:
    """One sentence a line, as word/TAG. The last slash of a token is the one that separates."""
    for number, line in lines:
        if line_number := _LINE_NUMBER.match(line):
            line = line[line_number.end() :]
        if "]" in line:
            line = _BRACKETED_NAME.sub(r"\1", line)
        if line.isprintable() and _ONE_SLASH_EACH.fullmatch(line + " "):  # no tabs or wide spaces
            parts = line.replace("/", " ").split()
        else:
            place = f"{origin}, line {number}"
            parts = [part for token in line.split() for part in _split_token(token, place)]
        if parts:
            yield parts[::2], parts[1::2]


def _split_token(token: str, place: str) -> tuple[str, str]:
    word, _, tag = token.rpartition("/")
    if word and tag:
        return word, tag
    # Some treebanks tag a slash as itself.
    if len(token) > 2 and token.endswith("//"):
        return token[:-2], "/"
    raise InputError(f"{place}: expected word/TAG, found {token[:40]!r}")


def parse_conllu(lines: Lines, origin: str, column: int | str) -> Iterator[Sentence]:
    """Syntactic words only: multiword ranges and empty nodes are skipped."""
    index = _conllu_index(column)
    # Elsewhere an underscore is a value: no features, or the word "_".
    needs_value = CONLLU_COLUMNS[index] in ("upos", "xpos")
    words: list[str] = []
    tags: list[str] = []
    for number, line in lines:
        fields = line.strip().split("\t")
        is_blank = fields == [""]
        if words and (is_blank or fields[0] == "1"):
            yield words, tags
            words, tags = [], []
        if is_blank or fields[0].startswith("#"):
            continue
        if len(fields) != len(CONLLU_COLUMNS) or "" in fields:
            raise InputError(
                f"{origin}, line {number}: CoNLL-U has 10 tab-separated fields,"
                f" found {len(fields) - fields.count('')}"
            )
        if fields[0].isdecimal():
            if needs_value and fields[index] == "_":
                raise InputError(
                    f"{origin}, line {number}: {fields[1]!r} has no"
                    f" {CONLLU_COLUMNS[index].upper()} tag; choose another column"
                )
            words.append(fields[1])
            tags.append(fields[index])
        elif not CONLLU_ID.fullmatch(fields[0]):
            raise InputError(f"{origin}, line {number}: {fields[0][:40]!r} is not a CoNLL-U ID")
    if words:
        yield words, tags


def _conllu_index(column: int | str) -> int:
    name = str(column).lower()
    if name in CONLLU_COLUMNS:
        return CONLLU_COLUMNS.index(name)
    if name.isdecimal() and 1 <= int(name) <= len(CONLLU_COLUMNS):
        return int(name) - 1
    raise InputError(
        f"a CoNLL-U column is a number from 1 to 10 or one of {', '.join(CONLLU_COLUMNS)};"
        f" got {column!r}"
    )


def column_rows(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """The fields of each line that isn't a comment; none for a blank line."""
    width = 0
    for number, line in lines:
        if not line.strip() or line.startswith("-DOCSTART-"):
            yield number, []
            continue
        if "\t" in line:
            fields = [field.strip(" ") or field for field in line.rstrip().split("\t")]
        else:
            fields = _FIELD.findall(line)
        if line[0] == '"' and all(map(_QUOTED.fullmatch, fields)):  # as a spreadsheet can save them
            fields = [field[1:-1].replace('""', '"') for field in fields]
        if line.startswith("#"):
            # "#" and "#hashtag" are words too, when their line looks like the other rows.
            is_row = len(fields) == width if width else "\t" in line
            if _METADATA.match(line) or not (is_row or (len(fields) == 2 and fields[1].isupper())):
                continue
        width = width or len(fields)
        yield number, fields


def parse_columns(
    lines: Lines, origin: str, column: int | str | None, word_column: int | None
) -> Iterator[Sentence]:
    """One word a line, with a blank line between sentences."""
    rows = column_rows(lines)
    sample = list(islice(rows, 200))
    filled = [fields for _, fields in sample if fields]
    width = max((len(fields) for fields in filled[:1]), default=0)
    word_index = _column_index(word_column, int(_is_numbered(filled)), origin)
    tag_index = _column_index(column, word_index + 1, origin)
    if word_index == tag_index:
        raise InputError(f"{origin}: the words and the tags can't be in the same column")
    needed = max(word_index, tag_index) + 1
    words: list[str] = []
    tags: list[str] = []
    for number, fields in chain(sample, rows):
        if fields:
            width = width or len(fields)
            if len(fields) != width or width < needed:
                raise InputError(
                    f"{origin}, line {number}: expected {max(width, needed)} columns,"
                    f" found {len(fields)}"
                )
            if not (fields[word_index] and fields[tag_index].strip()):
                raise InputError(f"{origin}, line {number}: the word or its tag is empty")
            words.append(fields[word_index])
            tags.append(fields[tag_index])
        elif words:
            yield words, tags
            words, tags = [], []
    if words:
        yield words, tags


def _is_numbered(rows: list[list[str]]) -> bool:
    return all(len(fields) > 2 and fields[0].isdecimal() for fields in rows[:20])


def _column_index(column: int | str | None, default: int, origin: str) -> int:
    if column is None:
        return default
    if not str(column).isdecimal() or int(column) < 1:
        raise InputError(
            f"{origin} is a column file: give a column as a number from 1, not {column!r}"
        )
    return int(column) - 1
