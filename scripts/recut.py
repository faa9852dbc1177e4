"""Carry a treebank's XPOS tags over to the words that a segmenter finds in its sentences.

The treebank cuts affixes, dates and names into parts that the segmenter keeps whole, and keeps
some pairs whole, such as 也是, that the segmenter parts.
"""

from collections import Counter
from collections.abc import Iterator

from hmmfast import Segmenter

Sentence = list[tuple[str, str]]

# The tag of a word that ends in a suffix.
SUFFIXES = {"SFN": "NN", "SFV": "VV", "SFA": "JJ"}
# These follow a verb inside a word: 成为, 意味着, 来自, 加以.
VERB_ENDINGS = {"VC", "AS", "IN", "RB"}
HEADS = {"NN", "NNP", "VV", "JJ", "CD", "FW", "WP"}


def recut(sentences: list[Sentence], segmenter: Segmenter) -> list[Sentence]:
    tokens = Counter(token for sentence in sentences for token in sentence)
    usual_tags = dict(token for token, _ in reversed(tokens.most_common()))
    return [recut_sentence(sentence, segmenter, usual_tags) for sentence in sentences]


def align(sentence: Sentence, segmenter: Segmenter) -> Iterator[tuple[str, int, int]]:
    """The segmenter's words, each with the range of the words of `sentence` that it touches."""
    text = ""
    owners: list[int] = []  # for each character, its word in `sentence`
    for number, (word, _) in enumerate(sentence):
        is_spaced = (text[-1:] + word[0]).isascii() and text[-1:].isalnum() and word[0].isalnum()
        text += " " * is_spaced + word
        owners += [number] * (is_spaced + len(word))
    for start, end in segmenter.spans(text):
        yield text[start:end], owners[start], owners[end - 1] + 1


def recut_sentence(sentence: Sentence, segmenter: Segmenter, usual: dict[str, str]) -> Sentence:
    result = []
    for word, first, stop in align(sentence, segmenter):
        parts = sentence[first:stop]
        tag = compound_tag(word, [tag for _, tag in parts])
        is_whole = word == "".join(part for part, _ in parts)
        # A compound or a piece that the treebank also has as a word takes its tag there.
        if len(parts) > 1 or not (is_whole or tag in ("NNP", "FW")):
            tag = usual.get(word, tag)
        result.append((word, tag))
    return result


def compound_tag(word: str, tags: list[str]) -> str:
    """The tag of a word whose parts have these."""
    first, last = tags[0], tags[-1]
    if len(tags) == 1:
        return last
    if last == "NNB":
        is_date = first == "CD" and word[-1] in "年月日"
        return "NNB" if is_date else first if first in ("CD", "DT") else "NN"
    last = SUFFIXES.get(last, last)
    if last == "NN" and first == "NNP":
        return "NNP"
    if last in HEADS:
        return last
    if first == "VV" and last in VERB_ENDINGS:
        return "VV"
    return "RB" if {first, last} & {"IN", "RB"} else first
