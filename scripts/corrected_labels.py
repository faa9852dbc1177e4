"""Correcting the model-labelled text, where a second model and the word lists agree on an error.

pkuseg's words are the right size, but it breaks names and rare words (周/恩来, 有/限元) and makes
words up (经齿轮). LAC cut the same text into longer units, and breaks fewer. The result is still
model-labelled.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import log
from pathlib import Path
from typing import NamedTuple

from word_list import Lexicon, is_han, simplified

from hmmfast._support.text_files import read_lines

SOURCES = ["wiki", "law", "recipes", "chat", "stories", "abstracts", "news"]
# A dictionary entry is a phrase if it opens with a quantity, a pointer, a negation or an adverb,
# or closes with a complement or a place: 一/种, 这/位, 不/算, 较/好, 盖/上, 屋/外.
OPENERS = set(
    "一二两三四五六七八九十百千万几半多数第首这那哪本该各每某此其另有在不没未无很最较更太挺极过颇"
    "都也就还只才又再已正将并且或却便均亦既所可能会要应向按据令我你他她它"
)
CLOSERS = set("是在了过着的地得好到给上下里中内外前后时来去出起走完开住达们个些")
OPEN_A_PHRASE_OF_THREE = OPENERS | set("大小新老好全高低总副")
NOUN_TAGS = ("n", "LOC", "ORG", "PER")
# Entries like those that are words all the same. The choice was made by a language model.
LEXICALISED = """
还有 哪个 而是 正是 即可 你好 您好 有人 有权 无权 有着 未经 未曾 与其 为此 据此 就此 自此
早就 只能 只怕 快要 将要 两岸 两极 两边 一战 二战 半天 千米 十字 可可 多肽 多孔 可逆 再审
再也 已知 不要 不用 不可 不再 不够 不行 不宜 不易 不知 不及 不定 不只 不服 不符 不忍 不育
不快 不下 所属 极大 并发 都城 都督 都尉 太保 太古 正则 正向 万岁 八戒 三农 四书 五代 要件
有钱 过后 过奖 术后 向外 原着 名着 论着 有无 均一 任一 过继 过热 二元 一度 意味着 一方面
一口气 一瞬间 一家人 一回事 感兴趣 看起来 仅次于 忍不住 舍不得 受不了 看不起 瞧不起 对得起
顾不上 经不起 了不得 要不是 没关系 可见光 无花果 多项式 多面体 多功能 有机体 小行星 小苏打
小茴香 高分子 大丈夫 三部曲 两口子 最小值 最大值 不正当 无障碍 全世界 百里香 乙二醇 正离子
新娘子 一国两制 以人为本 一个劲儿 可圈可点 事到如今
""".split()  # noqa: SIM905


class Stretch(NamedTuple):
    """The text between two places where both models cut."""

    words: list[str]  # pkuseg's
    units: list[str]  # LAC's
    tag: str  # of LAC's first unit


class Corrector:
    def __init__(self, data: Path, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.lines = [line for name in SOURCES for line in _read_both(data / "zh-open", name)]
        stretches = [stretch for line in self.lines for stretch in line]
        self.n_whole = Counter(word for stretch in stretches for word in stretch.words)
        self.n_apart = Counter(pairwise(word for stretch in stretches for word in stretch.words))
        self.n_broken = Counter(
            units[0] for words, units, _ in stretches if len(units) == 1 < len(words)
        )
        first_characters = Counter(name[0] for name in lexicon.people if len(name) == 3)
        self.surnames = {char for char, count in first_characters.items() if count >= 5}
        last_characters = Counter(
            word[2]
            for word in lexicon.dictionary
            if len(word) == 3 and word[:2] in lexicon.dictionary
        )
        self.suffixes = {char for char, count in last_characters.items() if count >= 12} | {"们"}
        self.log_total = log(lexicon.counts.total())

    def sentences(self) -> Iterator[list[str]]:
        """The corrected text. It breaks off around a stretch that neither model cut credibly."""
        for line in self.lines:
            sentence: list[str] = []
            for stretch in line:
                words = self._correct(stretch) if stretch.words != stretch.units else stretch.words
                sentence += words
                if sentence and not words:
                    yield sentence
                    sentence = []
            yield sentence

    def as_usual(self, words: list[str]) -> list[str]:
        """Another corpus's words, joined where two of them nearly always make one word here."""
        joined = words[:1]
        for word in words[1:]:
            both = joined[-1] + word
            is_usual = self.n_whole[both] > 2 * self.n_apart[joined[-1], word]
            if is_usual and (both in self.lexicon or not is_han(both)):
                joined[-1] = both
            else:
                joined.append(word)
        return joined

    def _correct(self, stretch: Stretch) -> list[str]:
        words, units, tag = stretch
        if len(units) == 1:
            return self._rejoined(words, tag)
        if not is_han("".join(words)):
            return words
        if len(words) == 1:
            return units if self._is_made_up(words[0], units, tag) else words
        are_words = all(len(unit) <= 3 or unit in self.lexicon.idioms for unit in units)
        if are_words and self._log_probability(units) > self._log_probability(words):
            return units
        return words if all(map(self.lexicon.is_common, words)) else []

    def _rejoined(self, pieces: list[str], tag: str) -> list[str]:
        """The pieces of one of LAC's units, less the cuts that are inside a word."""
        if self._is_one_word(pieces, tag):
            return ["".join(pieces)]
        words: list[str] = []
        while pieces:
            sizes = (n for n in (4, 3, 2) if n <= len(pieces))
            inner_tag = tag.replace("PER", "n")
            size = next((n for n in sizes if self._is_one_word(pieces[:n], inner_tag)), 1)
            words.append("".join(pieces[:size]))
            pieces = pieces[size:]
        return words

    def _is_one_word(self, pieces: list[str], tag: str) -> bool:
        word, lexicon = "".join(pieces), self.lexicon
        if not is_han(word):
            return False
        if tag == "PER" and self._is_name(word):
            return True
        if word in lexicon.idioms or word in LEXICALISED:
            return True
        if word not in lexicon:
            return False
        if len(word) <= 4 and self.n_whole[word] >= max(2, self.n_broken[word] / 2):
            return True
        if word not in lexicon.dictionary and word not in lexicon.terms:
            return False
        if len(word) <= 4 and not all(map(lexicon.is_common, pieces)):
            return True
        if len(word) > 3:
            return word in lexicon.names and sum(len(piece) == 1 for piece in pieces) > 1
        if len(word) == 3 and word in lexicon.names:
            return True
        takes_object = len(word) == 3 and len(pieces[0]) == 1 and not tag.startswith(NOUN_TAGS)
        return not (takes_object or is_phrase(pieces))  # 打/电话

    def _is_name(self, word: str) -> bool:
        lexicon = self.lexicon
        if word in lexicon.people or (word in lexicon.names and len(word) <= 6):
            return True
        is_title = lexicon.counts[word[1:]] > 500 and lexicon.tags[word[1:]] == "n"  # 张领导
        return (
            len(word) <= 3
            and word[0] in self.surnames
            and word[-1] not in OPENERS | CLOSERS
            and not (len(word) == 3 and is_title)
        )

    def _is_made_up(self, word: str, units: list[str], tag: str) -> bool:
        lexicon, last = self.lexicon, units[-1]
        if word in lexicon:
            return False
        if last in "省市区县" and tag in ("v", "c", "p"):
            return True  # 报请省, 或者区
        if last in "于是" and len(word) > 2:
            return True  # 毕业于, 或者是
        has_suffix = len(units) == 2 and len(units[0]) > 1 and last in self.suffixes
        if tag == "PER" and last != "们":  # 卢汉率 is a name and a verb
            has_suffix &= lexicon.tags.get(last) == "n"
        return (
            self.n_whole[word] <= 3
            and not (word in lexicon.counts or "·" in word)
            and all(lexicon.is_common(unit) or self.n_whole[unit] >= 2 for unit in units)
            and not has_suffix
        )

    def _log_probability(self, words: Sequence[str]) -> float:
        """Under word frequencies. pkuseg's own vote for a word is left out."""
        lexicon = self.lexicon
        return sum(
            log(
                lexicon.counts[word]
                + 20 * (word in lexicon.dictionary)
                + 5 * (word in lexicon.terms)
                + 10 * max(self.n_whole[word] - 1, 0)
                + 30.0 ** (1 - len(word))
            )
            - self.log_total
            for word in words
        )


def is_phrase(pieces: list[str]) -> bool:
    """For the pieces of an entry of two or three characters."""
    openers = OPENERS if len("".join(pieces)) == 2 else OPEN_A_PHRASE_OF_THREE
    has_infix = len(pieces) == 3 and pieces[1] in "不得一了"  # 找/不/到, 试/一/试
    return pieces[0][0] in openers or CLOSERS.issuperset(pieces[-1]) or has_infix


def _read_both(folder: Path, name: str) -> Iterator[list[Stretch]]:
    both = (read_lines(folder / f"{name}.{model}.txt.xz") for model in ("pkuseg", "lac"))
    for (_, cut), (_, tagged) in zip(*both, strict=True):
        words = iter(simplified(cut).split())
        units = (token.rpartition("/") for token in simplified(tagged).split())
        line = []
        for word, (unit, _, tag) in zip(words, units, strict=True):
            stretch, lead = Stretch([word], [unit], tag), len(word) - len(unit)
            while lead:
                if lead < 0:
                    stretch.words.append(next(words))
                    lead += len(stretch.words[-1])
                else:
                    stretch.units.append(next(units)[0])
                    lead -= len(stretch.units[-1])
            line.append(stretch)
        yield line
