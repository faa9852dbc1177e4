"""What to do with each text: the models, the filters and the shape of the result."""

import re
import string
import unicodedata
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from typing import Any

import hmmfast
from hmmfast._support.model_file import SavedModel
from hmmfast._support.text_files import check_encoding
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.cutting._cutter import Cutter, WhitespaceCutter

INPUT_FORMATS = ("text", "jsonl", "csv", "tsv", "plain-tsv", "parquet", "xlsx")
OUTPUT_FORMATS = ("text", "jsonl", "conllu", "xlsx")


@dataclass(frozen=True)
class Job:
    """Everything that decides the output for a given input.

    `segmenter` is a `Segmenter`, the jieba drop-in's `Tokenizer` or `POSTokenizer`, or None for
    text that is already split at whitespace. `tagger` is a `Tagger`, and `word_tags` has the
    tags that it must give to particular words. The other arguments are the command line's options
    of the same names; `field` is one name or several.
    """

    segmenter: Any
    tagger: Any = None
    _: KW_ONLY
    format: str | None = None
    encoding: str = "utf-8"
    field: str | Sequence[str] | None = None
    output_format: str | None = None
    output_field: str = "tokens"
    delimiter: str = " "
    offsets: bool = False
    drop_punctuation: bool = False
    stop_words: Collection[str] = ()
    search: bool = False
    sentences: bool = False
    lowercase: bool = False
    entities: bool = False
    keep_tags: Collection[str] = ()
    word_tags: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for model in self.segmenter, self.tagger:
            if model is not None and not hasattr(model, "cutter"):
                raise InputTypeError(f"expected a loaded model, not {type(model).__name__}")
        for name in "stop_words", "keep_tags":
            if isinstance(getattr(self, name), str):
                raise InputTypeError(f"{name} must be a collection of strings, not one str")
        # In one form, so that equal jobs have equal fingerprints.
        named = [self.field] if isinstance(self.field, str) else self.field or ()
        normal = {
            "encoding": check_encoding(self.encoding).removesuffix("-sig"),
            "field": tuple(dict.fromkeys(named)) if len(named) > 1 else next(iter(named), None),
            "stop_words": tuple(sorted(set(self.stop_words) - {""})),
            "keep_tags": tuple(sorted(set(self.keep_tags))),
            "word_tags": dict(sorted(self.word_tags.items())) if self.word_tags else None,
        }
        vars(self).update(normal)
        self._check_options()

    def _check_options(self) -> None:
        for name, known in (self.format, INPUT_FORMATS), (self.output_format, OUTPUT_FORMATS):
            if name not in (None, *known):
                raise InputError(f"unknown format {name!r}; choose from {', '.join(known)}")
        if not self.delimiter or set(self.delimiter) & set("\\\r\n"):
            raise InputError("the delimiter can't be empty or hold a backslash or a line break")
        if self.offsets and self.output_format == "text":
            raise InputError("text output has no place for offsets; use jsonl")
        if self.entities and self.output_format == "conllu":
            raise InputError("conllu output has no place for entities; use jsonl")
        if self.search and self.entities:
            raise InputError("entities are found among ordinary words; leave out --search")
        if self.search and self.segmenter is None:
            raise InputError("--search needs a segmenter; leave out --pretokenized")
        if self.text_fields == (self.output_field,):
            raise InputError(
                f"the result would replace the field {self.output_field!r};"
                " name another with --output-field"
            )
        if len({name.replace(".", "_") for name in self.text_fields}) < len(self.text_fields):
            raise InputError("two of the fields would give new fields of the same name")

    def __getstate__(self) -> dict[str, Any]:
        """The arguments, without what is cached."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def text_fields(self) -> tuple[str, ...]:
        if self.field is None:
            return ("text",)
        return (self.field,) if isinstance(self.field, str) else tuple(self.field)

    def results(self, is_flat: bool = False) -> list[str]:
        """What is written for each text. A flat table has no place for an entity as one value."""
        if self.entities:
            return ["tokens", "tags", "offsets"] if is_flat else ["entities"]
        has_tags = self.word_cutter.tag_names is not None
        return ["tokens", *["tags"] * has_tags, *["offsets"] * self.offsets]

    def new_fields(self, is_flat: bool = False) -> list[str]:
        """The names in the output: for each text field, one for each of the `results`."""
        first = "entities" if self.entities and self.output_field == "tokens" else self.output_field
        prefix = "" if first == "tokens" else f"{first}_"
        names = [first, *(prefix + result for result in self.results(is_flat)[1:])]
        if len(self.text_fields) == 1:
            return names
        return [f"{field.replace('.', '_')}_{name}" for field in self.text_fields for name in names]

    @cached_property
    def cutter(self) -> Cutter:
        """For lists, which hold jieba's whitespace tokens unless something is tagged or dropped."""
        is_filtered = self.drop_punctuation or self.stop_words or self.keep_tags or self.entities
        if is_filtered or self.tagger is not None or not self._has_whitespace_tokens:
            return self.word_cutter
        return self._cutter(whitespace=True)

    @cached_property
    def word_cutter(self) -> Cutter:
        """For joined text and counts, which have no use for whitespace tokens."""
        cutter = self._cutter(whitespace=False)
        if not (self.drop_punctuation or self.stop_words or self.keep_tags):
            return cutter
        from hmmfast.text.cutting._filters import TokenFilter  # most jobs have no filter

        if unknown := set(self.keep_tags).difference(cutter.tag_names or ()):
            known = " ".join(sorted(cutter.tag_names or ["none"]))
            raise InputError(f"the model has no tag {min(unknown)!r}; its tags are: {known}")
        unwanted = _punctuation_flags() if self.drop_punctuation else b""
        return TokenFilter(cutter, unwanted, self.stop_words, self.lowercase, self.keep_tags)

    @property
    def _has_whitespace_tokens(self) -> bool:
        return getattr(self.segmenter, "keeps_whitespace", False)

    def _cutter(self, whitespace: bool) -> Cutter:
        options = {"whitespace": whitespace} if self._has_whitespace_tokens else {}
        words: Cutter = (
            WhitespaceCutter() if self.segmenter is None else self.segmenter.cutter(**options)
        )
        tagged = None
        if self.tagger is not None:
            # A user word that isn't forced matches in any case, and its tag must follow it.
            is_forced = getattr(self.segmenter, "_user_words", {}) if self.word_tags else {}
            caseless = [word for word, forced in is_forced.items() if not forced]
            tagged = self.tagger.cutter(words, self.word_tags or {}, self.entities, caseless)
            words = tagged
        elif self.entities:
            raise InputError("entities need a tagger, such as zh-entities")
        if not self.search:
            return words
        # jieba's POSTokenizer leaves search mode to the Tokenizer that it is built on.
        segmenter = getattr(self.segmenter, "tokenizer", self.segmenter)
        found: Cutter = segmenter.cutter("search", **options)
        if words.tag_names is None:
            return found
        from hmmfast.text.cutting._filters import BorrowedTags

        found = BorrowedTags(found, words)
        return tagged.with_listed_tags(found) if tagged is not None and self.word_tags else found

    @cached_property
    def delimiter_escapes(self) -> dict[str, str]:
        """How to write a token between delimiters; empty where no token can hold one."""
        first = self.delimiter[0]
        escapes = {"\\": "\\\\", first: f"\\{first}"}
        if self.entities:
            return escapes | {"\n": "\\n", "\r": "\\r"}
        user_words = "".join(getattr(self.segmenter, "user_words", ()))
        return escapes if not first.isspace() or re.search(r"\s", user_words) else {}

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the models, their user words, any option, or hmmfast's release."""
        import hashlib  # these two are slow to import
        import pickle

        options = self.__getstate__()
        models = options.pop("segmenter"), options.pop("tagger")
        digest = hashlib.sha256(ascii((hmmfast.__version__, options)).encode())
        for model in models:
            if not isinstance(model, SavedModel):
                digest.update(pickle.dumps(model, protocol=5))
                continue
            settings, arrays = model._to_stored()  # pickling would copy it all several times
            digest.update(ascii(sorted(settings.items())).encode())
            for name in sorted(arrays):
                view = memoryview(arrays[name])
                digest.update(f"{name}{view.shape}".encode())
                digest.update(view if view.c_contiguous else view.tobytes())
        return digest.hexdigest()


def _punctuation_flags() -> bytes:
    """By code point: Unicode's punctuation, and ASCII's in both widths, such as + and ～."""
    # Unicode has no punctuation past its first two planes.
    classes = "".join(map(unicodedata.category, map(chr, range(0x20000))))[::2]
    flags = bytearray(classes, "ascii").translate(bytes(byte == ord("P") for byte in range(256)))
    for code in map(ord, string.punctuation):
        flags[code] = flags[code + ord("！") - ord("!")] = True
    return bytes(flags)
