"""The tree of the paths that a stream's states still descend from.

A cell is alive while a cell of the next step points back to it. Each cell dies once, so keeping
the tree costs O(N) a step, however long the paths stay apart. A step with one live cell is
certain, and so is every step before it.
"""

cimport cython
cimport numpy as cnp
from libc.stdint cimport int16_t, int64_t
from libc.stdlib cimport free, realloc
from libc.string cimport memcpy, memmove, memset

import numpy as np

cnp.import_array()


@cython.final
cdef class Survivors:
    cdef Py_ssize_t n_states
    # A record per uncertain step: N back-pointers, N counts of children, the number alive.
    cdef int16_t* records
    cdef Py_ssize_t record_size, capacity, first, stop

    def __cinit__(self, Py_ssize_t n_states):
        self.n_states = n_states
        self.record_size = 2 * n_states + 1

    def __dealloc__(self):
        free(self.records)

    def __reduce__(self):
        cdef Py_ssize_t size = (self.stop - self.first) * self.record_size * sizeof(int16_t)
        records = (<char*>self._pointers(self.first))[:size] if size else b""
        return Survivors, (self.n_states,), np.frombuffer(records, np.int16)

    def __setstate__(self, records):
        cdef cnp.ndarray table = np.ascontiguousarray(records, np.int16)
        cdef Py_ssize_t count = len(table.reshape(-1, self.record_size))
        self._make_room(count)
        memcpy(self.records, cnp.PyArray_DATA(table), cnp.PyArray_NBYTES(table))
        self.first, self.stop = 0, count

    def extend(self, cnp.ndarray back_pointers not None, cnp.ndarray possible not None):
        cdef Py_ssize_t t, n = self.n_states, count = back_pointers.shape[0]
        cdef const int16_t* pointers = <const int16_t*>cnp.PyArray_DATA(back_pointers)
        self._make_room(count)
        cdef Py_ssize_t old_stop = self.stop
        for t in range(count):
            memcpy(self._pointers(old_stop + t), pointers + t * n, n * sizeof(int16_t))
            memset(self._children(old_stop + t), 0, (n + 1) * sizeof(int16_t))
        self.stop += count

        # Only the last step's possible states are leaves, so only their ancestors come alive.
        cdef const cnp.npy_bool* is_possible = <const cnp.npy_bool*>cnp.PyArray_DATA(possible)
        cdef Py_ssize_t state
        for state in range(n):
            if is_possible[state]:
                self._hold(self.stop - 1, state)
        if old_stop > self.first:
            self._release_leaves(old_stop - 1)

        t = self.first
        while t < self.stop and self._n_alive(t)[0] == 1:
            t += 1
        state = 0
        while t > self.first and self._children(t - 1)[state] == 0:
            state += 1
        return self._pop(t, state)

    def finish(self, Py_ssize_t last_state):
        return self._pop(self.stop, last_state)

    cdef void _hold(self, Py_ssize_t t, Py_ssize_t state) noexcept:
        """Give a cell one more child. A leaf counts as its own."""
        while t >= self.first:
            self._children(t)[state] += 1
            if self._children(t)[state] > 1:
                return
            self._n_alive(t)[0] += 1
            state = self._pointers(t)[state]
            t -= 1

    cdef void _release(self, Py_ssize_t t, Py_ssize_t state) noexcept:
        while t >= self.first:
            self._children(t)[state] -= 1
            if self._children(t)[state] > 0:
                return
            self._n_alive(t)[0] -= 1
            state = self._pointers(t)[state]
            t -= 1

    cdef void _release_leaves(self, Py_ssize_t t) noexcept:
        """The cells of step t were leaves, and aren't any more."""
        cdef Py_ssize_t state
        for state in range(self.n_states):
            if self._children(t)[state] > 0:
                self._release(t, state)

    cdef cnp.ndarray _pop(self, Py_ssize_t stop, Py_ssize_t state):
        """Remove the steps before `stop`, and return the path through them to `state`."""
        cdef cnp.npy_intp count = stop - self.first
        cdef cnp.ndarray path = cnp.PyArray_EMPTY(1, &count, cnp.NPY_INT64, False)
        cdef int64_t* states = <int64_t*>cnp.PyArray_DATA(path)
        cdef Py_ssize_t t
        for t in reversed(range(count)):
            states[t] = state
            state = self._pointers(self.first + t)[state]
        self.first = stop
        return path

    cdef int _make_room(self, Py_ssize_t count) except -1:
        if self.stop + count < self.capacity:
            return 0
        cdef Py_ssize_t kept = self.stop - self.first
        cdef size_t record_bytes = self.record_size * sizeof(int16_t)
        if kept > 0:
            memmove(self.records, self._pointers(self.first), kept * record_bytes)
        self.first, self.stop = 0, kept
        cdef Py_ssize_t capacity = 2 * kept + count + 16
        cdef void* records = realloc(self.records, capacity * record_bytes)
        if records == NULL:
            raise MemoryError("there isn't enough memory for the stream's uncertain steps")
        self.records, self.capacity = <int16_t*>records, capacity
        return 0

    cdef inline int16_t* _pointers(self, Py_ssize_t t) noexcept:
        return self.records + t * self.record_size

    cdef inline int16_t* _children(self, Py_ssize_t t) noexcept:
        return self._pointers(t) + self.n_states

    cdef inline int16_t* _n_alive(self, Py_ssize_t t) noexcept:
        return self._pointers(t) + 2 * self.n_states
