"""Read labelled corpora: segmented text, word/TAG, CoNLL-U and column files."""

import os
import re
from collections.abc import Iterator
from itertools import chain, islice, zip_longest
from pathlib import Path

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError
from hmmfast.text.labelled.formats import (
    CONLLU_ID,
    Lines,
    Sentence,
    column_rows,
    parse_columns,
    parse_conllu,
    parse_slashes,
)

__all__ = ["FORMATS", "read_tagged", "read_words"]

FORMATS = ("words", "word/tag", "conllu", "columns")

_SAMPLE_LINES = 500
_COLUMN_SUFFIXES = {".tsv", ".conll", ".iob", ".iob2", ".bio", ".bioes", ".bmes"}
_SLASHED = re.compile(r".+/[^/]+")
_LABEL = re.compile(r"[A-Za-z][!-~]*")
_WORD_POSITIONS = frozenset("BMIES")


def read_words(
    path: str | os.PathLike[str], *, format: str | None = None, encoding: str = "utf-8"
) -> Iterator[list[str]]:
    """The sentences of a corpus in any of `FORMATS`, as lists of words.

    Characters that are tagged B, M, E and S, or B and I, are joined into their words.
    """
    format, lines = _open(path, format, encoding)
    if format == "words":
        return (words for _, line in lines if (words := line.split()))
    if format == "conllu":
        return (words for words, _ in parse_conllu(lines, str(path), "form"))
    sentences = _parse(format, lines, str(path), None, None)
    sample = list(islice(sentences, _SAMPLE_LINES))
    tags_seen = {tag.upper() for _, tags in sample for tag in tags}
    if "B" in tags_seen and tags_seen <= _WORD_POSITIONS:
        return (_join_characters(*sentence) for sentence in chain(sample, sentences))
    return (words for words, _ in chain(sample, sentences))


def read_tagged(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    column: int | str | None = None,
    word_column: int | None = None,
    encoding: str = "utf-8",
) -> Iterator[list[tuple[str, str]]]:
    """The sentences of a tagged corpus, as lists of (word, tag).

    `column` holds the tags: a number from 1, or a CoNLL-U name such as "xpos". The default is UPOS
    in CoNLL-U, and the column after the words in a column file.
    """
    chosen, lines = _open(path, format, encoding)
    if chosen == "words":
        if format is not None:
            raise InputError(f"{path}: the 'words' format has no tags")
        # Let the likelier parser name the line that is at fault.
        sample = list(islice(lines, _SAMPLE_LINES))
        has_slashes = _slashed_share(sample) > 0.1
        is_table = _commonest_width_share(sample) > 0.6
        chosen = "columns" if is_table and not has_slashes else "word/tag"
        lines = chain(sample, lines)
    sentences = _parse(chosen, lines, str(path), column, word_column)
    return (list(zip(words, tags, strict=True)) for words, tags in sentences)


def _open(path: str | os.PathLike[str], format: str | None, encoding: str) -> tuple[str, Lines]:
    if format is not None and format.lower() not in FORMATS:
        raise InputError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    lines = iter(read_lines(path, encoding))
    sample = list(islice(lines, _SAMPLE_LINES))
    return (format or _detect_format(Path(path), sample)).lower(), chain(sample, lines)


def _parse(
    format: str, lines: Lines, origin: str, column: int | str | None, word_column: int | None
) -> Iterator[Sentence]:
    if format == "conllu":
        return parse_conllu(lines, origin, "upos" if column is None else column)
    if format == "columns":
        return parse_columns(lines, origin, column, word_column)
    if column is not None or word_column is not None:
        raise InputError(f"{origin} was read as word/TAG text, which has no columns to choose from")
    return parse_slashes(lines, origin)


def _detect_format(path: Path, sample: list[tuple[int, str]]) -> str:
    suffixes = {suffix.lower() for suffix in path.suffixes[-2:]}
    rows = [fields for _, fields in column_rows(sample) if fields]
    if ".conllu" in suffixes or (rows and len(rows[0]) == 10 and _is_conllu(sample)):
        return "conllu"
    if suffixes & _COLUMN_SUFFIXES and _commonest_width_share(sample) > 0.6:
        return "columns"
    if _slashed_share(sample) > 0.6:
        return "word/tag"
    if _commonest_width_share(sample) < 0.9:
        return "words"
    # Sentences can be of one length too, but have no column of labels.
    is_laid_out = any("\t" in line or not line.strip() for _, line in sample)
    for column in islice(zip_longest(*rows, fillvalue=""), 1, 10):
        n_labels = sum(_LABEL.fullmatch(field) is not None for field in column)
        if n_labels > 0.6 * len(column) and (is_laid_out or len(set(column)) < len(column) / 2):
            return "columns"
    return "words"


def _is_conllu(sample: list[tuple[int, str]]) -> bool:
    first = next((line for _, line in sample if line.strip() and line[0] != "#"), "")
    return CONLLU_ID.fullmatch(first.partition("\t")[0]) is not None


def _slashed_share(sample: list[tuple[int, str]]) -> float:
    tokens = [token for _, line in sample for token in line.split()[:20]]
    return sum(_SLASHED.fullmatch(token) is not None for token in tokens) / max(len(tokens), 1)


def _commonest_width_share(sample: list[tuple[int, str]]) -> float:
    """The share of lines that agree on a number of fields above one."""
    widths = [len(fields) for _, fields in column_rows(sample) if fields]
    return max(map(widths.count, set(widths) - {1}), default=0) / max(len(widths), 1)


def _join_characters(characters: list[str], tags: list[str]) -> list[str]:
    words: list[str] = []
    for character, tag in zip(characters, tags, strict=True):
        if words and tag.upper() in "MIE":
            words[-1] += character
        else:
            words.append(character)
    return words
