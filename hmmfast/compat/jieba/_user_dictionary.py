"""User dictionaries as jieba reads them: a word, then optionally its frequency and its tag.

Where jieba has a reading, this keeps it, so it is narrower than `text/cutting/word_grammar.py`.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from hmmfast._support.text_files import read_lines, undecodable
from hmmfast.compat.jieba._patterns import CurrentPatterns, Pattern
from hmmfast.errors import InputError, InputTypeError

if TYPE_CHECKING:
    from hmmfast.text.cutting.word_grammar import Entry

PathOrLines = str | os.PathLike[str] | Iterable[str] | Iterable[bytes]

_is_count = re.compile("[0-9]+").fullmatch
_is_plain_tag = re.compile("[a-z]+").fullmatch
_is_tag_after_count = re.compile("[a-z][a-z0-9_]*|[A-Z][A-Z0-9_]*").fullmatch


def read_user_dictionary(source: PathOrLines, encoding: str) -> list[Entry]:
    """All the entries of a file or of some lines, or an error that names the faulty line."""
    if isinstance(source, str | os.PathLike):
        origin, lines = os.fspath(source), read_lines(source, encoding)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        origin = getattr(source, "name", "the user dictionary")
        lines = _decode(source, origin, encoding)
    else:
        raise InputTypeError(f"expected a path, a file or lines, not {type(source).__name__}")
    pattern = CurrentPatterns().custom("re_userdict")
    entries = []
    for number, line in lines:
        if entry := line.lstrip("\ufeff").strip():
            try:
                entries.append(_parse_with(pattern, entry) if pattern else _parse(entry))
            except ValueError as error:
                raise InputError(f"{origin}, line {number}: {error}") from None
    return entries


def _decode(lines: Iterable[str | bytes], origin: str, encoding: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(lines, 1):
        if not isinstance(line, str | bytes):
            raise InputTypeError(f"{origin}, line {number}: expected text, not {line!r}")
        try:
            yield number, line if isinstance(line, str) else line.decode(encoding)
        except UnicodeDecodeError:
            raise undecodable(origin, number, encoding) from None


def _parse(line: str) -> Entry:
    """Words may hold spaces, so the columns are taken off the end."""
    count = tag = None
    fields = line.rsplit(None, 2)
    if len(fields) > 1 and not _is_count(fields[-1]):
        rest = line.removesuffix(fields[-1])
        if (
            _is_plain_tag(fields[-1])
            or "\t" in rest[len(rest.rstrip()) :]
            or (len(fields) == 3 and _is_count(fields[1]) and _is_tag_after_count(fields[2]))
        ):
            line, tag = rest.rstrip(), fields[-1]
    fields = line.rsplit(None, 1)
    if len(fields) == 2 and _is_count(fields[1]):
        line, count = fields[0], int(fields[1])
    return line, count, tag


def _parse_with(pattern: Pattern, line: str) -> Entry:
    if not (match := pattern.match(line)):
        raise ValueError(f"re_userdict doesn't match {line[:200]!r}")
    word, count, tag = match.groups()
    return word, None if count is None else int(count), tag and tag.strip()
