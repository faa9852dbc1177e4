"""Plain text: a line in, a line of joined tokens or word/TAG pairs out."""

import io
from collections.abc import Callable, Iterator
from functools import partial

from hmmfast.corpus.formats.writer import Writer, encoded
from hmmfast.corpus.io.blocks import Block, read_blocks
from hmmfast.corpus.job import Job
from hmmfast.corpus.records import Records, Unparsed
from hmmfast.text.bulk._columns import Column
from hmmfast.text.bulk._parts import Words
from hmmfast.text.bulk._writers import PartWriter


def read(file: io.BufferedReader, name: str, job: Job, is_written: bool) -> Iterator[Unparsed]:
    for block in read_blocks(file, name, job.encoding):
        yield partial(_parse, name, block)


def _parse(name: str, block: Block) -> Records:
    lines = Column()
    lines.add_lines(block.data)
    size, line_of = len(block.data), block.first_line.__add__
    return Records(name, lines, len(lines), size, encoding=block.encoding, number_of=line_of)


def delimited_tags(job: Job, prefix: str = "") -> list[bytes] | None:
    """The tags as they are written between delimiters."""
    tags, first = job.word_cutter.tag_names, job.delimiter[0]
    escapes = str.maketrans(job.delimiter_escapes | {first: f"\\{first}"})
    return None if tags is None else [(prefix + tag.translate(escapes)).encode() for tag in tags]


class TextWriter(Writer):
    keeps_fields = False

    def new_renderer(self) -> Callable[[Records], memoryview]:
        words = Words(
            separator=self.job.delimiter.encode(),
            closing=b"\n",
            null=b"\n",
            labels=delimited_tags(self.job, prefix="/"),
            escapes=encoded(self.job.delimiter_escapes),
        )
        writer = PartWriter(self.job.word_cutter, [words], self.job.lowercase)
        return lambda records: writer.write(records.texts)


READERS = {"text": read}
WRITERS = {"text": TextWriter}
