"""Labelled corpora."""

from contextlib import suppress

from hmmfast import HmmfastError
from hmmfast.text.labelled import FORMATS, read_tagged, read_words

from ._tools import text_target, written


@text_target(
    "\ufeff小明是 中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
    "小明/nr 是/v [中国/ns 人/n]nt\n",
    "# text\n1\t小明\t_\tPROPN\tNR\t_\t0\troot\t_\t_\n1-2\t_\t_\t_\t_\t_\t_\t_\t_\t_\n\n",
    '{"tokens": [["小明", "是"]], "tags": [["nr", 3]]}\n["好"]\n',
    'word,tag\n小,B-CWS\n"明",E-CWS\n,\n',
    "我_r 爱_v\n小明/是/中国人\n北0 O\n",
    "小\tB-PER\n明\tI-PER\n\n是\tO\n",
)
def labelled(data, folder):
    path = written(data, folder)
    for format in (None, *FORMATS):
        with suppress(HmmfastError):
            assert all(word for words in read_words(path, format=format) for word in words)
        with suppress(HmmfastError):
            assert all(all(pair) for pairs in read_tagged(path, format=format) for pair in pairs)
