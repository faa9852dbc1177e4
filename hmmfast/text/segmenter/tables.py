"""What a segmenter's file holds. docs/model-format.md describes each array."""

import zlib
from dataclasses import dataclass

from hmmfast._support.model_file import StoredModel
from hmmfast.errors import InputError, ModelFileError
from hmmfast.text.segmenter._scores import ScoreTables

KINDS = ("bigram", "classic")
MAX_VOCABULARY_BYTES = 1 << 29


@dataclass(frozen=True, eq=False)
class Tables:
    """A trained model, without user words."""

    has_rules: bool
    range_starts: memoryview
    range_values: memoryview
    arc_scores: memoryview
    pairs: memoryview | None  # None in a classic model
    textbook_counts: memoryview
    log_back_off: memoryview
    vocabulary: memoryview

    @property
    def kind(self) -> str:
        return "classic" if self.pairs is None else "bigram"

    @classmethod
    def from_stored(cls, stored: StoredModel) -> "Tables":
        kind = stored.setting("kind", str)
        if kind not in KINDS:
            raise stored.damaged(f"it is of the unknown kind {kind!r}")
        is_bigram = kind == "bigram"
        tables = cls(
            stored.setting("rules", bool),
            stored.array("range_starts", "I"),
            stored.array("range_values", "I"),
            stored.array("arc_scores", "h" if is_bigram else "i", 2),
            stored.array("pairs", "I") if is_bigram else None,
            stored.array("textbook_counts", "f", 2),
            stored.array("log_back_off", "f", 2),
            stored.array("vocabulary", "B"),
        )
        n_rows = len(tables.arc_scores)
        n_symbols = n_rows // 2 if tables.pairs is None else n_rows - len(tables.pairs)
        shapes = tables.textbook_counts.shape, tables.log_back_off.shape
        if shapes != ((n_symbols + 1, 8), (n_symbols, 4)):
            raise stored.damaged("its tables differ in their number of symbols")
        return tables

    def arrays(self) -> dict[str, memoryview]:
        return {name: value for name, value in vars(self).items() if isinstance(value, memoryview)}

    def compile(self) -> ScoreTables:
        """Check what decoding reads, and index it."""
        return ScoreTables(self.range_starts, self.range_values, self.arc_scores, self.pairs)

    def words(self) -> frozenset[str]:
        """The words of the training corpus."""
        try:
            data = zlib.decompressobj().decompress(self.vocabulary, MAX_VOCABULARY_BYTES)
            return frozenset(decode_words(data))
        except (zlib.error, InputError):
            raise ModelFileError("the model's vocabulary is damaged") from None


def encode_words(words: list[str] | tuple[str, ...]) -> bytes:
    return "\n".join(words).encode("utf-8", "surrogatepass")


def decode_words(data: bytes | memoryview) -> list[str]:
    try:
        return str(data, "utf-8", "surrogatepass").splitlines()
    except UnicodeDecodeError:
        raise InputError("a list of words is not UTF-8") from None
