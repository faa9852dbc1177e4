"""Made-up examples of what web text is full of and the corpora lack, for the Chinese taggers."""

import random
from collections.abc import Iterator
from itertools import pairwise, product

from recut import Sentence

MODELS = ("zh", "zh-pos", "zh-entities")
# Each kind of token's tag in those models.
TAGS = {
    "symbol": ("/", "x", "O"),
    "sign": ("/", "w", "O"),
    "stop": (".", "w", "O"),
    "address": ("ADD", "x", "O"),
    "mention": ("NNP", "x", "O"),
    "date": ("CD", "t", "B-TIME"),
    "quantity": ("CD", "m", "O"),
    "term": ("FW", "eng", "O"),
    "name": ("NNP", "nr", "B-PER"),
}
# These may turn up anywhere. The others take the place of a word that has their tag.
INSERTED = {"symbol", "sign", "stop", "address", "mention"}

SYMBOL_RANGES = [(0x2190, 0x2199), (0x25A0, 0x25CF), (0x2600, 0x2667), (0x1F600, 0x1F64F)]
SYMBOLS = [
    "👍",
    "👍🏽",
    "❤️",
    "👨‍👩‍👧",
    "🇨🇳",
    "^_^",
    "★★★",
    "&nbsp;",
    "&amp;",
    "&quot;",
    "&lt;",
    "&#39;",
]
SIGNS = [*"#$%&*+=<>@^_|\\¥￥€£±×÷§※", "***"]
STOPS = ["!!", "!!!", "??", "???", "?!", "!?", "..", "...", "....", "。。", "。。。", "…", "……"]
TERMS = ["C++", "C#", "F#", "g++", ".NET", "Notepad++", "A+", "TCP/IP", "I/O", "Node.js", "Wi-Fi"]
UNITS = ["", "%", "km/h", "m/s", "kg", "cm", "mm", "GB", "ml", "℃", "°C", "mg/L", "kW"]


def web_tokens() -> Iterator[tuple[str, str]]:
    """Each token with its kind."""
    for first, last in SYMBOL_RANGES:
        yield from ((chr(code), "symbol") for code in range(first, last + 1))
    for kind, words in ("symbol", SYMBOLS), ("sign", SIGNS), ("stop", STOPS), ("term", TERMS):
        yield from ((word, kind) for word in words * 4)
    starts = ["http://", "https://", "https://www.", "www.", "li@", "wang88@"]
    for start, host in product(starts, ["example.com", "example.org", "example.com.cn"]):
        paths = [""] if "@" in start else ["", "/news", "/a/1.html", "/s?id=7"]
        yield from ((start + host + path, "address") for path in paths)
    for start, end in product(
        ["小", "阿", "Li", "wang", "风"], ["鱼", "木木", "_01", "Lee", "云日报"]
    ):
        yield f"@{start}{end}", "mention"
    dates = [mark.join(["2031", m, d]) for mark in "-/." for m in ("4", "04") for d in ("9", "09")]
    yield from ((date, "date") for date in [*dates, "9:30", "09:30", "09:30:00"] * 8)
    for sign, number, unit in product(["", "-", "+"], ["8", "80", "800", "8.5"], UNITS):
        yield sign + number + unit, "quantity"
    for parts in product(["安娜", "卡尔", "路易斯", "阿里"], "·•・‧", ["米勒", "伊万诺夫", "K·李"]):
        yield "".join(parts), "name"


def with_web_tokens(sentences: list[Sentence], model: str) -> list[Sentence]:
    """The sentences, with each token put into one of them."""
    tags = {kind: row[MODELS.index(model)] for kind, row in TAGS.items()}
    changed, chance = list(sentences), random.Random(0)
    for word, kind in web_tokens():
        places: list[int] = []
        while not places:
            row = chance.randrange(len(changed))
            sentence = changed[row]
            places = [
                at
                for at, ((_, tag), (_, after)) in enumerate(pairwise(sentence))
                if (kind in INSERTED or tag == tags[kind]) and not after.startswith("I-")
            ]
        at = places[-1] if kind == "stop" else chance.choice(places)
        before = sentence[: at + (kind in INSERTED)]
        changed[row] = [*before, (word, tags[kind]), *sentence[at + 1 :]]
    return changed
