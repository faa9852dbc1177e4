class ScoreTables:
    def __init__(
        self,
        range_starts: memoryview,
        range_values: memoryview,
        arc_scores: memoryview,
        pairs: memoryview | None,
    ) -> None: ...
