"""jieba's `finalseg`: cutting by the four-state HMM alone."""

from collections.abc import Iterator
from functools import partial

from hmmfast.compat.jieba import _modes
from hmmfast.compat.jieba._default import dt
from hmmfast.compat.jieba._patterns import stock_pattern
from hmmfast.compat.jieba._tokenizer import TextOrBytes, strdecode

__all__ = ["add_force_split", "cut"]

__getattr__ = partial(stock_pattern, __name__)


def cut(sentence: TextOrBytes) -> Iterator[str]:
    """Yield the words that the HMM finds without a dictionary."""
    yield from _modes.UNKNOWN_WORDS.cutter(dt._lexicon).words(strdecode(sentence))


def add_force_split(word: str) -> None:
    """Keep the HMM from putting `word` together, here and in the default tokenizer."""
    dt._lexicon.split(strdecode(word))
