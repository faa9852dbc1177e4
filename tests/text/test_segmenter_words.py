"""User words that yield to known ones, and search mode."""

import pickle
from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hmmfast import InputError, Segmenter

ZH = Segmenter.load("zh")
BRANDS = ZH.with_words(["和服", "美的", "京东", "华为", "G", "万元", "年会"])
CHARS = "北京东城区和服务的完美中华人民共国云鲸"
texts = st.text(CHARS, max_size=14)


@pytest.mark.parametrize(
    "text",
    [
        "产品和服务",
        "完美的体验",
        "北京东城区",
        "以中华为荣",
        "流量1.5G",
        "罚款5万元",
        "2024年会更好",
    ],
)
def test_a_user_word_breaks_no_known_word(text):
    assert BRANDS.cut(text) == ZH.cut(text)


@pytest.mark.parametrize(("text", "word"), [("穿和服", "和服"), ("美的空调", "美的")])
def test_a_user_word_is_kept_elsewhere(text, word):
    assert word in BRANDS.cut(text)


def test_a_forced_word_is_kept_everywhere_and_stays_forced_when_saved():
    mixed = pickle.loads(pickle.dumps(BRANDS.with_words(["和服"], force=True)))
    assert mixed.cut("产品和服务") == ["产品", "和服", "务"]
    assert mixed.cut("完美的体验") == ["完美", "的", "体验"]
    assert mixed.with_words(["和服"]).cut("产品和服务") == ["产品", "和", "服务"]


@pytest.mark.parametrize("typed", ["IPHONE PRO", "ｉｐｈｏｎｅ\u3000Ｐｒｏ", "iphone pro"])
def test_case_and_width_matter_only_to_forced_words(typed):
    assert ZH.with_words(["iPhone Pro"]).cut(f"买{typed}") == ["买", typed]
    assert ZH.with_words(["iPhone Pro"], force=True).cut(f"买{typed}") == ["买", *typed.split()]


def kept_matches(text, words, may_cut):
    """The leftmost, then longest, matches whose ends are allowed."""
    start, kept = 0, []
    while start < len(text):
        ends = [start + len(word) for word in words if text.startswith(word, start)]
        if ends := [end for end in ends if may_cut(start) and may_cut(end)]:
            kept.append((start, max(ends)))
        start = max(ends, default=start + 1)
    return kept


@settings(max_examples=300)
@given(texts, st.data())
def test_matches_are_kept_by_the_stated_rule(text, data):
    places = st.tuples(st.integers(0, 12), st.integers(1, 4))
    words = [text[at : at + n] or "云鲸" for at, n in data.draw(st.lists(places, min_size=1))]
    known = [(start, end) for start, end in ZH.spans(text) if text[start:end] in ZH.vocabulary]
    kept = kept_matches(text, words, lambda at: not any(start < at < end for start, end in known))
    found = ZH.with_words(words)
    assert set(kept) <= set(found.spans(text))
    assert found.nbest(text, 1)[0].words == found.cut(text)
    if not kept:
        assert found.cut(text) == ZH.cut(text)


@settings(max_examples=200)
@given(st.lists(st.tuples(st.integers(1, 30), st.sampled_from(["国", "人", ""])), min_size=2))
def test_words_longer_than_the_index_match_by_the_same_rule(runs):
    pieces = ["中" * n + last for n, last in runs]
    text, words = "".join(pieces), pieces[::2]
    kept = kept_matches(text, words, lambda at: True)
    assert set(kept) <= set(ZH.with_words(words, force=True).spans(text))


@pytest.mark.parametrize("force", [False, True])
def test_a_word_that_nearly_matches_everywhere_is_found_in_a_long_text(force):
    words = ["中" * n + "国" for n in range(900, 1000)]
    assert ZH.with_words(words, force).cut("中" * 2_000_000 + "国")[-1] in words


def test_search_adds_known_words_inside_and_across_tokens():
    text = "中华人民共和国的高速公路2024年通车"
    found = ZH.cut_for_search(text)
    assert {"中华", "人民", "共和国", "高速", "公路", "高速公路", "2024", "2024年"} <= set(found)
    assert [text[start:end] for start, end in ZH.spans(text, search=True)] == found
    assert "和服" not in ZH.cut_for_search("产品和服务")


@given(st.sampled_from([ZH, BRANDS, ZH.with_words(["北京东城区和"], force=True)]), texts)
def test_search_gives_exactly_those_words(segmenter, text):
    tokens = segmenter.spans(text)
    cuts = [0, *accumulate(end - start for start, end in tokens)]
    candidates = {
        (a, b) for start, end in tokens for a in range(start, end) for b in range(a, end + 1)
    }
    candidates |= {pair for n in (2, 3) for pair in zip(cuts, cuts[n:], strict=False)}
    known = {(a, b) for a, b in candidates if b - a > 1 and text[a:b] in segmenter.vocabulary}
    assert segmenter.spans(text, search=True) == sorted(known | set(pairwise(cuts)))


def test_search_keeps_long_tokens_and_stays_out_of_links():
    link = "https://example.org/a/very/long/path/1.5"
    assert ZH.cut_for_search(f"见{link} 充电器") == ["见", link, "充电", "充电器", "电器"]
    with pytest.raises(InputError, match="'words' or 'search'"):
        ZH.cutter("full")


@pytest.mark.parametrize("segmenter", [ZH, BRANDS, ZH.with_words(["北京东"], force=True)])
def test_a_long_text_is_cut_as_its_pieces_are(segmenter):
    """It spans several blocks, whose edges fall at every place in the piece."""
    piece = "中华人民共和国的穿和服者在北京东城区买了5万元的充电器 "
    for cut in segmenter.cut, segmenter.cut_for_search:
        assert cut(piece * 5000) == cut(piece) * 5000
