"""Tagging raw text: what a model is fed, the user's own tags, and which tags are entities."""

from array import array
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

from hmmfast._support.span_tags import split_tag
from hmmfast.errors import InputError
from hmmfast.text.cutting._cutter import Cutter
from hmmfast.text.tagger._cutter import TagCutter
from hmmfast.text.tagger._tables import TagTables
from hmmfast.text.tagger._vocabulary import Vocabulary

MAX_TAG_NAMES = 1 << 15
_FIRST_HAN = 0x2E80
_SAMPLED_WORDS = 2000
# The parts of speech that are entities. A name or a date may run over several words.
_NAME_TAGS = {"nr": ("I", "PER"), "ns": ("S", "LOC"), "nt": ("S", "ORG"), "t": ("I", "TIME")}


def tag_cutter(
    tables: TagTables,
    tags: Sequence[object],
    arrays: Mapping[str, Any],
    words_from: Cutter,
    word_tags: Mapping[str, str] | None,
    entities: bool,
    caseless: Collection[str],
) -> TagCutter:
    """See `Tagger.cutter`."""
    names, word_tags = list(map(str, tags)), word_tags or {}
    split_from = _split_from(arrays["words"], arrays["word_lengths"])
    if not entities:
        listed, added = _list_words(word_tags, names, caseless)
        return TagCutter(tables, words_from, (*names, *added), split_from, *listed)

    parts = _entity_parts(names)
    types = list(dict.fromkeys(kind for role, kind in parts if role != "O"))
    word_types = {word: _listed_type(tag, types) for word, tag in word_tags.items()}
    entity_tags = {word: f"={kind}" for word, kind in word_types.items() if kind}
    listed, added = _list_words(entity_tags, names, caseless)
    parts += [("S", name[1:]) for name in added]
    numbers = {kind: n for n, kind in enumerate(dict.fromkeys([*types, *(n[1:] for n in added)]))}
    roles = "".join(role for role, _ in parts).encode()
    kinds = array("i", [-1 if role == "O" else numbers[kind] for role, kind in parts])
    return TagCutter(tables, words_from, tuple(numbers), split_from, *listed, roles, kinds)


def _split_from(text: Any, lengths: Sequence[int]) -> int | None:
    """For a model of characters, the first code point that it reads one at a time; else None.

    Its commonest words tell. Some corpora of Chinese characters keep Latin words and numbers whole.
    """
    lengths = lengths[:_SAMPLED_WORDS]
    decoded = str(text, "utf-8", "surrogatepass")
    words = [decoded[end - n : end] for end, n in zip(accumulate(lengths), lengths, strict=True)]
    han = [word for word in words if word and ord(word[0]) >= _FIRST_HAN and word.isalpha()]
    others = [word for word in words if word.isascii() and word.isalnum()]

    def are_characters(some: list[str]) -> bool:
        return sum(len(word) > 1 for word in some) <= len(some) // 100

    if are_characters(words):
        return _FIRST_HAN if not are_characters(others) else 0
    return _FIRST_HAN if len(han) > len(words) // 2 and are_characters(han) else None


def _list_words(
    word_tags: Mapping[str, str], names: list[str], caseless: Collection[str]
) -> tuple[tuple[Vocabulary | None, Vocabulary | None], list[str]]:
    """All the words and the `caseless` ones, with their tags' numbers; the tags after `names`."""
    numbers = {name: number for number, name in enumerate(names)}
    added = [tag for tag in dict.fromkeys(word_tags.values()) if tag not in numbers]
    if len(names) + len(added) > MAX_TAG_NAMES:
        raise InputError(
            f"the user words have {len(added):,} tags of their own; the limit is"
            f" {MAX_TAG_NAMES - len(names):,}"
        )
    numbers |= {name: number for number, name in enumerate(added, len(names))}
    labels = {word: numbers[tag] for word, tag in word_tags.items()}
    folds: dict[int, int] = {}
    if caseless := [word for word in caseless if word in labels]:
        from hmmfast.text.segmenter.forms import caseless_forms

        folds = caseless_forms()
    folded = {word.translate(folds): labels[word] for word in caseless}
    return (_vocabulary(labels, {}), _vocabulary(folded, folds)), added


def _vocabulary(labels: Mapping[str, int], folds: Mapping[int, int]) -> Vocabulary | None:
    if not labels:
        return None
    lengths = array("H", map(len, labels))
    folding = array("H", [code for pair in folds.items() if max(pair) < 1 << 16 for code in pair])
    return Vocabulary("".join(labels), lengths, array("H", labels.values()), lengths, folding)


def _entity_parts(names: list[str]) -> list[tuple[str, str]]:
    """Each tag's role and type."""
    if all(map(split_tag, names)):
        return [split_tag(name) or ("O", "") for name in names]
    if _NAME_TAGS.keys().isdisjoint(set(names) - {"t"}):
        other = next(name for name in names if not split_tag(name))
        raise InputError(
            f"entities need span tags such as B-PER, I-PER and O, and this model has {other!r};"
            " the bundled zh-entities has them"
        )
    return [_NAME_TAGS.get(name, ("O", "")) for name in names]


def _listed_type(tag: str, types: list[str]) -> str:
    """The type of entity that a user's tag names, or else an empty string."""
    if tag.lower() in _NAME_TAGS:
        return _NAME_TAGS[tag.lower()][1]
    spellings = {kind.upper(): kind for kind in types}
    return spellings.get(tag.upper()) or (split_tag(tag) or ("O", ""))[1]
