"""CoNLL-U output: a sentence per text, with FORM, one kind of tag, and SpaceAfter."""

from collections.abc import Callable

from hmmfast.corpus.formats.writer import Writer, encoded
from hmmfast.corpus.records import Records
from hmmfast.text.bulk._parts import ConlluRanges, ConlluRows, Text
from hmmfast.text.bulk._writers import PartWriter

UNIVERSAL_TAGS = frozenset(
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
)
# The format has no escapes. These are the tab and all that `str.splitlines` splits at.
AS_SPACES = encoded(dict.fromkeys("\t\n\v\f\r\x1c\x1d\x1e\x85\u2028\u2029", " "))


class ConlluWriter(Writer):
    keeps_fields = False

    def new_renderer(self) -> Callable[[Records], memoryview]:
        tags = self.job.word_cutter.tag_names
        between = "\t_\t{}\t_" if UNIVERSAL_TAGS.issuperset(tags or ()) else "\t_\t_\t{}"
        between += "\t_\t_\t_\t_\t"
        rows = (ConlluRanges if self.job.search or self.job.offsets else ConlluRows)(
            closing=b"\n",
            empty=b"",
            labels=None if tags is None else [between.format(tag or "_").encode() for tag in tags],
            separator=between.format("_").encode() if tags is None else b"",
            escapes=AS_SPACES,
        )
        comment = Text(opening=b"# text = ", closing=b"\n", empty=b"", escapes=AS_SPACES)
        writer = PartWriter(self.job.word_cutter, [comment, rows], self.job.lowercase)
        return lambda records: writer.write(records.texts)


WRITERS = {"conllu": ConlluWriter}
