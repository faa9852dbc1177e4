"""Plain text through a corpus job."""

from pathlib import Path

from hmmfast import InputError
from hmmfast.corpus import Job, convert_files

from ._tools import bundled, text_target, written


@text_target(
    "\ufeff小明是 中国人\r\n见https://example.org/a?b=1。👨‍👩‍👧\n",
    "小明/nr 是/v [中国/ns 人/n]nt\n",
)
def utf8(data, folder):
    """The file path accepts exactly what Python's decoder does, and loses no character."""
    data = b"a" + data  # Not the mark of a compressed file, nor a BOM.
    output = Path(folder, "output.txt")
    try:
        text = data.decode()
    except UnicodeDecodeError:
        text = None
    try:
        convert_files(written(data, folder), output, Job(bundled(), format="text"), threads=1)
    except InputError:
        assert text is None or "\0" in text  # NULs may be taken for UTF-16.
    else:
        kept, given = (t.replace("\ufeff", "").split() for t in (output.read_text("utf-8"), text))
        assert "".join(kept) == "".join(given)
        assert "".join(bundled().cut(text)) == "".join(text.split())
