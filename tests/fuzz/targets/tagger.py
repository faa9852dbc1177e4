"""The tagger's model files."""

from contextlib import suppress
from functools import cache

from hmmfast import HmmfastError, Tagger

from ._tools import TAGGED, TEXT, bundled, hostile, model_target, small_tagger


@cache
def small_crf():
    return Tagger.train(TAGGED, kind="crf")


@model_target()
def tagger_file(data, folder):
    use(small_tagger(), data)


@model_target()
def crf_tagger_file(data, folder):
    use(small_crf(), data)


def use(model, data):
    with suppress(HmmfastError):
        tagger = Tagger.from_bytes(hostile(model.to_bytes(), data))
        words = [*bundled().cut(TEXT), *(word for word, _ in TAGGED[1])]
        assert len(tagger.tag(words)) == len(words)
        tagger.cutter(bundled().cutter()).words(TEXT), tagger.nbest(words), tagger.posteriors(words)
