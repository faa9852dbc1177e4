"""jieba's `posseg`: words with their parts of speech."""

from collections.abc import Iterator, Mapping, MutableMapping
from functools import partial
from typing import Any, BinaryIO

from hmmfast._support.threads import run_in_order
from hmmfast.compat.jieba import _default, _modes
from hmmfast.compat.jieba._lexicon import Lexicon, WordTags
from hmmfast.compat.jieba._patterns import stock_pattern
from hmmfast.compat.jieba._tables import read_entries
from hmmfast.compat.jieba._tagging import pair
from hmmfast.compat.jieba._tokenizer import FilePath, TextOrBytes, Tokenizer, strdecode
from hmmfast.errors import InputError
from hmmfast.text.cutting._cutter import Cutter

__all__ = ["POSTokenizer", "cut", "dt", "initialize", "lcut", "pair"]

__getattr__ = partial(stock_pattern, __name__)

_PARALLEL_CHUNK_LENGTH = 1 << 15


class POSTokenizer:
    """Tags words with the dictionary and the words of `tokenizer`, or of a new one."""

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        self.tokenizer = tokenizer or Tokenizer()

    def __repr__(self) -> str:
        return f"<POSTokenizer tokenizer={self.tokenizer!r}>"

    def __getattr__(self, name: str) -> Any:
        if name in ("cut_for_search", "lcut_for_search", "tokenize", "lcut_batch", "cut_arrow"):
            raise NotImplementedError(f"a POSTokenizer has no {name}")
        if name == "tokenizer" or name.startswith("__"):  # pickle asks before `tokenizer` is set
            raise AttributeError(name)
        return getattr(self.tokenizer, name)

    @property
    def _lexicon(self) -> Lexicon:
        return self.tokenizer._lexicon

    def cutter(self, mode: str = "words", *, HMM: bool = True, whitespace: bool = True) -> Cutter:
        """As `Tokenizer.cutter`, with tags. The only mode is "words"."""
        if mode != "words":
            raise InputError(f"jieba's tagger has no {mode} mode")
        return _modes.TAGS.cutter(self._lexicon, HMM, whitespace)

    def lcut(self, sentence: TextOrBytes, HMM: bool = True) -> list[pair]:
        """The words of `sentence` with their tags."""
        cutter = _modes.TAGS.cutter(self._lexicon, HMM)
        return cutter.pairs(sentence if type(sentence) is str else strdecode(sentence))

    def cut(self, sentence: TextOrBytes, HMM: bool = True) -> Iterator[pair]:
        """`lcut` as a generator."""
        yield from POSTokenizer.lcut(self, sentence, HMM)

    def initialize(self, dictionary: FilePath | None = None) -> None:
        self.tokenizer.initialize(dictionary)

    def load_word_tag(self, f: BinaryIO) -> None:
        """Take the tags of a dictionary file."""
        with f:
            entries = read_entries(f.read(), getattr(f, "name", "the dictionary"))
            self.word_tag_tab = {word: tag for word, _, tag in entries if tag}

    def makesure_userdict_loaded(self) -> None:
        """Nothing to do: added words take effect at once."""

    @property
    def word_tag_tab(self) -> MutableMapping[str, str]:
        return WordTags(self._lexicon)

    @word_tag_tab.setter
    def word_tag_tab(self, tags: Mapping[str, str]) -> None:
        current = WordTags(self._lexicon)
        current.update({word: tag for word, tag in tags.items() if current.get(word) != tag})


dt = POSTokenizer(_default.dt)
initialize = dt.initialize


def lcut(sentence: TextOrBytes, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
    """The words of `sentence` with their tags."""
    text = sentence if type(sentence) is str else strdecode(sentence)
    cutter = _modes.TAGS.cutter(dt.tokenizer._lexicon, HMM)
    if (threads := _default.threads) is None:
        return cutter.pairs(text)
    pairs: list[pair] = []
    run_in_order(cutter.pairs, _chunks_of_lines(text), pairs.extend, threads)
    return pairs


def cut(sentence: TextOrBytes, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
    """`lcut` as a generator."""
    yield from lcut(sentence, HMM)


def _chunks_of_lines(text: str) -> list[str]:
    chunks, start = [], 0
    while end := text.find("\n", start + _PARALLEL_CHUNK_LENGTH) + 1:
        chunks.append(text[start:end])
        start = end
    return [*chunks, text[start:]]
