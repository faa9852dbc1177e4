from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._output import Output
from hmmfast.text.bulk._scanner import Scanner
from hmmfast.text.cutting._cutter import Cutter

def outer_lists(texts: Column) -> tuple[Output, Output]: ...

class ListWriter(Scanner):
    def __init__(self, cutter: Cutter, keeps_spans: bool, lowercase: bool, /) -> None: ...
    def write(self, texts: Column) -> tuple[Output, Output, Output, Output, Output, Output]: ...
