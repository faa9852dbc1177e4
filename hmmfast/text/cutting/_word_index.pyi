from typing_extensions import Buffer

class WordIndex:
    def __init__(
        self, codes: Buffer, separator: int, shortest: int = 1, values: Buffer | None = None
    ) -> None: ...
    def matches(self, codes: Buffer) -> bytearray: ...
