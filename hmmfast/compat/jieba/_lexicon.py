"""All the state of a tokenizer: its dictionary, loaded on first need, and the user's edits."""

import logging
import os
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from pathlib import Path
from threading import RLock
from typing import Any, TypeVar

from hmmfast.compat.jieba._tables import load_dictionary, package_file
from hmmfast.compat.jieba._words import Dictionary, EditedWords

Value = TypeVar("Value")

logger = logging.getLogger("jieba")


def absolute_path(path: str | os.PathLike[str]) -> str:
    return os.path.normpath(Path.cwd() / path)


class Lexicon(EditedWords):
    """`path` is None for jieba's own dictionary, and `cache_folder` for the user's cache."""

    def __init__(self, path: str | None = None) -> None:
        self.path = path
        self.cache_folder: str | None = None
        self.lock = RLock()
        self._custom_source: bytes | None = None

    def file(self) -> Path:
        return package_file("dict.txt") if self.path is None else Path(self.path)

    def load(self) -> Dictionary:
        with self.lock:
            if self.dictionary is not None:
                return self.dictionary
            return self._load_source(self.file().read_bytes())

    def _load_source(self, source: bytes) -> Dictionary:
        started = time.perf_counter()
        dictionary = load_dictionary(source, str(self.file()), self.cache_folder)
        self._custom_source = None if self.path is None else source
        self.restart(dictionary)
        logger.debug("Loaded %s in %.3f seconds.", self.file(), time.perf_counter() - started)
        return dictionary

    def switch(self, path: str | None) -> None:
        """Drop the dictionary and the words added to it; the next use loads `path`."""
        with self.lock:
            self.path = path
            self.restart(None)

    def replace_counts(self, counts: Mapping[str, int]) -> None:
        """Make `counts` the whole list of words."""
        wanted = dict(counts)
        with self.lock:
            total, dictionary = self.total, self.load()
            self.restart(dictionary)
            self.set_total(total or dictionary.total)
            for word in dictionary.trie.prefixes().keys() - wanted.keys():
                self.set_count(word, None)
            for word, count in wanted.items():
                if count != dictionary.count(word):
                    self.set_count(word, count)

    def __reduce__(self) -> tuple[Any, ...]:
        # A custom dictionary travels too: its file may be gone or changed where this is loaded.
        self.load()
        state = self._custom_source, self.total, self.counts, self.tags, self.splits
        return type(self), (self.path,), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        source, total, counts, tags, splits = state
        self._load_source(self.file().read_bytes() if source is None else source)
        self.set_total(total)
        self.apply(counts, tags, splits)

    def apply(
        self, counts: Mapping[str, int | None], tags: Mapping[str, str], splits: Iterable[str]
    ) -> None:
        for word, count in counts.items():
            self.set_count(word, count)
        for word, tag in tags.items():
            self.set_tag(word, tag)
        for word in splits:
            self.split(word)


class _LexiconView(MutableMapping[str, Value]):
    """A dict-like view. Looking up is quick; listing builds every word's string."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon

    @abstractmethod
    def _find(self, word: str) -> Value | None: ...

    def _words(self) -> Iterable[str]:
        lexicon = self._lexicon
        return lexicon.load().trie.prefixes() | lexicon.counts | lexicon.tags

    def get(self, word: str, default: Any = None) -> Any:
        if self._lexicon.dictionary is None:
            self._lexicon.load()
        value = self._find(str.__str__(word)) if isinstance(word, str) else None
        return default if value is None else value

    def __getitem__(self, word: str) -> Value:
        value: Value | None = self.get(word)
        if value is None:
            raise KeyError(word)
        return value

    def __contains__(self, word: Any) -> bool:
        return self.get(word) is not None

    def __iter__(self) -> Iterator[str]:
        return (word for word in self._words() if self._find(word) is not None)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def copy(self) -> dict[str, Value]:
        return dict(self.items())


class Frequencies(_LexiconView[int]):
    """jieba's `FREQ`: each word's count, and 0 for what only begins other words."""

    def _find(self, word: str) -> int | None:
        return self._lexicon.count(word)

    def __setitem__(self, word: str, count: int) -> None:
        self._lexicon.load()
        self._lexicon.set_count(word, count)

    def __delitem__(self, word: str) -> None:
        if word not in self:
            raise KeyError(word)
        self._lexicon.set_count(word, None)

    def __bool__(self) -> bool:
        return bool(self._lexicon.load().total) or len(self) > 0

    def clear(self) -> None:
        self._lexicon.replace_counts({})


class UserTags(_LexiconView[str]):
    """jieba's `user_word_tag_tab`: the tags that the user has given."""

    def _find(self, word: str) -> str | None:
        return self._lexicon.tags.get(word)

    def _words(self) -> Iterable[str]:
        return list(self._lexicon.tags)

    def __setitem__(self, word: str, tag: str) -> None:
        self._lexicon.set_tag(word, tag)

    def __delitem__(self, word: str) -> None:
        if self._lexicon.tags.get(word) is None:
            raise KeyError(word)
        self._lexicon.set_tag(word, None)


class WordTags(UserTags):
    """posseg's `word_tag_tab`: the user's tags over the dictionary's."""

    _words = _LexiconView._words

    def _find(self, word: str) -> str | None:
        return self._lexicon.tags.get(word) or self._lexicon.load().tag(word)
