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


@pytest.mark.parametrize("name", ["en", "zh"])
def test_bundled_models_are_small(name):
    assert locate(name, "tagger").stat().st_size <= 5_000_000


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
