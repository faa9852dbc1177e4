"""Cuts the texts of a column without the GIL.

Short texts are decoded and cut in groups, because each pass of a cutter starts slowly.
"""

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from hmmfast._native.buffer cimport reserve
from hmmfast._native.small_vectors cimport N_UINTS, load_uints, store_uints
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.bulk._columns cimport INVALID, PRESENT, Cell, Column
from hmmfast.text.bulk._utf8 cimport BAD_UTF8, UTF8_PADDING, Utf8Reader
from hmmfast.text.cutting._cutter cimport Cutter, check_status, release_workspace
from hmmfast.text.cutting._strings cimport Span

from hmmfast._kernels.builds import load_build


cdef enum:
    GROUP_SIZE = 10_000  # in bytes: all that a group needs then stays in a core's own caches

cdef Utf8Reader read_utf8 = <Utf8Reader>PyCapsule_GetPointer(
    load_build("_utf8", package="hmmfast.text.bulk").reader, NULL
)


cdef class Scanner:
    """Cuts the texts of a column and hands each to `take`. It belongs to one thread."""

    def __cinit__(self, Cutter cutter not None, *args):
        self.cutter = cutter

    def __dealloc__(self):
        release_workspace(&self.work)
        free(self.group_text.data)
        free(self.offsets.data)

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        return 0

    cdef int scan(self, Column column) except -1:
        cdef Cell* cells = <Cell*>column.cells.data
        cdef Py_ssize_t row = 0
        with nogil:
            while 0 <= row < column.n_cells:
                row = self.scan_group(cells, row, column.n_cells)
        check_status(row)
        column.invalid_rows = [row for row in range(column.n_cells) if cells[row].state == INVALID]
        return 0

    cdef Py_ssize_t scan_group(self, Cell* cells, Py_ssize_t first, Py_ssize_t stop) noexcept nogil:
        """Cut and take some rows from `first` on. Returns the next row, or -1 on failure."""
        cdef Py_ssize_t row = first, token = 0, start = 0, end, i
        cdef size_t size = 0
        stop = min(stop, first + (MAX_GROUP_ROWS if self.cutter.takes_many else 1))
        while row < stop and (row == first or size + cells[row].size < GROUP_SIZE):
            size += cells[row].size + 1
            row += 1
        stop = row
        if must_stop(&self.work.unchecked, size):
            return -1
        if self.cut_group(cells + first, stop - first, size) < 0:
            return -1

        cdef const uint8_t* text = <uint8_t*>self.group_text.data
        cdef Span* spans = <Span*>self.work.spans.data
        cdef Tokens tokens
        for row in range(first, stop):
            end = self.text_ends[row - first]
            i = claim_spans(spans + token, self.work.n_tokens - token, start, end)
            tokens.row, tokens.n_tokens, tokens.spans = row, i, spans + token
            tokens.tags = <int32_t*>self.work.tags.data
            if self.cutter.tag_names is not None:
                tokens.tags += token
            tokens.text = text if cells[row].state == PRESENT else NULL
            tokens.text_size = cells[row].size
            tokens.chars, tokens.n_chars = <uint32_t*>self.work.chars.data + start, end - start
            tokens.offsets = <uint32_t*>self.offsets.data + start
            if self.take(&tokens) < 0:
                return -1
            text, start, token = text + cells[row].size + 1, end + 1, token + i
        return stop

    cdef int cut_group(self, Cell* cells, Py_ssize_t n_cells, size_t size) noexcept nogil:
        """Decode the rows, with line feeds between them, and cut them. A null is an empty text."""
        size += UTF8_PADDING
        cdef uint8_t* text = <uint8_t*>reserve(&self.group_text, size)
        cdef uint32_t* chars = <uint32_t*>reserve(&self.work.chars, size * sizeof(uint32_t))
        cdef uint32_t* offsets = <uint32_t*>reserve(&self.offsets, size * sizeof(uint32_t))
        if text == NULL or chars == NULL or offsets == NULL:
            return -1
        cdef Py_ssize_t row, n_read, at = 0, n_chars = 0
        # All rows are copied first: a wide load must wait for the narrow stores that it overlaps.
        for row in range(n_cells):
            if cells[row].state == PRESENT and cells[row].size:
                memcpy(text + at, cells[row].data, cells[row].size)
            at += cells[row].size + 1
            text[at - 1] = 0xFF
        for row in range(n_cells):
            if cells[row].state == PRESENT:
                n_read = read_utf8(text, cells[row].size, chars + n_chars, offsets + n_chars)
                if n_read == BAD_UTF8:
                    cells[row].state = INVALID
                else:
                    n_chars += n_read
            self.text_ends[row], chars[n_chars] = n_chars, c"\n"
            text, n_chars = text + cells[row].size + 1, n_chars + 1
        self.work.text_ends, self.work.n_texts = self.text_ends, n_cells if n_cells > 1 else 0
        return self.cutter.cut(chars, n_chars - 1, &self.work)


cdef inline Py_ssize_t claim_spans(
    Span* spans, Py_ssize_t n_spans, int32_t start, int32_t end
) noexcept nogil:
    """Count the first spans, those of the text from `start` to `end`, from its own start."""
    cdef Py_ssize_t count = 0, width = N_UINTS // 2
    cdef uint32_t* numbers
    while count + 2 * width <= n_spans and spans[count + 2 * width - 1].end <= end:
        for _ in range(2):
            numbers = <uint32_t*>(spans + count)
            store_uints(numbers, load_uints(numbers) - <uint32_t>start)
            count += width
    while count < n_spans and spans[count].end <= end:
        spans[count] = Span(spans[count].start - start, spans[count].end - start)
        count += 1
    return count
