"""Plain text: a line in, a line of joined tokens or word/TAG pairs out."""

import io
from collections.abc import Callable, Iterator

from hmmfast.corpus.formats.writer import Writer, encoded
from hmmfast.corpus.io.blocks import read_blocks
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records
from hmmfast.text.bulk._writers import RecordWriter, Words


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Records]:
    for block in read_blocks(file, name, job.encoding):
        yield Records(name, block.lines, block.numbers, block.size)


def delimited_tags(job: Job, prefix: str = "") -> list[bytes] | None:
    """The tags as they are written between delimiters."""
    tags, first = job.cutter.tag_names, job.delimiter[0]
    escapes = str.maketrans(job.delimiter_escapes | {first: f"\\{first}"})
    return None if tags is None else [(prefix + tag.translate(escapes)).encode() for tag in tags]


class TextWriter(Writer):
    def new_renderer(self) -> Callable[[Records], memoryview]:
        words = Words(
            separator=self.job.delimiter.encode(),
            closing=b"\n",
            null=b"\n",
            labels=delimited_tags(self.job, prefix="/"),
            escapes=encoded(self.job.delimiter_escapes),
        )
        writer = RecordWriter(self.job.word_cutter, [words])
        return lambda records: writer.write(records.texts)


READERS = {"text": read}
WRITERS = {"text": TextWriter}
