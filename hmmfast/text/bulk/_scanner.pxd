# The loop that cuts a column's texts, with no Python object per text or token.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._native.buffer cimport Buffer
from hmmfast.text.bulk._columns cimport Cell, Column
from hmmfast.text.cutting._cutter cimport Cutter, Workspace
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    # So many bytes past the end of `Tokens.text` may be read, for copies of a fixed size.
    PADDING = 16

# One cut text. Token i is the bytes from `offsets[spans[i].start]` to `offsets[spans[i].end]`.
cdef struct Tokens:
    Py_ssize_t row
    const uint8_t* text  # NULL for a null
    Py_ssize_t text_size
    Py_ssize_t n_tokens
    const uint32_t* chars
    Py_ssize_t n_chars
    const Span* spans
    const uint32_t* offsets
    const int32_t* tags


cdef class Scanner:
    cdef Cutter cutter
    cdef Workspace work
    cdef Buffer padded_text

    # What a subclass does with each text. Returns -1 when out of memory.
    cdef int take(self, const Tokens* tokens) noexcept nogil
    cdef int scan(self, Column column) except -1
    cdef int cut_cell(self, Cell* cell, Tokens* tokens) noexcept nogil
