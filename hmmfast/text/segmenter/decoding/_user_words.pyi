from collections.abc import Collection

class UserWords:
    def __init__(self, words: Collection[str], folds: dict[int, int]) -> None: ...
