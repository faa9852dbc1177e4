# Many texts at once, with no Python object per text.

cimport cython
from libc.stdint cimport int32_t, uint8_t

from hmmfast._native.buffer cimport Buffer


cdef enum CellState:
    PRESENT
    MISSING  # a null
    INVALID  # found not to be UTF-8, and from then on treated as a null

# Texts may stand in lists, nested to any depth. A column's outline has a mark for each text,
# and for each start and end of a list, in order.
cdef enum OutlineMark:
    NEXT_TEXT
    LIST_START
    LIST_END
    NULL_LIST

cdef struct Cell:
    const uint8_t* data
    int32_t size
    int32_t first_char  # where a sentence starts in its text, in code points
    uint8_t state       # a CellState


@cython.final
cdef class Column:
    cdef Buffer cells  # Cell per text
    cdef Py_ssize_t n_cells
    cdef Buffer outline  # an OutlineMark per byte
    cdef Py_ssize_t n_marks
    cdef list owners  # of the memory that the cells point to
    cdef readonly list invalid_rows

    cdef const uint8_t* hold(self, source, Py_ssize_t* size) except? NULL
    cdef int add_cell(self, Cell cell) except -1 nogil
    cdef int add(self, const uint8_t* data, Py_ssize_t size) except -1 nogil
    cdef int add_null(self) except -1 nogil
    cdef int add_mark(self, OutlineMark mark) except -1 nogil


cdef class ParsedRecords:
    cdef readonly Column texts, heads
    cdef readonly list faults
    cdef const uint8_t* start
    cdef const uint8_t* end
    cdef uint8_t* spare  # free room for unescaped texts, which never outgrow the block
    cdef bint is_all_utf8

    cdef bint has_utf8(self, const uint8_t* start, const uint8_t* end) noexcept nogil
