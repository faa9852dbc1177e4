"""CSV and TSV without the GIL, read as Python's `csv` module reads them when it is strict.

One thing differs. A badly quoted row ends with the line on which that quote opened, so that an
unclosed quote doesn't take the rows below with it.
"""

cimport cython
from libc.stdint cimport uint8_t
from libc.stdlib cimport free
from libc.string cimport memchr, memcmp, memmove

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast.text.bulk._bytes cimport find_on_line
from hmmfast.text.bulk._columns cimport Column, ParsedRecords
from hmmfast.text.bulk._output cimport Output, append, room


cdef enum:
    QUOTE = 34
    # In place of a row's number of cells.
    BADLY_QUOTED = -1
    NOT_UTF8 = -2


cdef inline bint is_line_end(uint8_t byte) noexcept nogil:
    return byte == c"\n" or byte == c"\r"


cdef inline const uint8_t* end_of_line(const uint8_t* at, const uint8_t* end) noexcept nogil:
    return find_on_line(at, end, c"\n", c"\n")


cdef inline const uint8_t* next_line(const uint8_t* line_end, const uint8_t* end) noexcept nogil:
    if end - line_end >= 2 and line_end[0] == c"\r" and line_end[1] == c"\n":
        return line_end + 2
    return line_end + (line_end < end)


cdef inline uint8_t* unquote(TableCell cell, uint8_t* out) noexcept nogil:
    cdef const uint8_t* at = cell.start
    while at < cell.end:
        out[0] = at[0]
        out, at = out + 1, at + 1 + (at[0] == QUOTE)
    return out


cdef inline bint starts_formula(const uint8_t* cell, size_t size) noexcept nogil:
    """Whether a spreadsheet might run it: it starts with =, +, - or @ in either width."""
    if size >= 3 and not memcmp(cell, b"\xef\xbc", 2):
        return cell[2] - 0x60 in b"=+-@"
    return size and cell[0] in b"=+-@\t\r"


@cython.final
cdef class Dialect:
    """In a padded table, the spaces before a cell are no part of it."""

    def __cinit__(self, bytes separator not None, bint is_quoted=True, bint is_padded=False):
        self.separator, self.is_quoted, self.is_padded = separator, is_quoted, is_padded
        (self.between,) = separator

    cdef inline const uint8_t* read_cell(
        self, const uint8_t* at, const uint8_t* end, TableCell* cell
    ) noexcept nogil:
        """Return the separator or line end after it, or `end`; NULL if it is badly quoted."""
        while self.is_padded and at < end and at[0] == c" ":
            at += 1
        if not (self.is_quoted and at < end and at[0] == QUOTE):
            cell[0] = TableCell(at, find_on_line(at, end, self.between, self.between), False)
            return cell.end
        at += 1
        cell.start, cell.has_quotes_inside = at, False
        while True:
            cell.end = <const uint8_t*>memchr(at, QUOTE, end - at)
            if cell.end == NULL:
                return NULL
            at = cell.end + 1
            if at == end or at[0] != QUOTE:
                return at if at == end or at[0] == self.between or is_line_end(at[0]) else NULL
            at, cell.has_quotes_inside = at + 1, True

    cdef inline bint starts_cell(self, const uint8_t* first, const uint8_t* at) noexcept nogil:
        while self.is_padded and at > first and (at - 1)[0] == c" ":
            at -= 1
        return at == first or (at - 1)[0] == self.between or is_line_end((at - 1)[0])

    def whole_rows(self, data):
        """How much of `data`, which ends with a line, is rows that the next lines can't extend.

        This can't be shared among threads, so it saves time by looking only at the quotes.
        """
        cdef Py_ssize_t size
        cdef Column holder = Column()
        cdef const uint8_t* first = holder.hold(data, &size)
        cdef const uint8_t* end = first + size
        cdef const uint8_t* at = first
        cdef const uint8_t* quote
        cdef const uint8_t* in_last_row = first  # the first quoted cell of the last row with one
        cdef TableCell cell
        with nogil:
            while self.is_quoted and at < end:
                quote = <const uint8_t*>memchr(at, QUOTE, end - at)
                if quote == NULL:
                    break
                if end_of_line(at, quote) < quote:
                    in_last_row = quote
                at = quote + 1
                if self.starts_cell(first, quote):
                    at = self.read_cell(quote, end, &cell)
                if at == NULL and cell.end != NULL:
                    at = end_of_line(quote, end)
                elif at == NULL:
                    while in_last_row > first and not is_line_end((in_last_row - 1)[0]):
                        in_last_row -= 1
                    size = in_last_row - first
                    break
        return size

    def split_row(self, bytes data not None, Py_ssize_t start=0):
        """The cells of the row at `start`, or None if it is badly quoted; and the next's start."""
        if not 0 <= start <= len(data):
            raise IndexError(start)
        cdef const uint8_t* first = data
        cdef const uint8_t* end = first + len(data)
        cdef const uint8_t* at = first + start
        cdef TableCell cell
        cdef list cells = []
        while True:
            at = self.read_cell(at, end, &cell)
            if at == NULL:
                return None, next_line(end_of_line(cell.start, end), end) - first
            text = cell.start[:cell.end - cell.start]
            cells.append(text.replace(b'""', b'"') if cell.has_quotes_inside else text)
            if at == end or at[0] != self.between:
                return cells, next_line(at, end) - first
            at += 1

    def cell(self, bytes text not None):
        """Our own text as a cell, which a spreadsheet won't take for a formula."""
        cdef Output out = Output()
        if append(out, <const char*>text, len(text)) < 0 or self.finish_cell(out, 0) < 0:
            raise MemoryError
        return bytes(out)

    cdef int finish_cell(self, Output out, size_t start) noexcept nogil:
        """Make a cell of what `out` has from `start` on. Returns -1 when out of memory."""
        cdef size_t i, size = out.size - start, n_quotes = 0
        cdef uint8_t* cell = <uint8_t*>out.buffer.data + start
        cdef uint8_t between = self.between
        cdef bint is_guarded = starts_formula(cell, size)
        cdef bint is_quoted = find_on_line(cell, cell + size, between, QUOTE) < cell + size
        if is_quoted and not self.is_quoted:
            is_quoted = False
            for i in range(size):
                cell[i] = c" " if cell[i] == between else cell[i]
        if not (is_guarded or is_quoted):
            return 0
        if is_quoted and memchr(cell, QUOTE, size) != NULL:
            for i in range(size):
                n_quotes += cell[i] == QUOTE
        if room(out, n_quotes + 3) == NULL:
            return -1

        cell = <uint8_t*>out.buffer.data + start
        out.size += is_guarded + 2 * is_quoted + n_quotes
        cdef uint8_t* text = cell + is_guarded + is_quoted
        memmove(text, cell, size)
        if is_quoted:
            cell[0] = text[size + n_quotes] = QUOTE
        if is_guarded:
            cell[is_quoted] = c"'"
        while n_quotes:  # from the end backwards, so that the text can grow where it is
            size -= 1
            text[size + n_quotes] = text[size]
            if text[size] == QUOTE:
                n_quotes -= 1
                text[size + n_quotes] = QUOTE
        return 0


@cython.final
cdef class DelimitedRows(ParsedRecords):
    """The cells at `positions` in each row of `data`, which should have `width` cells.

    A fault is `(start, end, n_cells)`, where `n_cells` is -1 for bad quotes and -2 for bad UTF-8.
    Blank lines are faults too, except in a table of one column.
    """

    cdef Buffer cells, positions

    def __cinit__(self, data, Dialect dialect not None, list positions, Py_ssize_t width):
        cdef Py_ssize_t i, n_cells, n_wanted = len(positions)
        cdef TableCell* cells = <TableCell*>reserve(&self.cells, (width + 1) * sizeof(TableCell))
        cdef Py_ssize_t* wanted = <Py_ssize_t*>reserve(
            &self.positions, n_wanted * sizeof(Py_ssize_t)
        )
        cdef const uint8_t* row = self.start
        cdef const uint8_t* at
        if cells == NULL or wanted == NULL:
            raise MemoryError
        if len(set(positions).intersection(range(width))) != n_wanted:
            raise ValueError("the positions must be different columns of the table")
        for i in range(n_wanted):
            wanted[i] = positions[i]

        with nogil:
            while row < self.end:
                at, n_cells = row, 0
                while True:
                    at = dialect.read_cell(at, self.end, cells + min(n_cells, width))
                    if at == NULL:
                        at = end_of_line(cells[min(n_cells, width)].start, self.end)
                        n_cells = BADLY_QUOTED
                        break
                    n_cells += 1
                    if at == self.end or at[0] != dialect.between:
                        break
                    at += 1
                if not self.has_utf8(row, at):
                    n_cells = NOT_UTF8
                if n_cells == width:
                    self.heads.add(row, at - row)
                    for i in range(n_wanted):
                        self.add_text(cells[wanted[i]])
                else:
                    self.note_fault(row, at, n_cells)
                row = next_line(at, self.end)

    def __dealloc__(self):
        free(self.cells.data)
        free(self.positions.data)

    cdef inline int add_text(self, TableCell cell) except -1 nogil:
        cdef uint8_t* start = self.spare
        if not cell.has_quotes_inside:
            return self.texts.add(cell.start, cell.end - cell.start)
        self.spare = unquote(cell, start)
        return self.texts.add(start, self.spare - start)

    cdef int note_fault(
        self, const uint8_t* start, const uint8_t* end, Py_ssize_t n_cells
    ) except -1 with gil:
        self.faults.append((start - self.start, end - self.start, n_cells))
        return 0
