"""One parser per format: numbered lines in, (words, tags) per sentence out."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import orjson

from hmmfast.errors import InputError

Lines = Iterable[tuple[int, str]]
Sentence = tuple[list[str], list[str]]
"""The words, and their tags or an empty list."""

CONLLU_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
# A word, a multiword range or an empty node.
CONLLU_ID = re.compile(r"\d+([-.]\d+)?")

# People's Daily starts a line with its number, and brackets names: [中央/n 电视台/n]nt
_LINE_NUMBER = re.compile(r"\s*\d{8}-\d\d-\d{3}-\d{3}/m(?!\S)")
_BRACKETED_NAME = re.compile(r"(?<!\S)\[(?!/)((?:[^\s\[\]]+\s+)*[^\s\[\]]+/\w+)\]/?\w*(?!\S)")
_READING = re.compile(r"(?<=\w)\{[a-z]+[1-5]\}(?=/)")  # as in its 地{di4}/n
_WORD_FIELDS = ("tokens", "words")
_TAG_FIELDS = ("tags", "labels", "ner_tags", "pos_tags", "upos", "pos")
_WORD_HEADING = re.compile("(?i)words?|tokens?|form|char|character|text|词语?|单词|字符?")
_TAG_HEADING = re.compile("(?i)[ux]?pos|(?:pos_|ner_)?tags?|labels?|ner|词性|标[签注记]")
_QUOTED = re.compile(r'".+"')
_METADATA = re.compile(r"#\s*(newdoc|newpar|\S+\s+=\s)")
# Only ASCII spaces separate columns: in a file of characters, U+3000 is a word.
_FIELD = re.compile(r"[^ \r\n]+")


def parse_words(lines: Lines, separator: str) -> Iterator[Sentence]:
    """One sentence a line, with whitespace or `separator` between its words."""
    for _, line in lines:
        if words := (line.replace(separator, " ") if separator else line).split():
            yield words, []


def parse_pairs(lines: Lines, origin: str, separator: str) -> Iterator[Sentence]:
    """One sentence a line, as word/TAG. The last `separator` of a token is the one that counts."""
    mark = re.escape(separator)
    one_separator_each = re.compile(f"(?:[^ {mark}]+{mark}[^ {mark}]+ +)*")
    for number, line in lines:
        if line_number := _LINE_NUMBER.match(line):
            line = line[line_number.end() :]
        if "]" in line or "}" in line:
            line = _BRACKETED_NAME.sub(r"\1", _READING.sub("", line))
        if line.isprintable() and one_separator_each.fullmatch(line + " "):  # no other whitespace
            parts = line.replace(separator, " ").split()
        else:
            place = f"{origin}, line {number}"
            parts = [part for pair in line.split() for part in _split_pair(pair, separator, place)]
        if parts:
            yield parts[::2], parts[1::2]


def _split_pair(token: str, separator: str, place: str) -> tuple[str, str]:
    word, _, tag = token.rpartition(separator)
    if word and tag:
        return word, tag
    # Some treebanks tag a slash as itself.
    if len(token) > 2 and token.endswith(2 * separator):
        return token[:-2], separator
    raise InputError(f"{place}: expected word{separator}TAG, found {token[:40]!r}")


def parse_json(
    lines: Lines, origin: str, field: int | str | None, needs_tags: bool
) -> Iterator[Sentence]:
    """Records with a list of `tokens`, or bare lists. `field` names the list of tags."""
    for place, record in _json_records(lines, origin):
        fields = record if isinstance(record, dict) else {"tokens": record}
        names = [name for name in _WORD_FIELDS if name in fields]
        if not names:
            raise InputError(
                f"{place}: this JSON record has no list of 'tokens', only {', '.join(fields)[:80]}"
            )
        words = fields[names[0]]
        wanted = _TAG_FIELDS if field is None else [str(field)]
        tags = next((fields[name] for name in wanted if isinstance(fields.get(name), list)), None)
        if words and needs_tags and tags is None:
            raise InputError(
                f"{place}: this JSON record has no list of {wanted[0]!r}; name the field of tags"
                " with --column"
            )
        if words is not None:
            yield from _json_sentences(words, tags, place)


def _json_records(lines: Lines, origin: str) -> Iterator[tuple[str, Any]]:
    """Each record with its place, from JSON Lines or from one array of records."""
    filled = ((number, line) for number, line in lines if line.strip())
    for number, line in filled:
        is_array = re.match(r"\s*\[\s*(\{|$)", line)
        try:
            value = orjson.loads("\n".join([line, *(s for _, s in filled)]) if is_array else line)
        except orjson.JSONDecodeError as error:
            number += error.lineno - 1
            raise InputError(f"{origin}, line {number}: not valid JSON: {error.msg}") from None
        if is_array:
            yield from ((f"{origin}, record {n}", record) for n, record in enumerate(value, 1))
        else:
            yield f"{origin}, line {number}", value


def _json_sentences(words: Any, tags: Any, place: str) -> Iterator[Sentence]:
    if not isinstance(words, list):
        raise InputError(f"{place}: the JSON tokens must be a list, not {str(words)[:40]!r}")
    if tags is not None and not (isinstance(tags, list) and len(tags) == len(words)):
        raise InputError(f"{place}: there are {len(words)} tokens, but not as many tags")
    if words and all(isinstance(word, list) for word in words):  # as --sentences writes them
        for number, sentence in enumerate(words):
            yield from _json_sentences(sentence, tags and tags[number], place)
    elif not all(isinstance(word, str) for word in words):
        raise InputError(f"{place}: each of the JSON tokens must be a string")
    elif not all(isinstance(tag, str | int) and str(tag).strip() for tag in tags or ()):
        raise InputError(f"{place}: each of the JSON tags must be a string or a whole number")
    elif kept := [number for number, word in enumerate(words) if word.strip()]:
        yield [words[n] for n in kept], [str(tags[n]) for n in kept] if tags else []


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


def column_rows(lines: Lines, separator: str = "") -> Iterator[tuple[int, list[str]]]:
    """The fields of each line that isn't a comment; none for a blank line.

    `separator` is that of a CSV file. Without it, tabs or spaces separate.
    """
    width = 0
    for number, line in lines:
        if not line.strip().strip(separator) or line.startswith("-DOCSTART-"):
            yield number, []
            continue
        if separator:
            fields = _csv_fields(line, separator)
        elif "\t" in line:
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


def _csv_fields(line: str, separator: str) -> list[str]:
    try:
        return [field.strip(" ") for field in next(csv.reader([line], delimiter=separator))]
    except csv.Error:
        return [line]


def parse_columns(
    lines: Lines, origin: str, separator: str, column: int | str | None, word_column: int | None
) -> Iterator[Sentence]:
    """One word a line, with a blank line between sentences."""
    rows = column_rows(lines, separator)
    sample = list(islice(rows, 200))
    filled = [fields for _, fields in sample if fields]
    width = max((len(fields) for fields in filled[:1]), default=0)
    usual_word_index = _headed_word_index(filled[0]) if filled else None
    if usual_word_index is None:
        usual_word_index = int(_is_numbered(filled))
    else:
        sample = [(number, fields) for number, fields in sample if fields is not filled[0]]
        column = filled[0].index(str(column)) + 1 if column in filled[0] else column
    word_index = _column_index(word_column, usual_word_index, origin)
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


def _headed_word_index(fields: list[str]) -> int | None:
    """Which column holds the words, if this row is a header."""
    indices = (index for index, field in enumerate(fields) if _WORD_HEADING.fullmatch(field))
    # In the treebanks, POS is a tag, though not one that these words can have.
    return next(indices, None) if any(map(_TAG_HEADING.fullmatch, fields)) else None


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
