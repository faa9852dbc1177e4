from collections.abc import Iterable, Mapping

from hmmfast.compat.jieba._words import EditedWords

def word_ends(words: EditedWords, text: str) -> dict[int, list[int]]: ...
def best_route(
    words: EditedWords, text: str, graph: Mapping[int, Iterable[int]]
) -> dict[int, tuple[float, int]]: ...
