from typing_extensions import Buffer

from hmmfast.text.bulk._columns import Column, ParsedRecords

class JsonObjects(ParsedRecords):
    def __init__(
        self,
        data: Buffer,
        objects: Column,
        paths: list[bytes],
        taken: list[bytes],
        takes_lists: bool,
        /,
    ) -> None: ...
    @property
    def faults(self) -> list[tuple[int, int, bytes, bytes]]: ...

def split_array(data: Buffer, start: int, most: int) -> tuple[Column, int, bool]: ...
