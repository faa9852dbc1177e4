from collections.abc import Mapping
from typing import Any

from hmmfast.text.tagger._vocabulary import Vocabulary

SCORE_UNITS: int
GUESS_LIMIT: int
IMPOSSIBLE: int
MAX_TAGS: int

class TagTables:
    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, Any]) -> None: ...
    @property
    def vocabulary(self) -> Vocabulary: ...
