"""The Python sides of `Output`, which is a read-only buffer, and of `Literals`."""

cimport cython
from cpython.buffer cimport PyBuffer_FillInfo
from libc.stdlib cimport free

from hmmfast._native.buffer cimport reserve
from hmmfast.text.bulk._scanner cimport PADDING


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


@cython.final
cdef class Literals:
    """A list of byte strings that can be read without the GIL."""

    def __cinit__(self, strings):
        self.owners = [string + bytes(<int>PADDING) for string in strings]
        self.n_items = len(self.owners)
        self.items = <Literal*>reserve(&self.memory, self.n_items * sizeof(Literal))
        if self.items == NULL:
            raise MemoryError
        for i, padded in enumerate(self.owners):
            self.items[i] = Literal(<bytes?>padded, len(padded) - PADDING)
            self.longest = max(self.longest, self.items[i].size)

    def __dealloc__(self):
        free(self.memory.data)
