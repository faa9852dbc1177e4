"""The default tokenizer, and parallel mode, which applies to it alone."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from hmmfast._support.threads import thread_count
from hmmfast.compat.jieba._tokenizer import TextOrBytes, Tokenizer, strdecode

dt = Tokenizer()

threads: int | None = None
"""None outside parallel mode. A setting of the process, as in jieba; it is only ever replaced."""


def enable_parallel(processnum: int | None = None) -> None:
    """Have the module's `cut` functions share the lines of a text among threads."""
    global threads
    threads = thread_count(processnum)


def disable_parallel() -> None:
    global threads
    threads = None


def cut(
    sentence: TextOrBytes, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
) -> Iterator[str]:
    """Yield the words of `sentence`; with `cut_all`, every dictionary word in it."""
    if threads is None:
        yield from dt.lcut(sentence, cut_all, HMM)
    else:
        yield from chain.from_iterable(
            dt.lcut_batch(_lines(sentence), cut_all, HMM, threads=threads)
        )


def cut_for_search(sentence: TextOrBytes, HMM: bool = True) -> Iterator[str]:
    """Yield the words, each after the dictionary words of two and three characters inside it."""
    if threads is None:
        yield from dt.lcut_for_search(sentence, HMM)
    else:
        cutter = dt.cutter("search", HMM=HMM)
        yield from chain.from_iterable(cutter.words_batch(_lines(sentence), threads))


def get_FREQ(k: str, d: Any = None) -> Any:
    return dt.FREQ.get(k, d)


def _lines(sentence: TextOrBytes) -> list[str]:
    return strdecode(sentence).splitlines(keepends=True)
