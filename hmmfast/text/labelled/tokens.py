"""Whether the tokens that a parser found are words, and how characters join into words."""

import re

from hmmfast.errors import InputError
from hmmfast.text.labelled.detection import HAN
from hmmfast.text.labelled.formats import Sentence

# B, M, E and S, or B and I, alone or with another label: B2, B-CWS, E_ns, n-I.
_POSITION = re.compile(r"(?i)([BMIES])\d?(?:[-_].+)?|.+[-_]([BMIES])")
_SPAN_TAG = re.compile(r"O|[BMIES][-_].+")
_NUMBERED_CHARACTER = re.compile(rf"({HAN}|[^\s\w]+|\S)[0-9]{{1,2}}")
_HOLDS_A_TAG = re.compile(rf"{HAN}[/_|#\\／(:][A-Za-z][A-Za-z_/-]*\)?$")
_HOLDS_WORDS = re.compile(rf"{HAN}[，。！？；：、,;/|\x02]|{HAN}{{12}}|^[a-z]{{1,2}}{HAN}")
# So many characters without one longer word are no chance.
_MANY_CHARACTERS = 50


def has_positions(sample: list[Sentence]) -> bool:
    """Whether the tags say where each character stands in its word."""
    tags = {tag for _, tags in sample for tag in tags}
    if not all(map(_POSITION.fullmatch, tags)) or "B" not in map(_position, tags):
        return False
    # With another label, they could as well mark phrases of words.
    return all(len(tag) == 1 for tag in tags) or _are_characters(_chinese_tokens(sample))


def join_characters(sentence: Sentence) -> Sentence:
    words: list[str] = []
    for character, tag in zip(*sentence, strict=True):
        if words and _position(tag) in "MIE":
            words[-1] += character
        else:
            words.append(character)
    return words, []


def _position(tag: str) -> str:
    match = _POSITION.fullmatch(tag)
    if re.match("[Bb][2-9]", tag):  # the six-tag set numbers a word's second and third character
        return "M"
    return (match[1] or match[2]).upper() if match else "S"


def are_numbered_characters(sample: list[Sentence]) -> bool:
    """Whether each token is a character and its place in its word, as in 北0 京1."""
    tokens = [token for tokens, _ in sample for token in tokens]
    n_numbered = sum(_NUMBERED_CHARACTER.fullmatch(token) is not None for token in tokens)
    return n_numbered > 0.95 * len(tokens) and bool(_chinese_tokens(sample))


def drop_numbers(sentence: Sentence) -> Sentence:
    return [re.sub(r"(?<=.)[0-9]+$", "", token) for token in sentence[0]], sentence[1]


def refuse_characters(sample: list[Sentence], origin: str) -> None:
    """Characters with entity tags say nothing about where words end."""
    tags = {tag for _, tags in sample for tag in tags}
    has_span_tags = bool(tags) and all(_SPAN_TAG.fullmatch(tag.upper()) for tag in tags)
    if are_numbered_characters(sample) or (
        has_span_tags and _are_characters(_chinese_tokens(sample))
    ):
        raise InputError(
            f"{origin} holds characters with entity tags, not words; a segmenter needs words, or"
            " characters tagged B, M, E and S. A tagger can learn from this file"
        )


def refuse_non_words(sample: list[Sentence], origin: str, may_be_characters: bool) -> None:
    """Catch a format that was guessed wrongly, by what it would take for words."""
    chinese = _chinese_tokens(sample)
    tagged = list(filter(_HOLDS_A_TAG.search, chinese))
    uncut = list(filter(_HOLDS_WORDS.search, chinese))
    labels = [t for tokens, _ in sample for t in tokens if re.fullmatch("[OBMIES]([-_].+)?", t)]
    is_varied = len(set(chinese)) > _MANY_CHARACTERS
    tags = [tag for _, tags in sample for tag in tags]
    texts = [tag for tag in tags if re.search(f" .* |{HAN}{{12}}", tag)]
    if len(texts) > len(tags) / 2:
        cause = f"{texts[0][:40]!r} is a text, not a tag; write one word and its tag on each line"
    elif len(tagged) > len(chinese) / 10:
        cause = f"{tagged[0][:40]!r} holds a tag; write each word as word/TAG, or none"
    elif sum(map(len, uncut)) > sum(map(len, chinese)) / 2:
        cause = f"{uncut[0][:40]!r} is not one word; put spaces between the words"
    elif chinese and len(labels) > len(chinese) / 2:
        cause = f"{labels[0]!r} is a tag; put each beside its word, in a column or as word/TAG"
    elif not may_be_characters and is_varied and _are_characters(chinese):
        cause = "every token is one character, and no tag says where words end"
    else:
        return
    raise InputError(f"{origin} doesn't read as words: {cause}. To read it as it is, give --format")


def _chinese_tokens(sample: list[Sentence]) -> list[str]:
    return [token for tokens, _ in sample for token in tokens if re.search(HAN, token)]


def _are_characters(tokens: list[str]) -> bool:
    return sum(len(token) > 1 for token in tokens) < len(tokens) / 50
