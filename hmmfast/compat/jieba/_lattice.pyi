from collections.abc import Iterable, Mapping

from hmmfast.compat.jieba._words import Words

def word_ends(words: Words, text: str) -> dict[int, list[int]]: ...
def best_route(
    words: Words, text: str, graph: Mapping[int, Iterable[int]]
) -> dict[int, tuple[float, int]]: ...
