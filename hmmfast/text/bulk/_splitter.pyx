"""Each text of a column as a list of shorter ones, such as its sentences."""

cimport cython
from libc.stdint cimport int32_t

from hmmfast._native.buffer cimport reserve
from hmmfast.text.bulk._columns cimport (
    LIST_END,
    LIST_START,
    NO_BRACKET,
    NULL_LIST,
    PRESENT,
    Cell,
    Column,
)
from hmmfast.text.bulk._scanner cimport Scanner, Tokens
from hmmfast.text.cutting._strings cimport Span


@cython.final
cdef class Splitter(Scanner):
    """The cutter's tokens become the new texts. They stay where they are in memory."""

    cdef const Cell* cells
    cdef Py_ssize_t n_done
    cdef Column pieces

    def split(self, Column texts not None):
        self.cells, self.n_done, self.pieces = <Cell*>texts.cells.data, 0, Column()
        self.pieces.owners.append(texts)
        self.scan(texts)
        self.copy_brackets(texts.n_cells)
        return self.pieces

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        cdef Cell text = self.cells[tokens.row]
        cdef int32_t start, end
        cdef Span span
        # With room made first, no step below can fail.
        cdef size_t n_cells = self.pieces.n_cells + tokens.row - self.n_done + tokens.n_tokens + 2
        if reserve(&self.pieces.cells, n_cells * sizeof(Cell)) == NULL:
            return -1
        self.copy_brackets(tokens.row)
        if tokens.text == NULL:
            return self.pieces.add_bracket(NULL_LIST)
        self.pieces.add_bracket(LIST_START)
        for span in tokens.spans[:tokens.n_tokens]:
            start, end = tokens.offsets[span.start], tokens.offsets[span.end]
            self.pieces.add_cell(
                Cell(text.data + start, end - start, span.start, PRESENT, NO_BRACKET)
            )
        return self.pieces.add_bracket(LIST_END)

    cdef int copy_brackets(self, Py_ssize_t next_text) except -1 nogil:
        cdef Py_ssize_t row
        for row in range(self.n_done, next_text):
            self.pieces.add_cell(self.cells[row])
        self.n_done = next_text + 1
        return 0
