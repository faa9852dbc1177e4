# The loop that cuts a column's texts, with no Python object per text or token.

from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._native.buffer cimport Buffer
from hmmfast.text.bulk._columns cimport Cell, Column
from hmmfast.text.cutting._cutter cimport Cutter, Workspace
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    # So many bytes past the end of `Tokens.text` may be read, for copies of a fixed size.
    PADDING = 16
    MAX_GROUP_ROWS = 256

# One cut text. Token i is the bytes from `offsets[spans[i].start]` to `offsets[spans[i].end]`.
cdef struct Tokens:
    Py_ssize_t row
    const uint8_t* text  # NULL for a null
    Py_ssize_t text_size
    Py_ssize_t n_tokens
    const Span* spans
    const uint32_t* offsets
    const int32_t* tags
    const uint32_t* chars  # the text's code points
    Py_ssize_t n_chars


cdef class Scanner:
    cdef Cutter cutter
    cdef Workspace work
    # The group of rows in hand: their bytes, where each code point is in its own row's bytes, and
    # where each row's code points end.
    cdef Buffer group_text
    cdef Buffer offsets
    cdef int32_t text_ends[MAX_GROUP_ROWS]

    # What a subclass does with each text. Returns -1 when out of memory.
    cdef int take(self, const Tokens* tokens) noexcept nogil
    cdef int scan(self, Column column) except -1
    cdef Py_ssize_t scan_group(self, Cell* cells, Py_ssize_t first, Py_ssize_t stop) noexcept nogil
    cdef int cut_group(self, Cell* cells, Py_ssize_t n_cells, size_t size) noexcept nogil
