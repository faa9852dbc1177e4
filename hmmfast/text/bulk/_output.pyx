"""The Python side of `Output`: a read-only buffer."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free


@cython.final
cdef class Output:
    def __cinit__(self, size_t capacity=0):
        if room(self, capacity) == NULL:
            raise MemoryError

    def __dealloc__(self):
        free(self.buffer.data)

    def __getbuffer__(self, Py_buffer* view, int flags):
        PyBuffer_FillInfo(view, self, self.buffer.data, self.size, True, flags)
        self.n_readers += 1

    def __releasebuffer__(self, Py_buffer* view):
        self.n_readers -= 1

    cdef Output emptied(self):
        if self.n_readers:
            return Output(self.size)
        self.size = 0
        return self
