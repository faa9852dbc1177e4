"""Carry the model labels of Baidu's LAC over to the bundled segmenter's words.

LAC's words are longer: whole names and dates, a number with its measure word, and many pairs such
as 都是 and 看过.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from unicodedata import category

from recut import Sentence

# A word of the segmenter, and the range of LAC's words that it touches.
Aligned = list[tuple[str, int, int]]

ENTITY_TAGS = {"PER": "nr", "LOC": "ns", "ORG": "nt", "TIME": "t"}
RENAMED = {**ENTITY_TAGS, "nw": "nz"}
FROM_JIEBA = {
    **dict.fromkeys(["ng", "j", "k", "l"], "n"),
    **dict.fromkeys(["b", "z", "ag", "zg", "h"], "a"),
    **dict.fromkeys(["nrt", "nrfg"], "nr"),
    **dict.fromkeys(["uj", "ul", "uz", "ug", "uv", "ud"], "u"),
    **dict.fromkeys(["vg", "vi", "vq", "i"], "v"),
    **{"tg": "t", "mq": "m", "mg": "m", "dg": "d", "df": "d", "rr": "r", "rz": "r", "rg": "r"},
}
KEPT_FROM_JIEBA = {"n", "v", "a", "d", "m", "q", "r", "p", "c", "u", "f", "s", "t", "y", "e", "o"}
KEPT_FROM_JIEBA |= {"nr", "ns", "nt", "nz", "vn", "ad", "an", "vd"}
# Words that LAC tags otherwise than dictionaries and other taggers do.
CORRECTED = {
    word: tag
    for tag, words in {
        "f": "之前 之后 之间 之中 之下 之上 之内 之外 以来 前夕",
        "r": "之一 其中 各界 各地 各国 本报 有的",
        "m": "很多 许多 大量 不少 一些",
        "d": "不断 依法 长期",
        "q": "元 美元 欧元 日元 英镑 港元 周年 平方米 平方公里 立方米 公顷"
        " 公里 千米 厘米 毫米 吨 公斤 千克 毫升",
        "t": "春节 元旦 新年 除夕 圣诞节 中秋节 国庆节 目前 现在 今后 将来 最近 当时",
        "c": "因为 由于",
        "nz": "华为 百度 京东 淘宝 微信 微博 抖音 支付宝 三星 索尼",
        "n": "小米",
    }.items()
    for word in words.split()
}
# LAC takes these into a name; the usual corpora of entities don't.
TITLE = re.compile(
    "先生|女士|小姐|夫人|太太|同志|老师|教授|博士|医生|总理|主席|总统|书记|部长|将军|经理|师傅"
)
MEASURES = set("本把对打发起回口头面道门节包盒")  # which are mostly something else
PARTICLES = set("吗呢吧啊呀啦嘛哦哟哇呐么哈咯喽呗哩了的") | {"而已", "罢了"}
NUMBER = re.compile(r"[第几多半数两0-9０-９〇零一二三四五六七八九十百千万亿.,%％点分之余]+")
COUNTING = re.compile(rf"({NUMBER.pattern}|[这那该每各哪某此首整])$")
DATE = re.compile(rf"{NUMBER.pattern}(年|月|日|号|时|点半?|世纪|年代|月份)")
WEEKDAY = re.compile("[上下本这]?个?(周|星期|礼拜)[一二三四五六日天末]")
HOUR = re.compile(
    "[0-9一二两三四五六七八九十]+(点[半钟多整]?|[点时:：][0-9零一二三四五六七八九十]+分?)"
)
LATIN = re.compile(r"[A-Za-zＡ-Ｚａ-ｚ][\x21-\x7eＡ-Ｚａ-ｚ０-９]*")


def with_whole_times(sentence: Sentence) -> Sentence:
    """LAC misses many weekdays and hours, and leaves 明天晚上八点 in pieces."""
    joined: Sentence = []
    for word, tag in sentence:
        follows_time = bool(joined) and joined[-1][1] == "TIME"
        if tag != "TIME" and not (
            WEEKDAY.fullmatch(word) or (follows_time and HOUR.fullmatch(word))
        ):
            joined.append((word, tag))
        else:
            joined.append((joined.pop()[0] + word if follows_time else word, "TIME"))
    return joined


class PartsOfSpeech:
    """Tags a piece of one of LAC's words by what LAC, or else jieba's list, calls it elsewhere."""

    def __init__(self, sentences: list[Sentence], listed: Mapping[str, str]) -> None:
        self.seen: dict[str, Counter[str]] = defaultdict(Counter)
        for (word, tag), count in Counter(t for sentence in sentences for t in sentence).items():
            self.seen[word][RENAMED.get(tag, tag)] += count
        self.listed = {word: FROM_JIEBA.get(tag, tag) for word, tag in listed.items()}
        self.found: dict[tuple[str, tuple[tuple[str, str], ...]], str] = {}

    def carry(self, sentence: Sentence, aligned: Aligned) -> Sentence:
        tagged = []
        for word, first, stop in aligned:
            key = word, tuple(sentence[first:stop])
            if key not in self.found:
                self.found[key] = self.refine(word, self.tag(*key))
            tagged.append((word, self.found[key]))
        return tagged

    def tag(self, word: str, parts: tuple[tuple[str, str], ...]) -> str:
        whole, tag = parts[-1][0], RENAMED.get(parts[-1][1], parts[-1][1])
        if word == whole and tag != "_":
            return tag
        usual = self.usual(word)
        if DATE.fullmatch(word) and "TIME" in (tag for _, tag in parts):
            return "t"
        if NUMBER.fullmatch(word) and tag != "nr" and (len(word) > 1 or tag in ("m", "t")):
            return "m"
        if tag == "t" and len(word) > 1 and self.listed.get(word) == "t":
            return "t"
        if len(parts) > 1:
            return usual or ("v" if parts[0][1] == "v" and len(whole) == 1 else tag)
        is_first = whole.startswith(word)
        if tag == "nr":
            return "n" if usual == "n" and len(word) > 1 and not is_first else "nr"
        if not is_first and len(word) == 1:
            follows_number = COUNTING.search(whole[: whole.rindex(word)])
            is_measure = self.listed.get(word) in ("q", "m") or word in MEASURES
            is_unit = tag in ("m", "t") and usual in ("n", None)
            if follows_number and (is_unit or (is_measure and tag in ("m", "t", "r"))):
                return "q"
            if tag in ("m", "r") and usual == "n":
                return "n"
            if word in "了着过的得地":
                return "n" if word == "地" and tag[0] == "n" else "u"
            if tag[0] == "n" and usual != "f":
                return "n"
        seen = self.seen.get(word, Counter())
        if tag[0] == "n" and seen["vn"] > seen.total() / 10:
            return "vn"
        if tag not in ("ns", "nt", "nz") and seen[tag] > seen.total() / 10:
            return tag
        return usual or ("nz" if tag == "nt" else tag)

    def usual(self, word: str) -> str | None:
        seen, listed = self.seen.get(word, Counter()), self.listed.get(word)
        if seen.total() < 3 and listed in KEPT_FROM_JIEBA:
            return listed
        return max(seen, key=seen.__getitem__, default=None)

    def refine(self, word: str, tag: str) -> str:
        """Spelling settles some tags, and LAC's `xc` holds several classes."""
        if not any(map(str.isalnum, word)):
            return "q" if word in "℃℉" else "x" if category(word[0]) == "So" else "w"
        if WEEKDAY.fullmatch(word) or (HOUR.fullmatch(word) and word not in ("一点", "两点")):
            return "t"
        if word in CORRECTED:
            return CORRECTED[word]
        if tag == "nz" and self.listed.get(word) == "n":
            return "n"
        if LATIN.fullmatch(word):
            return "x" if "://" in word or "@" in word else "eng"
        if word[0].isdecimal() and tag != "t" and word.isascii():
            return "m"
        if tag not in ("xc", "w", "_"):
            return tag
        if word in PARTICLES:
            return "y"
        listed = self.listed.get(word)
        return listed if listed in KEPT_FROM_JIEBA else "e" if word[0] in "哈嗯哎啊呵嘿哦" else "x"


def entity_tags(sentence: Sentence, aligned: Aligned) -> Sentence:
    """BIO tags, from words whose tags are entity types. A word that is mostly outside is O."""
    tagged: Sentence = []
    before = -1
    for word, first, stop in aligned:
        longest = max(range(first, stop), key=lambda at: len(sentence[at][0]))
        whole, kind = sentence[longest]
        is_inside = stop - first == 1 or (longest == first and kind != "LOC") or word in whole
        if kind in ENTITY_TAGS and is_inside and not (kind == "PER" and TITLE.fullmatch(word)):
            tagged.append((word, f"{'I' if longest == before else 'B'}-{kind}"))
            before = longest
        else:
            tagged.append((word, "O"))
            before = -1
    return tagged
