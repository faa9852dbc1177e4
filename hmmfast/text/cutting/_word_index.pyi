from typing_extensions import Buffer

class WordIndex:
    def __init__(
        self, codes: Buffer, separator: int, values: Buffer | None = None, shortest: int = 2
    ) -> None: ...
    def matches(self, codes: Buffer) -> bytearray: ...
