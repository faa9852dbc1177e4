# Many texts at once, and the loop that cuts them with no Python object per text or token.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._native.buffer cimport Buffer
from hmmfast.text.cutting._cutter cimport Cutter, Workspace
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    # So many bytes past the end of `Tokens.text` may be read, for copies of a fixed size.
    PADDING = 16

cdef enum CellState:
    PRESENT
    MISSING  # a null
    INVALID  # found not to be UTF-8, and from then on treated as a null
    SKIPPED  # no record at all

cdef struct Cell:
    const uint8_t* data
    int32_t size
    uint8_t state  # a CellState
    uint8_t kind   # 0 for UTF-8; for a str, its bytes per code point, and `size` counts those

# One cut text. Token i is the bytes from `offsets[spans[i].start]` to `offsets[spans[i].end]`.
cdef struct Tokens:
    Py_ssize_t row
    const uint8_t* text  # NULL for a null
    Py_ssize_t text_size
    Py_ssize_t n_tokens
    const Span* spans
    const uint32_t* offsets
    const int32_t* tags


cdef class Column:
    cdef Buffer cells  # Cell per text
    cdef Py_ssize_t n_cells
    cdef list owners   # of the memory that the cells point to
    cdef readonly list invalid_rows

    cdef const uint8_t* hold(self, source, Py_ssize_t* size) except? NULL
    cdef int add(self, const uint8_t* data, Py_ssize_t size, CellState state, int kind=*) except -1
    cdef int add_string(self, text) except -1


cdef class Scanner:
    cdef Cutter cutter
    cdef Workspace work
    cdef Buffer padded_text

    # What a subclass does with each text. Returns -1 when out of memory.
    cdef int take(self, const Tokens* tokens) noexcept nogil
    cdef int scan(self, Column column) except -1
    cdef int cut_cell(self, Cell* cell, Tokens* tokens) noexcept nogil
