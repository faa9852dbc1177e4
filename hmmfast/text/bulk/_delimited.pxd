# How a table of CSV or TSV is spelled.

cimport cython
from libc.stdint cimport uint8_t

from hmmfast.text.bulk._output cimport Output


cdef struct TableCell:
    const uint8_t* start  # inside its quotes, if it has any
    const uint8_t* end
    bint has_quotes_inside  # each of them doubled


@cython.final
cdef class Dialect:
    cdef readonly bytes separator
    cdef readonly bint is_quoted
    cdef uint8_t between  # the separator, as a byte
    cdef bint is_padded

    cdef inline const uint8_t* read_cell(
        self, const uint8_t* at, const uint8_t* end, TableCell* cell
    ) noexcept nogil
    cdef inline bint starts_cell(self, const uint8_t* first, const uint8_t* at) noexcept nogil
    cdef int finish_cell(self, Output out, size_t start) noexcept nogil
