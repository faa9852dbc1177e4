"""The segmenter's model files, and its rules against the `regex` package."""

from contextlib import suppress
from functools import cache

import regex

from hmmfast import HmmfastError, Segmenter
from hmmfast.text.segmenter.rules import RULES, Edges

from ._tools import TAGGED, TEXT, hostile, model_target, text_target


@cache
def model_bytes(kind):
    sentences = [[word for word, _ in pairs] for pairs in TAGGED]
    return (
        Segmenter.train(sentences, kind, rules=True)
        .with_words(["San Jose"], kind == "classic")
        .to_bytes()
    )


@model_target()
def segmenter_file(data, folder):
    for kind in ("bigram", "classic", "crf"):
        with suppress(HmmfastError):
            segmenter = Segmenter.from_bytes(hostile(model_bytes(kind), data))
            assert set("".join(segmenter.cut(TEXT))) <= set(TEXT)
            segmenter.nbest(TEXT), segmenter.vocabulary, segmenter.hmm
            segmenter.cut_for_search(TEXT)


@cache
def ruled():
    """A model that cuts wherever its rules let it."""
    return Segmenter.train([list("的一 a1。")] * 50, rules=True)


def longest_match(text, start):
    """The end of the longest match whose conditions hold, and its rule."""
    for end in range(len(text), start, -1):
        rule = next(
            (r for r in RULES if regex.fullmatch(f"(?V1){r.pattern}", text[start:end])), None
        )
        if rule is None or (
            rule.unless_before and regex.match(f"(?V1){rule.unless_before}", text[end:])
        ):
            continue
        left = rule.only_after or rule.unless_after
        if not left or bool(regex.search(f"(?V1)({left})$", text[:start])) == bool(rule.only_after):
            return end, rule
    return start + 1, None


@text_target("3岁-8.5%@li_7&nbsp;C++80km/h", "www.a.cn/(b).二点三五万...2031-04-09a@b.cn三点十分")
def segmenter_rules(data, folder):
    text = regex.sub(r"[^!-~\u4e00-\u9fff…○²]", "", data.decode(errors="ignore"))[:40]
    cuts = {0, *(end for _, end in ruled().spans(text))}
    start = 0
    while start < len(text):
        end, rule = longest_match(text, start)
        assert cuts.isdisjoint(range(start + 1, end))
        assert rule is None or rule.edges != Edges.CUT or {start, end} <= cuts
        start = end
