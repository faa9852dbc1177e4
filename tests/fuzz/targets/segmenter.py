"""The segmenter's model files."""

from contextlib import suppress
from functools import cache

from hmmfast import HmmfastError, Segmenter

from ._tools import TAGGED, TEXT, hostile, model_target


@cache
def model_bytes(kind):
    sentences = [[word for word, _ in pairs] for pairs in TAGGED]
    return Segmenter.train(sentences, kind, rules=True).with_words(["San Jose"]).to_bytes()


@model_target()
def segmenter_file(data, folder):
    for kind in ("bigram", "classic"):
        with suppress(HmmfastError):
            segmenter = Segmenter.from_bytes(hostile(model_bytes(kind), data))
            assert set("".join(segmenter.cut(TEXT))) <= set(TEXT)
            segmenter.nbest(TEXT), segmenter.vocabulary, segmenter.hmm
