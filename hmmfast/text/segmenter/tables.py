"""What a segmenter's file holds. docs/model-format.md describes each array."""

import zlib
from collections.abc import Iterable
from typing import Any, NamedTuple

from hmmfast._support.model_file import StoredModel
from hmmfast.errors import ModelFileError

KINDS = ("bigram", "classic", "crf")
MAX_VOCABULARY_BYTES = 1 << 29


class Tables(NamedTuple):
    """A trained model, without user words."""

    has_rules: bool
    range_starts: memoryview
    range_values: memoryview
    arc_scores: memoryview
    pairs: memoryview | None  # None in a classic model
    textbook_counts: memoryview
    log_back_off: memoryview
    vocabulary: memoryview
    # Only in a `crf` model.
    previous_scores: memoryview | None = None
    word_scores: memoryview | None = None
    word_classes: memoryview | None = None
    # Only in a model with rules, unless they are those of format 1.
    rule_moves: memoryview | None = None
    rule_acceptances: memoryview | None = None
    rule_text: dict[str, Any] | None = None

    @property
    def kind(self) -> str:
        return "classic" if self.pairs is None else "bigram" if self.word_scores is None else "crf"

    @property
    def n_symbols(self) -> int:
        n_rows = len(self.arc_scores)
        return n_rows // 2 if self.pairs is None else n_rows - len(self.pairs)

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "Tables":
        kind = stored.setting("kind", str)
        if kind not in KINDS:
            raise stored.damaged(f"it is of the unknown kind {kind!r}")
        vocabulary = stored.array("vocabulary", "B")
        tables = cls(
            stored.setting("rules", bool),
            stored.array("range_starts", "I"),
            stored.array("range_values", "I"),
            stored.array("arc_scores", "i" if kind == "classic" else "h", 2),
            None if kind == "classic" else stored.array("pairs", "I"),
            stored.array("textbook_counts", "f", 2),
            stored.array("log_back_off", "f", 2),
            _decompress(vocabulary, stored) if stored.version == 1 else vocabulary,
        )
        if kind == "crf":
            tables = tables._replace(
                previous_scores=stored.array("previous_scores", "h", 2),
                word_scores=stored.array("word_scores", "h", 2),
                word_classes=stored.array("word_classes", "i"),
            )
        if "rule_text" in stored.settings:
            tables = tables._replace(
                rule_moves=stored.array("rule_moves", "H", 2),
                rule_acceptances=stored.array("rule_acceptances", "H", 2),
                rule_text=stored.setting("rule_text", dict),
            )
        shapes = tables.textbook_counts.shape, tables.log_back_off.shape
        if shapes != ((tables.n_symbols + 1, 8), (tables.n_symbols, 4)):
            raise stored.damaged("its tables differ in their number of symbols")
        return tables

    def settings(self) -> dict[str, Any]:
        rule_text = {} if self.rule_text is None else {"rule_text": self.rule_text}
        return {"kind": self.kind, "rules": self.has_rules, **rule_text}

    def arrays(self) -> dict[str, memoryview]:
        fields = self._asdict().items()
        return {name: value for name, value in fields if isinstance(value, memoryview)}

    def vocabulary_lines(self) -> str:
        """The known words, each followed by a line feed."""
        return decode_lines(self.vocabulary)


def encode_lines(words: Iterable[str]) -> memoryview:
    return memoryview("\n".join([*words, ""]).encode("utf-8", "surrogatepass"))


def decode_lines(data: memoryview) -> str:
    try:
        return str(data, "utf-8", "surrogatepass")
    except UnicodeDecodeError:
        raise ModelFileError("the model is damaged: a list of words is not UTF-8") from None


def _decompress(vocabulary: memoryview, stored: StoredModel) -> memoryview:
    """Format 1 compressed the vocabulary, and had no line feed at its end."""
    try:
        return memoryview(zlib.decompressobj().decompress(vocabulary, MAX_VOCABULARY_BYTES) + b"\n")
    except zlib.error:
        raise stored.damaged("its vocabulary can't be read") from None
