from collections.abc import Iterable

class UserWords:
    def __init__(self, words: Iterable[str]) -> None: ...
