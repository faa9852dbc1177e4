"""Made-up examples of what web text is full of and the treebanks lack: symbols and addresses."""

from collections.abc import Iterator
from itertools import product

from recut import Sentence

SYMBOL_RANGES = [(0x2190, 0x2199), (0x25A0, 0x25CF), (0x2600, 0x2667), (0x1F600, 0x1F64F)]
SYMBOLS = [*"#$%&*+=<>@^_|\\¥￥€£±×÷§※", "👍", "👍🏽", "❤️", "👨‍👩‍👧", "🇨🇳", "^_^", "***", "★★★"]
STOPS = ["!!", "!!!", "??", "???", "?!", "!?", "..", "...", "....", "。。", "。。。", "…", "……"]


def web_tokens() -> Iterator[tuple[str, str]]:
    for first, last in SYMBOL_RANGES:
        yield from ((chr(code), "/") for code in range(first, last + 1))
    yield from ((symbol, "/") for symbol in SYMBOLS * 4)
    yield from ((stop, ".") for stop in STOPS * 4)
    starts = ["http://", "https://", "https://www.", "www.", "li@", "wang88@"]
    for start, host in product(starts, ["example.com", "example.org", "example.com.cn"]):
        paths = [""] if "@" in start else ["", "/news", "/a/1.html", "/s?id=7"]
        yield from ((start + host + path, "ADD") for path in paths)


def with_web_tokens(sentences: list[Sentence]) -> list[Sentence]:
    """Each token goes before the last word of one sentence, which is its final punctuation."""
    changed = [[*s[:-1], token, s[-1]] for s, token in zip(sentences, web_tokens(), strict=False)]
    return changed + sentences[len(changed) :]
