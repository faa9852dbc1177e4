"""The jieba drop-in's dictionaries and its cache of compiled tables."""

from contextlib import ExitStack, suppress
from unittest import mock

import pytest

from hmmfast import HmmfastError
from hmmfast._support import model_file

from ._tools import TEXT, hostile, model_target, text_target, written

JIEBA_CACHE = {}


@text_target(
    "\ufeff小明是 中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
    "云鲸 900 n\nSan Jose\t3\n中国,5\n",
)
def jieba_dictionary(data, folder):
    pytest.importorskip("jieba")
    from hmmfast.compat.jieba import Tokenizer, posseg

    path, text = written(data, folder), data.decode(errors="replace") + TEXT
    small = written("中国 5 ns\n".encode(), folder, "small.txt")
    for main, user in ((path, []), (small, path)):
        tokenizer = Tokenizer(str(main))
        tokenizer.tmp_dir = str(written(b"", folder, "no folder"))  # So that nothing is cached.
        # A dictionary whose counts are all zero has no logarithm, as in jieba.
        with suppress(HmmfastError, ZeroDivisionError):
            tokenizer.load_userdict(user)
            assert "".join(tokenizer.lcut(text, HMM=False)) == text
            tokenizer.lcut(text, cut_all=True)
            posseg.POSTokenizer(tokenizer).lcut(text, HMM=False)


# Found before: posseg tables with a dead end, and a tag that is a list.
@model_target("626129bfed450000", "00406bff00ff000000")
def jieba_cache(data, folder):
    """The real cache would rebuild a refused file, slowly, so here a refusal ends the run."""
    pytest.importorskip("jieba")
    from hmmfast.compat.jieba import Tokenizer, _tables, posseg

    victim = ("dictionary", "finalseg", "posseg")[sum(data[:1]) % 3]

    def load_compiled(kind, sources, compile_tables, check, folder):
        if kind not in JIEBA_CACHE:
            JIEBA_CACHE[kind] = model_file.pack(kind, *compile_tables(*sources))
        file = hostile(JIEBA_CACHE[kind], data[1:]) if kind == victim else JIEBA_CACHE[kind]
        return check(model_file.unpack(file, kind))

    path = written("中国 5 ns\n中国人 2 n\n小明 1\n是 9 v\n".encode(), folder)
    with (
        mock.patch.object(_tables, "load_compiled", load_compiled),
        suppress(HmmfastError),
        ExitStack() as afterwards,
    ):
        afterwards.callback(_tables.unknown_word_model.cache_clear)
        afterwards.callback(_tables.tag_model.cache_clear)
        tokenizer = Tokenizer(str(path))
        tokenizer.tmp_dir = str(folder)
        assert "".join(tokenizer.lcut(TEXT)) == TEXT
        tokenizer.lcut_for_search(TEXT), tokenizer.lcut(TEXT, cut_all=True)
        posseg.POSTokenizer(tokenizer).lcut(TEXT), dict(tokenizer.FREQ)
