"""jieba's `analyse`: keywords by TF-IDF and by TextRank, with the same words and weights."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from hmmfast._support.text_files import read_lines
from hmmfast.compat.jieba import posseg
from hmmfast.compat.jieba._default import dt
from hmmfast.compat.jieba._tables import package_file
from hmmfast.compat.jieba._tokenizer import FilePath, TextOrBytes
from hmmfast.errors import InputError

__all__ = [
    "TFIDF",
    "TextRank",
    "extract_tags",
    "set_idf_path",
    "set_stop_words",
    "textrank",
    "tfidf",
]

_STOP_WORDS = (
    "all an and are as at be by can for from has have if in is it not of on one or that the then"
    " this to we which with you"
)
_TEXTRANK_TAGS = ("ns", "n", "vn", "v")
_DAMPING = 0.85
_N_SWEEPS = 10


class KeywordExtractor:
    STOP_WORDS = set(_STOP_WORDS.split())  # noqa: RUF012  Programs add to jieba's.

    def __init__(self) -> None:
        self.stop_words = set(self.STOP_WORDS)
        self.postokenizer: Any = posseg.dt

    def set_stop_words(self, stop_words_path: FilePath) -> None:
        """Add the words of a file, one a line."""
        self.stop_words.update(line.strip() for _, line in read_lines(stop_words_path))

    def _may_be_keyword(self, word: str) -> bool:
        return len(word.strip()) > 1 and word.lower() not in self.stop_words


class TFIDF(KeywordExtractor):
    """Weighs a word by its share of the text and its inverse document frequency (IDF)."""

    def __init__(self, idf_path: FilePath | None = None) -> None:
        super().__init__()
        self.tokenizer: Any = dt
        if idf_path:
            self.set_idf_path(idf_path)

    @cached_property
    def idf_freq(self) -> dict[str, float]:
        return _read_idf(package_file("analyse/idf.txt"))

    @cached_property
    def median_idf(self) -> float:
        """What a word that isn't listed gets."""
        return _median(self.idf_freq)

    def set_idf_path(self, idf_path: FilePath) -> None:
        """Use another file of `word IDF` lines."""
        self.idf_freq = _read_idf(Path(idf_path))
        self.median_idf = _median(self.idf_freq)

    def extract_tags(
        self,
        sentence: TextOrBytes,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] = (),
        withFlag: bool = False,
    ) -> list[Any]:
        """The `topK` keywords. With `allowPOS` and `withFlag`, each is a `pair`."""
        if allowPOS:
            allowed = frozenset(allowPOS)
            pairs = [pair for pair in self.postokenizer.cut(sentence) if pair.flag in allowed]
            counts = Counter(pairs if withFlag else [pair.word for pair in pairs])
        else:
            counts = Counter(self.tokenizer.cut(sentence))
        words = {key: key.word if allowPOS and withFlag else key for key in counts}
        kept = [key for key, word in words.items() if self._may_be_keyword(word)]
        total = sum(counts[key] for key in kept)
        idf, median = self.idf_freq, self.median_idf
        weights = {key: counts[key] * (idf.get(words[key], median) / total) for key in kept}
        return _heaviest(weights, topK, withWeight)


class TextRank(KeywordExtractor):
    """Weighs a word by PageRank, where words within `span` tokens of each other are linked."""

    def __init__(self) -> None:
        super().__init__()
        self.tokenizer: Any = posseg.dt
        self.pos_filt = frozenset(_TEXTRANK_TAGS)
        self.span = 5

    def pairfilter(self, wp: posseg.pair) -> bool:
        return wp.flag in self.pos_filt and self._may_be_keyword(wp.word)

    def textrank(
        self,
        sentence: TextOrBytes,
        topK: int | None = 20,
        withWeight: bool = False,
        allowPOS: Collection[str] = _TEXTRANK_TAGS,
        withFlag: bool = False,
    ) -> list[Any]:
        """The `topK` keywords. With `withFlag`, each is a `pair`."""
        self.pos_filt = frozenset(allowPOS)
        nodes = {
            place: pair if withFlag else pair.word
            for place, pair in enumerate(self.tokenizer.cut(sentence))
            if self.pairfilter(pair)
        }
        links = Counter(
            (node, nodes[later])
            for place, node in nodes.items()
            for later in range(place + 1, place + self.span)
            if later in nodes
        )
        return _heaviest(_page_rank(links.items()), topK, withWeight)

    extract_tags = textrank


def _page_rank(links: Iterable[tuple[tuple[Any, Any], int]]) -> dict[Any, float]:
    """In jieba's order of sums and sweeps, which decides the last digits and so the ties."""
    neighbours: defaultdict[Any, list[tuple[Any, int]]] = defaultdict(list)
    for (first, second), count in links:
        neighbours[first].append((second, count))
        neighbours[second].append((first, count))
    totals = {node: sum(count for _, count in linked) for node, linked in neighbours.items()}
    shares = [
        (node, [(other, count / totals[other]) for other, count in neighbours[node]])
        for node in sorted(neighbours)
    ]
    ranks = {node: 1 / len(neighbours) for node in neighbours}
    for _ in range(_N_SWEEPS):
        for node, sources in shares:
            inflow = 0.0
            for other, share in sources:  # `sum` would round differently from Python 3.12 on
                inflow += share * ranks[other]
            ranks[node] = (1 - _DAMPING) + _DAMPING * inflow
    low, high = min(ranks.values(), default=0) / 10, max(ranks.values(), default=1)
    return {node: (rank - low) / (high - low) for node, rank in ranks.items()}


def _heaviest(weights: dict[Any, float], how_many: int | None, with_weights: bool) -> list[Any]:
    keys = sorted(weights, key=weights.__getitem__, reverse=True)[: how_many or None]
    return [(key, weights[key]) for key in keys] if with_weights else keys


def _read_idf(path: Path) -> dict[str, float]:
    idf = {}
    for number, line in read_lines(path):
        if fields := line.strip().rsplit(None, 1):
            try:
                idf[fields[0]] = float(fields[1])
            except (IndexError, ValueError):
                raise InputError(
                    f"{path}, line {number}: expected a word and its IDF, not {line[:60]!r}"
                ) from None
    if not idf:
        raise InputError(f"{path} lists no words")
    return idf


def _median(idf: dict[str, float]) -> float:
    return sorted(idf.values())[len(idf) // 2]


default_tfidf = TFIDF()
default_textrank = TextRank()
extract_tags = tfidf = default_tfidf.extract_tags
set_idf_path = default_tfidf.set_idf_path
textrank = default_textrank.extract_tags


def set_stop_words(stop_words_path: FilePath) -> None:
    """Add the words of a file, one a line, to the stop words of both methods."""
    default_tfidf.set_stop_words(stop_words_path)
    default_textrank.set_stop_words(stop_words_path)
