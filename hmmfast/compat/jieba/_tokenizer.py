"""jieba's `Tokenizer`.

`install` copies the members of this class into jieba's, so they keep their state in `_lexicon`.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, BinaryIO

from hmmfast.compat.jieba import _modes
from hmmfast.compat.jieba._lattice import best_route, word_ends
from hmmfast.compat.jieba._lexicon import Frequencies, Lexicon, UserTags, absolute_path
from hmmfast.compat.jieba._tables import read_entries
from hmmfast.compat.jieba._user_dictionary import PathOrLines, read_user_dictionary
from hmmfast.errors import InputError, InputTypeError
from hmmfast.text.cutting._cutter import Cutter

TextOrBytes = str | bytes
FilePath = str | os.PathLike[str]


class NotTextError(InputTypeError, AttributeError):
    """jieba raises AttributeError for None and NaN, and programs catch that."""


def strdecode(sentence: TextOrBytes) -> str:
    """`sentence` as a plain str; bytes must be UTF-8."""
    if isinstance(sentence, str):
        return str.__str__(sentence)
    if not isinstance(sentence, bytes | bytearray):
        raise NotTextError(f"the text must be a str or bytes, not {type(sentence).__name__}")
    try:
        return sentence.decode()
    except UnicodeDecodeError as error:
        raise InputError(
            f"the text is not valid UTF-8 at byte {error.start}: it is cut short or in another"
            " encoding; decode it first, for example with .decode('gb18030')"
        ) from None


class Tokenizer:
    """Cuts text as jieba does, with jieba's dictionary or the one at `dictionary`."""

    cache_file: str | None = None  # has no effect: a cache file is named after its contents
    keeps_whitespace = True  # as tokens, which a `Segmenter` doesn't

    def __init__(self, dictionary: FilePath | None = None) -> None:
        self._lexicon = Lexicon(None if dictionary is None else absolute_path(dictionary))

    def __repr__(self) -> str:
        return f"<Tokenizer dictionary={self.dictionary!r}>"

    # Cutting

    def cutter(self, mode: str = "words", *, HMM: bool = True, whitespace: bool = True) -> Cutter:
        """An immutable cutter with the words as they are now, for hmmfast's corpus functions.

        `mode` is "words", "search" or "full". Without `whitespace`, such tokens are left out.
        """
        if mode not in _modes.BY_NAME:
            raise InputError(f"mode must be 'words', 'search' or 'full', not {mode!r}")
        return _modes.BY_NAME[mode].cutter(self._lexicon, HMM, whitespace)

    def lcut(
        self,
        sentence: TextOrBytes,
        cut_all: bool = False,
        HMM: bool = True,
        use_paddle: bool = False,
    ) -> list[str]:
        """The words of `sentence`; with `cut_all`, every dictionary word in it."""
        cutter = (_modes.FULL if cut_all else _modes.WORDS).cutter(self._lexicon, HMM)
        return cutter.words(sentence if type(sentence) is str else strdecode(sentence))

    def cut(
        self,
        sentence: TextOrBytes,
        cut_all: bool = False,
        HMM: bool = True,
        use_paddle: bool = False,
    ) -> Iterator[str]:
        """`lcut` as a generator."""
        yield from Tokenizer.lcut(self, sentence, cut_all, HMM)

    def lcut_batch(
        self,
        sentences: Iterable[str],
        cut_all: bool = False,
        HMM: bool = True,
        *,
        threads: int | None = None,
    ) -> list[list[str]]:
        """`lcut` for each sentence, on several threads."""
        return self.cutter("full" if cut_all else "words", HMM=HMM).words_batch(sentences, threads)

    def cut_arrow(
        self, strings: Any, cut_all: bool = False, HMM: bool = True, *, threads: int | None = None
    ) -> Any:
        """`lcut` from a column of Arrow strings to one of lists of strings; nulls stay null."""
        from hmmfast.text.bulk.arrow import cut_arrow  # needs pyarrow

        return cut_arrow(self.cutter("full" if cut_all else "words", HMM=HMM), strings, threads)

    def lcut_for_search(self, sentence: TextOrBytes, HMM: bool = True) -> list[str]:
        """The words, each after the dictionary words of two and three characters inside it."""
        cutter = _modes.SEARCH.cutter(self._lexicon, HMM)
        return cutter.words(sentence if type(sentence) is str else strdecode(sentence))

    def cut_for_search(self, sentence: TextOrBytes, HMM: bool = True) -> Iterator[str]:
        """`lcut_for_search` as a generator."""
        yield from Tokenizer.lcut_for_search(self, sentence, HMM)

    def tokenize(
        self, unicode_sentence: str, mode: str = "default", HMM: bool = True
    ) -> Iterator[tuple[str, int, int]]:
        """Yield (word, start, end). Any `mode` but "default" is search mode."""
        if not isinstance(unicode_sentence, str):
            raise InputError(
                "jieba: the input parameter should be unicode (a str),"
                f" not {type(unicode_sentence).__name__}."
            )
        cutter = (_modes.WORDS if mode == "default" else _modes.SEARCH).cutter(self._lexicon, HMM)
        yield from cutter.tokens(unicode_sentence)

    def get_DAG(self, sentence: str) -> dict[int, list[int]]:
        """For each position, the last index of each word that starts there."""
        return word_ends(self._lexicon, strdecode(sentence))

    def calc(
        self,
        sentence: str,
        DAG: Mapping[int, Iterable[int]],
        route: MutableMapping[int, tuple[float, int]],
    ) -> None:
        """Fill `route` with each position's best score and the last index of its first word."""
        self._lexicon.load()
        route[len(sentence)] = (0, 0)
        route.update(best_route(self._lexicon, strdecode(sentence), DAG))

    # Editing the words

    def add_word(
        self, word: TextOrBytes, freq: int | str | None = None, tag: str | None = None
    ) -> None:
        """Add a word, by default just often enough for it to be cut out whole."""
        lexicon = self._lexicon
        if lexicon.dictionary is None:
            lexicon.load()
        text = word if type(word) is str else strdecode(word)
        lexicon.add(text, self.suggest_freq(text) if freq is None else int(freq), tag)

    def del_word(self, word: TextOrBytes) -> None:
        """Remove a word, and keep the HMM from putting it together again."""
        self.add_word(word, 0)

    def load_userdict(self, f: PathOrLines, *, encoding: str = "utf-8") -> None:
        """Add the `word [frequency] [tag]` lines of a path, an open file or a list."""
        self._lexicon.load()
        for entry in read_user_dictionary(f, encoding):
            self.add_word(*entry)

    def suggest_freq(self, segment: TextOrBytes | Iterable[TextOrBytes], tune: bool = False) -> int:
        """The frequency that keeps a str whole, or a tuple's parts apart; `tune` applies it."""
        lexicon = self._lexicon
        if is_whole := isinstance(segment, str | bytes):
            word = strdecode(segment)
            parts = _modes.WORDS.cutter(lexicon, False).words(word)
        else:
            lexicon.load()
            parts = [strdecode(part) for part in segment]
            word = "".join(parts)
        total = max(lexicon.total, 1)
        share = 1.0
        for part in parts:
            count = lexicon.count(part)
            share *= (1 if count is None else count) / float(total)
        current = lexicon.count(word)
        if is_whole:
            freq = max(int(share * total) + 1, current or 1)
        else:
            freq = min(int(share * total), current or 0)
        if tune:
            self.add_word(word, freq)
        return freq

    # The dictionary

    def initialize(self, dictionary: FilePath | None = None) -> None:
        """Load the dictionary now, and not on first need."""
        if dictionary and absolute_path(dictionary) != self.dictionary:
            self.set_dictionary(dictionary)
        self._lexicon.load()

    def check_initialized(self) -> None:
        self._lexicon.load()

    def set_dictionary(self, dictionary_path: FilePath) -> None:
        """Use another main dictionary. The words added so far are dropped."""
        path = absolute_path(dictionary_path)
        if not Path(path).is_file():
            raise FileNotFoundError(f"jieba: file does not exist: {path}")
        self._lexicon.switch(path)

    def get_dict_file(self) -> BinaryIO:
        return self._lexicon.file().open("rb")

    @staticmethod
    def gen_pfdict(f: BinaryIO) -> tuple[dict[str, int], int]:
        """A dictionary file's `FREQ` and `total`."""
        counts: dict[str, int] = {}
        total = 0
        with f:
            for word, count, _ in read_entries(f.read(), getattr(f, "name", "the dictionary")):
                counts[word] = count
                total += count
                for end in range(1, len(word)):
                    counts.setdefault(word[:end], 0)
        return counts, total

    # jieba's attributes

    @property
    def FREQ(self) -> MutableMapping[str, int]:
        return Frequencies(self._lexicon)

    @FREQ.setter
    def FREQ(self, counts: Mapping[str, int]) -> None:
        self._lexicon.replace_counts(counts)

    @property
    def total(self) -> int:
        self._lexicon.load()
        return self._lexicon.total

    @total.setter
    def total(self, total: int) -> None:
        self._lexicon.load()
        self._lexicon.set_total(total)

    @property
    def user_word_tag_tab(self) -> MutableMapping[str, str]:
        return UserTags(self._lexicon)

    @user_word_tag_tab.setter
    def user_word_tag_tab(self, tags: Mapping[str, str]) -> None:
        # posseg empties jieba's table after taking its tags over, so old tags always stay.
        self._lexicon.apply({}, dict(tags), ())

    @property
    def dictionary(self) -> str | None:
        return self._lexicon.path

    @dictionary.setter
    def dictionary(self, path: str | None) -> None:
        self._lexicon.switch(path)

    @property
    def initialized(self) -> bool:
        return self._lexicon.dictionary is not None

    @initialized.setter
    def initialized(self, is_loaded: bool) -> None:
        if is_loaded:
            self._lexicon.load()
        else:
            self._lexicon.switch(self.dictionary)

    @property
    def tmp_dir(self) -> str | None:
        return self._lexicon.cache_folder

    @tmp_dir.setter
    def tmp_dir(self, folder: str | None) -> None:
        self._lexicon.cache_folder = folder

    @property
    def lock(self) -> Any:
        return self._lexicon.lock

    @lock.setter
    def lock(self, lock: Any) -> None:
        self._lexicon.lock = lock
