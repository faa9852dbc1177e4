"""Tokens out as bytes: as lines of their own, or as new fields of the records they came from."""

cimport cython
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport uint8_t

from hmmfast.text.bulk._columns cimport LIST_END, LIST_START, NEXT_TEXT, PRESENT, Cell, Column
from hmmfast.text.bulk._delimited cimport Dialect
from hmmfast.text.bulk._lowercase cimport Lowercaser
from hmmfast.text.bulk._output cimport Literal, Literals, Output, append, append_literal
from hmmfast.text.bulk._parts cimport Part, write_part
from hmmfast.text.bulk._scanner cimport Scanner, Tokens
from hmmfast.text.cutting._cutter cimport Cutter


cdef class PartWriter(Scanner):
    """Writes each text as `parts` say, one after another."""

    cdef tuple parts
    cdef PyObject** part_pointers
    cdef Py_ssize_t n_parts
    cdef Lowercaser lowercaser
    cdef const Cell* cells
    cdef Output written
    cdef Output ends  # if not None, a size_t for the end of each part in `written`

    def __cinit__(self, Cutter cutter, parts, bint lowercase, *args):
        cdef Part part
        self.parts = tuple(parts)
        for part in self.parts:
            if part.is_labelled and part.endings.n_items != len(cutter.tag_names or ()):
                raise ValueError("a part needs one label for each of the cutter's tags")
        self.part_pointers, self.n_parts = PySequence_Fast_ITEMS(self.parts), len(self.parts)
        self.lowercaser = Lowercaser() if lowercase else None
        self.written = Output()

    def write(self, Column texts not None):
        self.cells, self.written = <Cell*>texts.cells.data, self.written.emptied()
        self.scan(texts)
        return memoryview(self.written)

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t i
        cdef int first_char = self.cells[tokens.row].first_char
        if self.lowercaser is not None:
            tokens = self.lowercaser.lowered(tokens)
            if tokens == NULL:
                return -1
        for i in range(self.n_parts):
            if write_part(<Part>self.part_pointers[i], tokens, first_char, self.written) < 0:
                return -1
            if self.ends is not None and append(self.ends, &self.written.size, sizeof(size_t)) < 0:
                return -1
        return 0


# How far the records have been put together.
cdef struct ColumnPlace:
    const uint8_t* mark
    const uint8_t* end_of_marks
    const size_t* ends  # of the previous text's last part, then of this text's parts


@cython.final
cdef class FieldWriter(PartWriter):
    """Adds to each record a field per wanted field and part, with the lists that its texts are in.

    `names` has what goes before each new field. `list_syntax` has what goes between items, at a
    list's start, at its end, and for a null in its place. With a `dialect`, fields become cells.
    """

    cdef Literals names, list_syntax
    cdef Dialect dialect
    cdef Output records

    def __cinit__(self, cutter, parts, lowercase, names, list_syntax, Dialect dialect):
        self.names, self.list_syntax, self.dialect = Literals(names), Literals(list_syntax), dialect
        self.ends, self.records = Output(), Output()
        if not (names and parts) or len(names) % len(parts) or len(list_syntax) != 4:
            raise ValueError("there must be a name for each field and part, and four spellings")

    def extend(self, Column texts not None, Column heads, frame, Part head_part=None):
        """Each record as `frame[0]`, its head, `frame[1]`, the new fields and `frame[2]`.

        A head is written as it is, or else as the text of `head_part`.
        """
        before, middle, after = frame
        cdef Literals literals = Literals([before, middle, after])
        cdef size_t zero = 0
        cdef Py_ssize_t record = 0, n_heads = 0 if heads is None else heads.n_cells
        self.ends, self.records = self.ends.emptied(), self.records.emptied()
        cdef int status = append(self.ends, &zero, sizeof(size_t))
        self.write(texts)
        cdef const uint8_t* marks = <uint8_t*>texts.outline.data
        cdef ColumnPlace place = ColumnPlace(
            marks, marks + texts.n_marks, <size_t*>self.ends.buffer.data
        )
        with nogil:
            while status == 0 and place.mark < place.end_of_marks:
                status = append_literal(self.records, literals.items[0])
                if record < n_heads:
                    status |= self.add_head((<Cell*>heads.cells.data)[record], head_part)
                status |= append_literal(self.records, literals.items[1])
                status |= self.add_fields(&place)
                status |= append_literal(self.records, literals.items[2])
                record += 1
        if status < 0:
            raise MemoryError
        return memoryview(self.records)

    cdef inline int add_head(self, Cell head, Part part) noexcept nogil:
        cdef Tokens text
        if part is None:
            return append(self.records, head.data, head.size)
        text.text, text.text_size = head.data if head.state == PRESENT else NULL, head.size
        text.n_tokens = 0
        return write_part(part, &text, 0, self.records)

    cdef inline int add_fields(self, ColumnPlace* place) noexcept nogil:
        cdef Py_ssize_t name, part = 0
        cdef ColumnPlace after
        cdef size_t start
        cdef int status = 0
        for name in range(self.names.n_items):
            status |= append_literal(self.records, self.names.items[name])
            start, after = self.records.size, place[0]
            status |= self.add_item(&after, part)
            if self.dialect is not None:
                status |= self.dialect.finish_cell(self.records, start)
            part += 1
            if part == self.n_parts:
                place[0], part = after, 0
        return status

    cdef inline int add_item(self, ColumnPlace* place, Py_ssize_t part) noexcept nogil:
        """Add one part of one text, or of all the texts of one list, and move past them."""
        cdef const Literal* syntax = self.list_syntax.items  # by `OutlineMark`
        cdef uint8_t mark = LIST_START, previous
        cdef int status = 0, depth = 0
        cdef size_t start, end
        while place.mark < place.end_of_marks:
            previous, mark = mark, place.mark[0]
            place.mark += 1
            if previous != LIST_START and mark != LIST_END:
                status |= append_literal(self.records, syntax[0])
            if mark == NEXT_TEXT:
                start, end = place.ends[part], place.ends[part + 1]
                status |= append(self.records, self.written.buffer.data + start, end - start)
                place.ends += self.n_parts
            else:
                status |= append_literal(self.records, syntax[mark])
                depth += (mark == LIST_START) - (mark == LIST_END)
            if depth == 0:
                break
        return status
