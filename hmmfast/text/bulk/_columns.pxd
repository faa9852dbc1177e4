# Many texts at once, with no Python object per text.

from libc.stdint cimport int32_t, uint8_t

from hmmfast._native.buffer cimport Buffer


cdef enum CellState:
    PRESENT
    MISSING  # a null
    INVALID  # found not to be UTF-8, and from then on treated as a null
    SKIPPED  # no record at all

cdef struct Cell:
    const uint8_t* data
    int32_t size
    uint8_t state  # a CellState


cdef class Column:
    cdef Buffer cells  # Cell per text
    cdef Py_ssize_t n_cells
    cdef list owners   # of the memory that the cells point to
    cdef readonly list invalid_rows

    cdef const uint8_t* hold(self, source, Py_ssize_t* size) except? NULL
    cdef int add(self, const uint8_t* data, Py_ssize_t size, CellState state) except -1
    cdef int add_string(self, text) except -1
