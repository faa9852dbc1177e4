"""Each text of a column as a list of shorter ones, such as its sentences."""

cimport cython
from libc.stdint cimport int32_t, uint8_t

from hmmfast._native.buffer cimport reserve
from hmmfast.text.bulk._columns cimport (
    LIST_END,
    LIST_START,
    NEXT_TEXT,
    NULL_LIST,
    PRESENT,
    Cell,
    Column,
    OutlineMark,
)
from hmmfast.text.bulk._scanner cimport Scanner, Tokens
from hmmfast.text.cutting._strings cimport Span


@cython.final
cdef class Splitter(Scanner):
    """The cutter's tokens become the new texts. They stay where they are in memory."""

    cdef Column texts, pieces
    cdef Py_ssize_t n_marks_done

    def split(self, Column texts not None):
        self.texts, self.pieces, self.n_marks_done = texts, Column(), 0
        self.pieces.owners.append(texts)
        self.scan(texts)
        self.copy_outline()
        return self.pieces

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        cdef Cell text = (<Cell*>self.texts.cells.data)[tokens.row]
        cdef int32_t start, end
        cdef Span span
        # With room made first, nothing below can fail.
        cdef size_t n_cells = self.pieces.n_cells + tokens.n_tokens
        cdef size_t n_marks = self.pieces.n_marks + tokens.n_tokens + 2 + self.texts.n_marks
        if (
            reserve(&self.pieces.cells, n_cells * sizeof(Cell)) == NULL
            or reserve(&self.pieces.outline, n_marks) == NULL
        ):
            return -1
        self.copy_outline()
        if tokens.text == NULL:
            return self.pieces.add_mark(NULL_LIST)
        self.pieces.add_mark(LIST_START)
        for span in tokens.spans[:tokens.n_tokens]:
            start, end = tokens.offsets[span.start], tokens.offsets[span.end]
            self.pieces.add_cell(Cell(text.data + start, end - start, span.start, PRESENT))
        return self.pieces.add_mark(LIST_END)

    cdef int copy_outline(self) except -1 nogil:
        """Copy the marks up to the next text, and pass that one."""
        cdef const uint8_t* marks = <uint8_t*>self.texts.outline.data
        while self.n_marks_done < self.texts.n_marks and marks[self.n_marks_done] != NEXT_TEXT:
            self.pieces.add_mark(<OutlineMark>marks[self.n_marks_done])
            self.n_marks_done += 1
        self.n_marks_done += 1
        return 0
