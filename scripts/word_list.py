"""The bundled segmenter's word list: jieba's, CC-CEDICT's and THUOCL's, less their phrases."""

from collections import Counter
from importlib.resources import files
from pathlib import Path

import numerals
import regex

from hmmfast._support.text_files import read_lines
from hmmfast.text.variants import simplified_forms

is_han = regex.compile(r"[\p{sc=Han}·]+").fullmatch

NAME_AND_IDIOM_TAGS = {"nr", "nrt", "nrfg", "ns", "i"}
# Counts on the scale of jieba's, for the words that it lacks or has hardly seen.
DICTIONARY_COUNT = 50
MOST_FOR_A_TERM = 20


class Lexicon:
    """What the three sources say of words, all in simplified characters."""

    def __init__(self, data: Path) -> None:
        self.counts: Counter[str] = Counter()  # jieba's
        self.tags: dict[str, str] = {}
        for word, count, tag in _rows(Path(str(files("jieba") / "dict.txt"))):
            self.counts[word] += int(count)
            self.tags.setdefault(word, tag)

        entries = [row for row in _rows(data / "zh-words/cc-cedict.tsv.gz") if is_han(row[1])]
        self.dictionary = {row[1] for row in entries}
        # The dictionary writes a name's pinyin with a capital.
        self.names = self.dictionary - {row[1] for row in entries if not row[2][0].isupper()}

        fields = {
            path.name.removeprefix("THUOCL_").removesuffix(".txt.gz"): {
                row[0]: int(row[-1]) if row[-1].isdecimal() else 1
                for row in _rows(path)
                if is_han(row[0])
            }
            for path in sorted(data.glob("zh-words/thuocl/THUOCL_*"))
        }
        del fields["poem"]  # lines of verse
        self.terms = {word: count for field in fields.values() for word, count in field.items()}
        self.people = set(fields["lishimingren"])
        self.idioms = set(fields["chengyu"])
        # jieba also tags pairs of plain words as idioms.
        self.idioms |= {
            word
            for word, tag in self.tags.items()
            if tag == "i"
            and len(word) == 4
            and (word in self.dictionary or not all(map(self.is_common, (word[:2], word[2:]))))
        }

    def __contains__(self, word: str) -> bool:
        return word in self.dictionary or word in self.terms or self.counts[word] >= 4

    def is_common(self, word: str) -> bool:
        """False for the scraps that a wrong cut leaves, such as 限元 and 竹桃."""
        return len(word) == 1 or word in self.dictionary or self.counts[word] >= 20

    def listed(self) -> dict[str, float]:
        """The words to train with, and their counts."""
        listed = {w: float(n) for w, n in self.counts.items() if is_han(w) and self._is_word(w)}
        for word in sorted(self.dictionary):
            listed[word] = max(self.counts[word], DICTIONARY_COUNT)
        for word, count in self.terms.items():
            if len(word) <= 4 or word in self.idioms or word in self.people:
                listed[word] = max(listed.get(word, 0), min(MOST_FOR_A_TERM, 3 + count**0.5 / 3))
        return listed | numerals.frequencies()

    def _is_word(self, entry: str) -> bool:
        """False for jieba's phrases: quantities, organisations, and its padding of rare entries."""
        count, tag = self.counts[entry], self.tags[entry]
        if tag in ("m", "mq"):
            return len(entry) <= 2 and count >= 1000
        if tag == "nt" and len(entry) >= 4:
            return False
        return count >= 4 or tag in NAME_AND_IDIOM_TAGS


def _rows(path: Path) -> list[list[str]]:
    return [row for _, line in read_lines(path) if (row := simplified(line).split())]


def simplified(text: str) -> str:
    return text.translate(simplified_forms())
