"""Made-up sentences for the entity tagger, whose texts hold little news and few of the names in it.

Names from the word lists, and random ones, take the place of others in real sentences, and fill
the datelines and titles that news is full of.
"""

import random
import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, cycle, islice, pairwise

from recut import Sentence
from word_list import Lexicon, is_han

N_SWAPPED = 25_000
N_FILLED = 3_000
MAX_HOST_WORDS = 30
SURNAMES = (
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何高林罗郑梁谢宋唐许韩冯邓曹彭曾肖田董袁潘于蒋蔡余杜叶程苏魏吕丁任沈"
    "姚卢姜崔钟谭陆汪范金石廖贾夏韦付方白邹孟熊秦邱江尹薛闫段雷侯龙史陶黎贺顾毛郝龚邵万钱严覃武戴莫孔向汤"
)
PLACE_ENDING = re.compile("..+[省市县区州镇乡村岛山江河湖港湾]")
BODY_ENDING = re.compile(
    "..+(部|局|院|会|社|党|队|厅|署|委|厂|所|台|公司|集团|大学|银行|政府|中央|组织|联盟|中心)"
)
PATTERNS = [
    "ORG LOC TIME 电 （ 记者 PER ）",
    "本报 LOC TIME 讯 记者 PER 报道 ：",
    "据 ORG 报道 ， LOC TITLE PER TIME 在 LOC 表示 ，",
    "（ 记者 PER 、 PER ）",
    "ORG 记者 PER 摄",
    "我们 HOUR 去 LOC 吧",
    "PER 出生 于 LOC LOC ， 毕业 于 ORG 。",
    "ORG TITLE PER 说 ，",
    "ORG TITLE 、 ORG TITLE PER 出席 了 会议 。",
    "LOC TITLE PER TIME 会见 了 来访 的 LOC TITLE PER 。",
    "PER 、 PER 、 PER 等 参加 了 活动 。",
    "PER TITLE 在 LOC 考察 时 强调 ，",
    "由 ORG 、 ORG 和 ORG 联合 主办 。",
    "在 LOC 、 LOC 、 LOC 等 地 ，",
    "ORG 的 PER 以 2 比 0 战胜 LOC 选手 PER 。",
]
TITLES = "总统 总理 主席 副主席 部长 外长 书记 市长 主任 局长 总经理 董事长 教授 发言人 代表 大使"


class Names:
    def __init__(self, sentences: list[Sentence], lists: Lexicon) -> None:
        self.chance = random.Random(0)
        seen = Counter(token for sentence in sentences for token in sentence)
        people = sorted({word for word, tag in seen if tag == "PER" and is_han(word)})
        listed = sorted(word for word, tag in lists.tags.items() if tag in ("nr", "nrfg"))
        self.given = [
            word[1:] for word in people + listed if len(word) == 3 and word[0] in SURNAMES
        ]
        self.people = [word for word in people if len(word) > 1]
        self.times = [word for word, tag in seen if tag == "TIME" and word.endswith("日")]
        self.places = [
            word
            for word, tag in lists.tags.items()
            if tag == "ns" and len(word) > 1 and word not in lists.people
            if word in lists.names
            or (word not in lists.dictionary and PLACE_ENDING.fullmatch(word))
            if seen[word, "PER"] + seen[word, "ORG"] <= seen[word, "LOC"] + 1
        ]
        self.place_weights = list(accumulate(lists.counts[word] ** 0.5 for word in self.places))
        # A listed body that LAC calls a common noun, such as 有限公司, is only the end of a name.
        self.bodies = [
            word
            for word, tag in lists.tags.items()
            if tag == "nt" and BODY_ENDING.fullmatch(word) and seen[word, "n"] <= seen[word, "ORG"]
        ]
        self.body_weights = list(accumulate(lists.counts[word] ** 0.5 for word in self.bodies))

    def token(self, kind: str) -> tuple[str, str]:
        """A name of this kind, or else the word itself."""
        chance = self.chance
        if kind == "PER" and chance.random() < 0.7:
            given = chance.choice(self.given)[chance.random() < 0.25 :]
            return chance.choice(SURNAMES[: chance.choice([20, len(SURNAMES)])]) + given, kind
        if kind == "HOUR":
            day = chance.choice(["", "今天", "明天", "周五", "下周一", "星期天", "昨天"])
            part = chance.choice(["上午", "下午", "晚上", "凌晨", "早上"])
            return day + part + chance.choice([*"一两三四五六七八九十38", "10"]) + chance.choice(
                ["点", "点半"]
            ), "TIME"
        if kind in ("PER", "TIME"):
            return chance.choice(self.people if kind == "PER" else self.times), kind
        if kind == "LOC":
            return chance.choices(self.places, cum_weights=self.place_weights)[0], kind
        if kind == "ORG":
            return chance.choices(self.bodies, cum_weights=self.body_weights)[0], kind
        return chance.choice(TITLES.split()) if kind == "TITLE" else kind, "O"


def made_up_sentences(sentences: list[Sentence], lists: Lexicon) -> Iterator[Sentence]:
    """Sentences whose tags are LAC's, like those given."""
    names, kinds = Names(sentences, lists), ("PER", "LOC", "ORG")
    hosts = [
        clause
        for sentence in sentences
        for clause in split_at_stops(sentence)
        if len(clause) <= MAX_HOST_WORDS and any(tag in kinds for _, tag in clause)
    ]
    for host in names.chance.choices(hosts, k=N_SWAPPED):
        yield [names.token(tag) if tag in kinds and word[1:] else (word, tag) for word, tag in host]
    for pattern in islice(cycle(PATTERNS), N_FILLED):
        yield [names.token(kind) for kind in pattern.split()]


def split_at_stops(sentence: Sentence) -> Iterator[Sentence]:
    stops = [at + 1 for at, (word, _) in enumerate(sentence[:-1]) if word in "。！？；"]
    return (sentence[start:end] for start, end in pairwise([0, *stops, len(sentence)]))
