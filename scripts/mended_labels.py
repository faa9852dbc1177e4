"""Mending errors that both teachers share, or that reach across a place where both cut.

A wrong cut through a listed word leaves a scrap beside it, as 黑胡 in 黑胡/椒粉. Where the same
characters make as few words without a scrap, those replace it. The result is still model-labelled.
"""

from corrected_labels import CLOSERS, Corrector
from word_list import is_han

NUMERALS = "一二两三四五六七八九十百千万几"
# After one of these, 个 is a measure word and doesn't open 个人: 一/个/人, 每/个/人.
QUANTIFIERS = tuple(NUMERALS + "半每某整0123456789")
LONGEST_WORD = 4


class Mender:
    def __init__(self, corrector: Corrector) -> None:
        self.lexicon, self.suffixes = corrector.lexicon, corrector.suffixes
        self.names = {
            units[0]
            for line in corrector.lines
            for _, units, tag in line
            if tag in ("PER", "LOC", "ORG") and len(units) == 1
        }

    def mended(self, sentence: list[str]) -> list[str]:
        words: list[str] = []
        for word in sentence:
            if word == "个人" and words and words[-1].endswith(QUANTIFIERS):
                words += word
            elif words and word not in CLOSERS and any(map(self._is_scrap, (words[-1], word))):
                words[-1:] = self._recut(words[-1], word)
            else:
                words.append(word)
        return words

    def _recut(self, first: str, second: str) -> list[str]:
        text, lexicon = first + second, self.lexicon
        has_single = 1 in (len(first), len(second))
        if has_single and (text in lexicon.names or (len(text) == 3 and text in lexicon)):
            return [text]
        cuts = [[text[:at], text[at:]] for at in range(1, len(text))]
        return max(
            (cut for cut in cuts if all(len(w) <= LONGEST_WORD and self._is_word(w) for w in cut)),
            key=lambda cut: (lexicon.counts[cut[0]] + 1) * (lexicon.counts[cut[1]] + 1),
            default=[first, second],
        )

    def _is_word(self, word: str) -> bool:
        return word in self.lexicon or self.lexicon.is_common(word)

    def _is_scrap(self, word: str) -> bool:
        if not is_han(word) or self._is_word(word) or word in self.names or word[-1] in NUMERALS:
            return False
        is_derived = len(word) > 2 and self.lexicon.is_common(word[:-1])
        return not (is_derived and word[-1] in self.suffixes)
