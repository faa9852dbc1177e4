"""A `Segmenter` as spaCy's tokenizer, registered as `hmmfast.Tokenizer.v1`. See docs/spacy.md."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from hmmfast._support.extras import require
from hmmfast.text.segmenter import Segmenter

spacy = require("spacy", "spacy")


class SpacyTokenizer:
    """Makes a `Doc` whose `text` is the input, whitespace and all."""

    def __init__(self, vocab: Any, load_segmenter: Callable[[], Segmenter]) -> None:
        self.vocab = vocab
        self._load_segmenter = load_segmenter

    @cached_property
    def segmenter(self) -> Segmenter:
        """Loaded on first use, since a saved pipeline brings its own. It may be assigned."""
        return self._load_segmenter()

    def __call__(self, text: str) -> Any:
        words = self.segmenter.cut(text)
        spaces = [False] * len(words)
        if sum(map(len, words)) < len(text):
            words, spaces = _with_whitespace(text, self.segmenter.spans(text))
        return spacy.tokens.Doc(self.vocab, words=words, spaces=spaces)

    def pipe(self, texts: Iterable[str], batch_size: int = 1000) -> Iterator[Any]:
        return map(self, texts)

    def score(self, examples: Iterable[Any], **options: Any) -> Any:
        return spacy.scorer.Scorer.score_tokenization(examples)

    def to_bytes(self, **options: Any) -> bytes:
        return self.segmenter.to_bytes()

    def from_bytes(self, data: bytes, **options: Any) -> "SpacyTokenizer":
        self.segmenter = Segmenter.from_bytes(data)
        return self

    def to_disk(self, path: str | os.PathLike[str], **options: Any) -> None:
        self.segmenter.save(path)

    def from_disk(self, path: str | os.PathLike[str], **options: Any) -> "SpacyTokenizer":
        self.segmenter = Segmenter.from_bytes(Path(path).read_bytes())
        return self

    def __getstate__(self) -> dict[str, Any]:
        """With the segmenter, whose files another process may not have."""
        return {**vars(self), "segmenter": self.segmenter}


@spacy.registry.tokenizers("hmmfast.Tokenizer.v1")  # type: ignore[untyped-decorator]
def create_tokenizer(
    model: str = "zh",
    user_words: list[str] | None = None,
    user_dict: str | None = None,
    force_user_words: bool = False,
) -> Callable[[Any], SpacyTokenizer]:
    """The settings of `[nlp.tokenizer]`, as the function that spaCy calls with its pipeline."""
    load = partial(_load_segmenter, model, user_words, user_dict, force_user_words)
    return lambda nlp: SpacyTokenizer(nlp.vocab, load)


def _load_segmenter(
    model: str, words: list[str] | None, path: str | None, force: bool
) -> Segmenter:
    segmenter = Segmenter.load(model)
    if path:
        segmenter = segmenter.with_dictionary(path, force=force)
    return segmenter.with_words(words, force=force) if words else segmenter


def _with_whitespace(text: str, spans: list[tuple[int, int]]) -> tuple[list[str], list[bool]]:
    """As in spaCy, a word takes one space after it, and other whitespace is a token."""
    words, spaces, done = [], [], 0
    for start, end in [*spans, (len(text), len(text))]:
        if done < start:
            words.append(text[done:start])
            spaces.append(False)
        if start < end:
            words.append(text[start:end])
            spaces.append(text.startswith(" ", end))
            done = end + spaces[-1]
    return words, spaces
