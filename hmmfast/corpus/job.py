"""What to do with each text: the models, the filters and the shape of the result."""

import re
import string
import unicodedata
from collections.abc import Collection
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import hmmfast
from hmmfast._support.text_files import check_encoding
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.cutting._cutter import Cutter, WhitespaceCutter

INPUT_FORMATS = ("text", "jsonl", "csv", "tsv", "plain-tsv", "parquet")
OUTPUT_FORMATS = ("text", "jsonl", "conllu")


@dataclass(frozen=True)
class Job:
    """Everything that decides the output for a given input.

    `segmenter` is a `Segmenter`, the jieba drop-in's `Tokenizer` or `POSTokenizer`, or None for
    text that is already split at whitespace. `tagger` is a `Tagger`. The other arguments are the
    command line's options of the same names.
    """

    segmenter: Any
    tagger: Any = None
    _: KW_ONLY
    format: str | None = None
    encoding: str = "utf-8"
    field: str | None = None
    output_format: str | None = None
    output_field: str = "tokens"
    delimiter: str = " "
    offsets: bool = False
    drop_punctuation: bool = False
    stop_words: Collection[str] = ()

    def __post_init__(self) -> None:
        for model in self.segmenter, self.tagger:
            if model is not None and not hasattr(model, "cutter"):
                raise InputTypeError(f"expected a loaded model, not {type(model).__name__}")
        if isinstance(self.stop_words, str):
            raise InputTypeError("stop_words must be a collection of words, not one str")
        for name, known in (self.format, INPUT_FORMATS), (self.output_format, OUTPUT_FORMATS):
            if name not in (None, *known):
                raise InputError(f"unknown format {name!r}; choose from {', '.join(known)}")
        if not self.delimiter or set(self.delimiter) & set("\\\r\n"):
            raise InputError("the delimiter can't be empty or hold a backslash or a line break")
        if self.offsets and self.output_format in ("text", "conllu"):
            raise InputError(f"{self.output_format} output has no place for offsets; use jsonl")
        if self.output_field == self.text_field:
            raise InputError(
                f"the result would replace the field {self.text_field!r};"
                " name another with --output-field"
            )
        # In one form, so that equal jobs have equal fingerprints.
        object.__setattr__(self, "encoding", check_encoding(self.encoding).removesuffix("-sig"))
        object.__setattr__(self, "stop_words", tuple(sorted(set(self.stop_words) - {""})))

    def __getstate__(self) -> dict[str, Any]:
        """The arguments, without what is cached."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def text_field(self) -> str:
        return "text" if self.field is None else self.field

    @cached_property
    def new_fields(self) -> dict[str, str]:
        """The name in the output of "tokens", and of "tags" and "offsets" where there are any."""
        prefix = "" if self.output_field == "tokens" else f"{self.output_field}_"
        names = {"tokens": self.output_field}
        if self.cutter.tag_names is not None:
            names["tags"] = f"{prefix}tags"
        if self.offsets:
            names["offsets"] = f"{prefix}offsets"
        return names

    @cached_property
    def cutter(self) -> Cutter:
        """For lists, which can hold jieba's whitespace tokens."""
        is_plain = self.tagger is None and not (self.drop_punctuation or self.stop_words)
        if is_plain and getattr(self.segmenter, "keeps_whitespace", False):
            cutter: Cutter = self.segmenter.cutter()
            return cutter
        return self.word_cutter

    @cached_property
    def word_cutter(self) -> Cutter:
        """For joined text and counts, which have no use for whitespace tokens."""
        cutter: Cutter = WhitespaceCutter()
        if getattr(self.segmenter, "keeps_whitespace", False):
            cutter = self.segmenter.cutter(whitespace=False)
        elif self.segmenter is not None:
            cutter = self.segmenter.cutter()
        if self.tagger is not None:
            cutter = self.tagger.cutter(cutter)
        if self.drop_punctuation or self.stop_words:
            cutter = _filtered(cutter, self.drop_punctuation, self.stop_words)
        return cutter

    @cached_property
    def delimiter_escapes(self) -> dict[str, str]:
        """How to write a token between delimiters; empty where no token can hold one."""
        first = self.delimiter[0]
        user_words = "".join(getattr(self.segmenter, "user_words", ()))
        if first.isspace() and not re.search(r"\s", user_words):
            return {}
        return {"\\": "\\\\", first: f"\\{first}"}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the models, their user words, any option, or hmmfast's release."""
        import hashlib  # these two are slow to import
        import pickle

        options = self.__getstate__()
        models = options.pop("segmenter"), options.pop("tagger")
        digest = hashlib.sha256(ascii((hmmfast.__version__, options)).encode())
        digest.update(pickle.dumps(models, protocol=5))
        return digest.hexdigest()


def _filtered(cutter: Cutter, punctuation: bool = False, words: Collection[str] = ()) -> Cutter:
    from hmmfast.text.cutting._filters import TokenFilter  # most jobs have no filter

    return TokenFilter(cutter, _punctuation_flags() if punctuation else b"", words)


def _punctuation_flags() -> bytes:
    """By code point: Unicode's punctuation, and ASCII's in both widths, such as + and ～."""
    # Unicode has no punctuation past its first two planes.
    flags = bytearray(unicodedata.category(chr(code))[0] == "P" for code in range(0x20000))
    for code in map(ord, string.punctuation):
        flags[code] = flags[code + ord("！") - ord("!")] = True
    return bytes(flags)
