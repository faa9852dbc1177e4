from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._scanner import Scanner
from hmmfast.text.cutting._cutter import Cutter

class Splitter(Scanner):
    def __init__(self, cutter: Cutter, /) -> None: ...
    def split(self, texts: Column) -> Column: ...
