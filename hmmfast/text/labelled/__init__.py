"""Read labelled corpora: segmented text, word/TAG, CoNLL-U, column files and JSON Lines."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path

from hmmfast._support.text_files import read_lines
from hmmfast.errors import InputError
from hmmfast.text.labelled import detection, formats, tokens
from hmmfast.text.labelled.formats import Lines, Sentence

__all__ = ["FORMATS", "read_tagged", "read_words"]

FORMATS = ("words", "word/tag", "conllu", "columns", "jsonl")

_SAMPLE_LINES = 500
_SAMPLE_SENTENCES = 100


def read_words(
    path: str | os.PathLike[str], *, format: str | None = None, encoding: str = "utf-8"
) -> Iterator[list[str]]:
    """The sentences of a corpus in any of `FORMATS`, as lists of words.

    Characters that are tagged B, M, E and S, or B and I, are joined into their words.
    """
    corpus = _Corpus(path, format, encoding)
    sample, sentences = _peek(corpus.parse(corpus.column_for_words(), None, needs_tags=False))
    if corpus.format != "conllu" and tokens.has_positions(sample):
        sentences = map(tokens.join_characters, sentences)
    elif corpus.format != "conllu":
        tokens.refuse_characters(sample, corpus.origin)
        if format is None:
            tokens.refuse_non_words(sample, corpus.origin, may_be_characters=False)
    return (words for words, _ in sentences)


def read_tagged(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    column: int | str | None = None,
    word_column: int | None = None,
    encoding: str = "utf-8",
) -> Iterator[list[tuple[str, str]]]:
    """The sentences of a tagged corpus, as lists of (word, tag).

    `column` holds the tags: a number from 1, or a name such as "xpos". The default is UPOS in
    CoNLL-U, `tags` in JSON, and the column after the words in a column file.
    """
    corpus = _Corpus(path, format, encoding)
    if corpus.format == "words":
        if format is not None or detection.word_separator(corpus.sample):
            raise InputError(f"{path} is in the 'words' format, which has no tags")
        corpus.format = detection.likeliest_tagged_format(corpus.sample)
    sample, sentences = _peek(corpus.parse(column, word_column, needs_tags=True))
    if tokens.are_numbered_characters(sample):
        sentences = map(tokens.drop_numbers, sentences)
    elif format is None and corpus.format in ("word/tag", "columns"):
        tokens.refuse_non_words(sample, corpus.origin, may_be_characters=True)
    return (list(zip(words, tags, strict=True)) for words, tags in sentences)


class _Corpus:
    """A file that is read once, with its first lines kept to tell its layout from."""

    def __init__(self, path: str | os.PathLike[str], format: str | None, encoding: str) -> None:
        if format is not None and format.lower() not in FORMATS:
            raise InputError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
        rest = read_lines(path, encoding)
        self.origin = str(path)
        self.sample = list(islice(rest, _SAMPLE_LINES))
        self.lines: Lines = chain(self.sample, rest)
        self.is_guessed = format is None
        self.format = (format or detection.detect_format(Path(path), self.sample)).lower()

    def parse(
        self, column: int | str | None, word_column: int | None, needs_tags: bool
    ) -> Iterator[Sentence]:
        lines, origin, sample = self.lines, self.origin, self.sample
        if self.format == "conllu":
            return formats.parse_conllu(lines, origin, "upos" if column is None else column)
        if self.format == "columns":
            separator = detection.csv_separator(sample)
            return formats.parse_columns(lines, origin, separator, column, word_column)
        if self.format == "jsonl":
            return formats.parse_json(lines, origin, column, needs_tags)
        if column is not None or word_column is not None:
            raise InputError(f"{origin} was read as word/TAG text, which has no columns to choose")
        separator = detection.word_separator(sample) if self.is_guessed else ""
        if self.is_guessed and not separator and detection.has_a_word_a_line(sample):
            lines = _join_paragraphs(lines)
        if self.format == "words":
            return formats.parse_words(lines, separator)
        return formats.parse_pairs(lines, origin, detection.tag_separator(sample))

    def column_for_words(self) -> int | str | None:
        """The column that says where words end, if the usual one won't do."""
        if self.format == "columns":
            separator = detection.csv_separator(self.sample)
            for column in range(2, 10):
                with suppress(InputError):  # no such column; other faults come up again later
                    sentences = formats.parse_columns(self.sample, "", separator, column, None)
                    if tokens.has_positions(list(sentences)):
                        return column
        return "form" if self.format == "conllu" else None


def _peek(sentences: Iterator[Sentence]) -> tuple[list[Sentence], Iterator[Sentence]]:
    """The first sentences, and all of them."""
    sample = list(islice(sentences, _SAMPLE_SENTENCES))
    return sample, chain(sample, sentences)


def _join_paragraphs(lines: Lines) -> Lines:
    for _, group in groupby(lines, key=lambda line: not line[1].strip()):
        numbers, texts = zip(*group, strict=True)
        yield numbers[0], " ".join(texts)
