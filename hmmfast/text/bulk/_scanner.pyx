"""Cuts the texts of a column without the GIL."""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from hmmfast._native.buffer cimport reserve
from hmmfast.text.bulk._columns cimport INVALID, PRESENT, SKIPPED, Cell, Column
from hmmfast.text.bulk._utf8 cimport BAD_UTF8, read_utf8
from hmmfast.text.cutting._cutter cimport Cutter, release_workspace
from hmmfast.text.cutting._strings cimport Span


cdef class Scanner:
    """Cuts the texts of a column and hands each to `take`. It belongs to one thread."""

    def __cinit__(self, Cutter cutter not None, *args):
        self.cutter = cutter

    def __dealloc__(self):
        release_workspace(&self.work)
        free(self.padded_text.data)

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        return 0

    cdef int scan(self, Column column) except -1:
        cdef Cell* cells = <Cell*>column.cells.data
        cdef Tokens tokens
        cdef Py_ssize_t row
        with nogil:
            for row in range(column.n_cells):
                if cells[row].state == SKIPPED:
                    continue
                tokens.row = row
                if self.cut_cell(cells + row, &tokens) < 0 or self.take(&tokens) < 0:
                    with gil:
                        raise MemoryError
        column.invalid_rows = [row for row in range(column.n_cells) if cells[row].state == INVALID]
        return 0

    cdef int cut_cell(self, Cell* cell, Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t n_chars
        tokens.text, tokens.n_tokens = NULL, 0
        if cell.state != PRESENT:
            return 0
        cdef uint8_t* text = <uint8_t*>reserve(&self.padded_text, cell.size + PADDING)
        if text == NULL:
            return -1
        if cell.size:
            memcpy(text, cell.data, cell.size)
        n_chars = read_utf8(cell.data, cell.size, &self.work)
        if n_chars == BAD_UTF8:
            cell.state = INVALID
            return 0
        if n_chars < 0 or self.cutter.cut(<uint32_t*>self.work.chars.data, n_chars, &self.work) < 0:
            return -1
        tokens.n_tokens = self.work.n_tokens
        tokens.chars, tokens.n_chars = <uint32_t*>self.work.chars.data, n_chars
        tokens.spans = <Span*>self.work.spans.data
        tokens.offsets = <uint32_t*>self.work.offsets.data
        tokens.tags = <int32_t*>self.work.tags.data
        tokens.text, tokens.text_size = text, tokens.offsets[n_chars]
        return 0
