"""What comes out of `cut`, whatever the model: characters, clusters, rules and user words."""

import pickle
from itertools import accumulate

import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st

import hmmfast
from hmmfast import InputError, InputTypeError, Segmenter

ZH = Segmenter.load("zh")
# These two would cut between any two characters if nothing stopped them.
EAGER = [Segmenter.train([list("的一 a1。")] * 50, kind) for kind in ("bigram", "classic")]

AWKWARD = (
    "中国人的说著𩽾〇 \t\n\r\u3000\x1c\xa0aZéЖ19９.,%:/@w-，。\x00\ud800"
    "\u0301\u200d\ufe0f\u20e3👨👩🏽🇨🇳\u0600\u1100\u1161\u11a8가각कषि\u094dกำ"
)
texts = st.text(st.sampled_from(AWKWARD), max_size=30) | st.text(max_size=30)
models = st.sampled_from([ZH, *EAGER])


@settings(max_examples=400)
@given(models, texts)
def test_every_interface_gives_each_character_once(segmenter, text):
    words = segmenter.cut(text)
    assert "".join(words) == "".join(text.split())
    assert all(word.split() == [word] for word in words)
    assert [text[start:end] for start, end in segmenter.spans(text)] == words
    assert segmenter.cut_batch([text, "", text]) == [words, [], words]
    assert [len(tags) for tags in regex.findall("S|BM*E", segmenter.tags(text))] == [
        len(word) for word in words
    ]


@settings(max_examples=600)
@example(EAGER[0], "\u094dक")
@given(models, texts)
def test_no_cut_inside_a_grapheme_cluster(segmenter, text):
    for piece in text.split():
        cluster_ends = set(accumulate(map(len, regex.findall(r"\X", piece))))
        assert {end for _, end in segmenter.spans(piece)} <= cluster_ends


@given(models, texts, texts)
def test_whitespace_isolates_its_two_sides(segmenter, left, right):
    assert segmenter.cut(f"{left} {right}") == segmenter.cut(left) + segmenter.cut(right)


def test_whitespace_is_what_isspace_says():
    every = "".join(map(chr, range(0x110000)))
    assert "".join(ZH.cut(every)) == "".join(every.split())


def test_the_worked_example():
    assert hmmfast.cut("小明是中国人") == ["小明", "是", "中国人"]
    assert ZH.tags("小明是中国人") == "BESBME"


def test_traditional_text_is_cut_like_simplified():
    assert ZH.spans("隨著臺灣經濟的發展，我們這裡也變了") == ZH.spans(
        "随着台湾经济的发展，我们这里也变了"
    )


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("编号３０５８的ＧＰＵ", ["３０５８", "ＧＰＵ"]),
        ("这家café在Москва", ["café", "Москва"]),
        ("这家cafe\u0301在Αθήνα", ["cafe\u0301", "Αθήνα"]),
        ("全家👨‍👩‍👧点赞👍🏽🇨🇳🇯🇵", ["👨‍👩‍👧", "👍🏽", "🇨🇳", "🇯🇵"]),
        ("增长7.5%", ["7.5%"]),
        ("1,250,000元", ["1,250,000"]),
        ("选1,2,3或者4", ["1", "2", "3"]),
        ("见https://example.org/a?b=1。", ["https://example.org/a?b=1"]),
        ("(见www.example.org/a_(b)).", ["www.example.org/a_(b)"]),
        ("写信给li@example.org吧", ["li@example.org"]),
        ("写信给li.lei+1@mail.example.org.", ["li.lei+1@mail.example.org"]),
        ("感染COVID-19后don't用iPhone15", ["COVID-19", "don't", "iPhone15"]),
        ("他说안녕하세요就走了", ["안녕하세요"]),
    ],
)
def test_rules_keep_a_token_whole(text, tokens):
    assert [word for word in ZH.cut(text) if word in tokens] == tokens


@pytest.mark.parametrize("rare", ["丄", "㐀", "𠀀", "𰀀", "\x00", "\ud800"])
def test_a_rare_character_changes_nothing_far_from_it(rare):
    expected = ZH.cut("杭研大厦的工作人员正在讨论这个问题")[-6:]
    assert ZH.cut(f"{rare}杭研大厦的工作人员正在讨论这个问题")[-6:] == expected


@pytest.mark.parametrize(
    "unit", ["哈", "a", "1", "a.", "a@", "w+", "1,", "\u0301", "🇨", " ", "a://"]
)
def test_a_million_repeats_finish(unit):
    text = unit * 1_000_000
    assert sum(map(len, ZH.with_words(["哈哈哈"]).cut(text))) == len(text.strip())


@pytest.mark.parametrize("value", [None, float("nan"), 3, b"bytes"])
def test_only_text_is_cut(value):
    for method in (ZH.cut, ZH.spans, ZH.tags, hmmfast.cut):
        with pytest.raises(InputTypeError, match="must be a str"):
            method(value)
    with pytest.raises(InputTypeError, match="row 1 must be a str"):
        ZH.cut_batch(["好", value])


def test_a_batch_is_not_one_text():
    with pytest.raises(InputTypeError, match="list of str"):
        ZH.cut_batch("你好")


def test_any_number_of_threads_gives_the_same_words():
    lines = [f"第{number}批货物已经运到北京" * (number % 7) for number in range(12_000)]
    expected = [ZH.cut(line) for line in lines]
    assert ZH.cut_batch(iter(lines), threads=1) == ZH.cut_batch(lines, threads=3) == expected


@pytest.mark.parametrize("segmenter", [ZH, *EAGER])
@pytest.mark.parametrize(
    "word", ["San Jose", "[偷笑]", "Ⅳ期", "玛丽·居里", "TCP/IP", "𩽾𩾌鱼", "C++", "a \t b", "👍好"]
)
def test_a_user_word_is_one_token(segmenter, word):
    assert word in segmenter.with_words([word]).cut(f"他住在{word}附近")


@given(models, texts.filter(lambda word: len(word.strip().splitlines()) == 1))
def test_an_accepted_user_word_can_match(segmenter, word):
    assert segmenter.with_words([word]).cut(word) == [word.strip()]


def test_the_leftmost_then_the_longest_forced_word_wins():
    assert "云鲸" in ZH.with_words(["云鲸"], force=True).cut("白云鲸鱼")
    assert ZH.with_words(["云鲸鱼", "白云"], force=True).cut("白云鲸鱼")[0] == "白云"
    assert ZH.with_words(["云鲸", "云鲸鱼"], force=True).cut("白云鲸鱼") == ["白", "云鲸鱼"]


@pytest.mark.parametrize(
    ("word", "text"),
    [
        ("art", "新的department成立"),
        ("20", "共2024个"),
        ("👨", "全家👨‍👩‍👧"),
        ("cafe", "cafe\u0301"),
    ],
)
def test_a_user_word_stays_out_of_words_numbers_and_clusters(word, text):
    assert ZH.with_words([word]).cut(text) == ZH.cut(text)


def test_a_shorter_user_word_matches_where_the_longer_may_not_end():
    assert ZH.with_words(["San", "San Jo"]).cut("San Jose") == ["San", "Jose"]


def test_user_words_add_up_in_a_new_segmenter_that_pickles():
    extended = ZH.with_words(["San Jose"]).with_words(["住在"])
    copy = pickle.loads(pickle.dumps(extended))
    assert copy.cut("他住在San Jose") == ["他", "住在", "San Jose"]
    assert copy.user_words == ("San Jose", "住在")
    assert ZH.user_words == ()


@pytest.mark.parametrize(
    ("words", "error", "message"),
    [
        ("云鲸", InputTypeError, "list of str"),
        (["好", 3], InputTypeError, "user word 1"),
        ([" "], InputError, "empty"),
        (["a\nb"], InputError, "line break"),
        (["长" * 1001], InputError, "limit"),
    ],
)
def test_unusable_user_words_are_refused(words, error, message):
    with pytest.raises(error, match=message):
        ZH.with_words(words)
