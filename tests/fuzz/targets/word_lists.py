"""Users' word lists."""

from contextlib import suppress

from hmmfast import HmmfastError

from ._tools import bundled, text_target, written


@text_target(
    "\ufeff小明是 中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
    "云鲸 900 n\nSan Jose\t3\n中国,5\n",
)
def dictionary(data, folder):
    path = written(data, folder)
    with suppress(HmmfastError):
        segmenter = bundled().with_dictionary(path)
        for word in segmenter.user_words:
            assert segmenter.cut(word) == [word]
