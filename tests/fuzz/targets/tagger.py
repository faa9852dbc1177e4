"""The tagger's model files."""

from contextlib import suppress

from hmmfast import HmmfastError, Tagger

from ._tools import TAGGED, TEXT, bundled, hostile, model_target, small_tagger


@model_target()
def tagger_file(data, folder):
    with suppress(HmmfastError):
        tagger = Tagger.from_bytes(hostile(small_tagger().to_bytes(), data))
        words = [*bundled().cut(TEXT), *(word for word, _ in TAGGED[1])]
        assert len(tagger.tag(words)) == len(words)
        tagger.cutter(bundled().cutter()).words(TEXT), tagger.nbest(words), tagger.posteriors(words)
