"""The bundled taggers, and floors on accuracy with the public corpora."""

import subprocess
import sys

import pytest

import hmmfast
from hmmfast import Tagger
from hmmfast._support.model_file import locate
from hmmfast.text.labelled import read_tagged
from hmmfast.text.metrics import score_tagger


def test_english():
    words = ["I", "can", "open", "the", "can", "in", "Zyxtown", "unflinchingly", "."]
    expected = ["PRON", "AUX", "VERB", "DET", "NOUN", "ADP", "PROPN", "ADV", "PUNCT"]
    assert Tagger.load("en").tag(words) == expected


@pytest.mark.parametrize(
    "text", ["他们说：“科学家发现了3种鸟。”", "他們說：「科學家發現了７種鳥。」"]
)
def test_chinese_as_the_segmenter_cuts_it(text):
    expected = ["PRP", "VV", ":", "``", "NN", "VV", "AS", "CD", "NNB", "NN", ".", "''"]
    assert Tagger.load("zh").tag(hmmfast.cut(text)) == expected


def test_symbols_and_addresses_in_chinese():
    words = ["好", "开心", "🥳", "【", "见", "https://example.net/x", "】", "!!"]
    assert Tagger.load("zh").tag(words)[2:] == ["/", "(", "VV", "ADD", ")", "."]


@pytest.mark.parametrize(
    "expected",
    [
        "我/r 爱/v 北京/ns 天安门/ns",
        "他/r 把/p 三/m 本/q 书/n 放/v 在/p 桌子/n 上/f 。/w",
        "你/r 周三/t 吃饭/v 了/u 吗/y ？/w 😀/x",
        "他們/r 喜歡/v 臺北/ns",
        "@阿明/x 2029-11-30/t 用/v C++/eng 写/v 的/u &nbsp;/x 时速/n 120km/h/m",
        "约翰·史密斯/nr 说/v 气温/n 是/v -12/m",
    ],
)
def test_familiar_tags(expected):
    words, tags = zip(*(token.rsplit("/", 1) for token in expected.split()), strict=True)
    assert Tagger.load("zh-pos").tag(words) == list(tags)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("王小明昨天在北京大学见到了马云。", "王小明/PER 昨天/TIME 北京大学/ORG 马云/PER"),
        ("😀 中国人民银行决定自10月1日起降息", "中国人民银行/ORG 10月1日/TIME"),
        ("他在國立臺灣大學讀書", "國立臺灣大學/ORG"),
        ("我们明天晚上八点去上海\r\n杭州也不错", "明天晚上八点/TIME 上海/LOC 杭州/LOC"),
        ("这个充电器有点发热", ""),
        ("", ""),
    ],
)
def test_entities_in_raw_text(text, expected):
    found = hmmfast.entities(text)
    assert " ".join(f"{entity.text}/{entity.type}" for entity in found) == expected
    assert all(text[entity.start : entity.end] == entity.text for entity in found)


def test_entities_need_a_str():
    with pytest.raises(hmmfast.InputTypeError, match="decode it first"):
        hmmfast.entities("北京".encode())


@pytest.mark.parametrize(
    ("names", "limit"), [("en", 5), ("zh", 5), ("zh-pos zh-entities", 12)], ids=str
)
def test_bundled_models_are_small(names, limit):
    assert sum(locate(name, "tagger").stat().st_size for name in names.split()) <= limit * 10**6


def test_tagging_needs_no_numpy():
    code = (
        "import sys, hmmfast; hmmfast.Tagger.load('en').tag(['a']); print('numpy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("train", "train_column", "dev", "dev_column", "kind", "floor"),
    [
        ("en-ewt/train.conllu.gz", "upos", "en-ewt/dev.conllu.gz", "upos", "hmm", 0.947),
        ("en-ewt/train.conllu.gz", "upos", "en-ewt/dev.conllu.gz", "upos", "crf", 0.954),
        ("zh-gsd/train.tsv.gz", 2, "zh-gsd/dev.conllu.gz", "xpos", "hmm", 0.927),
    ],
)
def test_trained_accuracy(corpora, train, train_column, dev, dev_column, kind, floor):
    tagger = Tagger.train(read_tagged(corpora / train, column=train_column), kind)
    gold = read_tagged(corpora / dev, column=dev_column)
    assert score_tagger(tagger.tag_batch, gold, tagger.knows).accuracy > floor


@pytest.mark.parametrize("name", ["dev", "dev-traditional"])
def test_bundled_chinese_accuracy(corpora, name):
    tagger = Tagger.load("zh")
    gold = read_tagged(corpora / f"zh-gsd/{name}.conllu.gz", column="xpos")
    assert score_tagger(tagger.tag_batch, gold, tagger.knows).accuracy > 0.927
