"""The emission scores of one sequence or a batch, in the layout that they came in."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from hmmfast._kernels.dense.emissions cimport row_index
from hmmfast._kernels.dense.interface cimport MAX_LANES, SCORE_LIMIT
from hmmfast.arrays._scores cimport score_array, shape_of
from hmmfast.arrays._chain cimport current_kernels

import numpy as np

from hmmfast.arrays._checks import as_integers, refuse_scores
from hmmfast.errors import InputError

cnp.import_array()


@cython.final
cdef class EmissionTable:
    def __cinit__(self, log_scores):
        cdef cnp.ndarray given = score_array(log_scores, "log_emit")
        if given.ndim != 2:
            raise InputError(
                f"a table must have shape (n_rows, n_states), but its shape is {shape_of(given)}"
            )
        self.log_scores = cnp.PyArray_FROM_OTF(
            given, cnp.NPY_FLOAT64, cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_ENSURECOPY
        )
        cnp.PyArray_CLEARFLAGS(self.log_scores, cnp.NPY_ARRAY_WRITEABLE)
        cdef const double* scores = <const double*>cnp.PyArray_DATA(self.log_scores)
        cdef Py_ssize_t cell
        for cell in range(cnp.PyArray_SIZE(given)):
            if not scores[cell] < SCORE_LIMIT:
                refuse_scores(given, "log_emit")

    cdef const double* find_weights(self) except NULL:
        """The rows of `EmissionView.weights`."""
        if self.weights is None:
            weights = _weigh_table(self.log_scores)
            # Allocating can let another thread in, which may be using its own copy by now.
            if self.weights is None:
                self.weights = weights
        return <const double*>cnp.PyArray_DATA(self.weights)


cdef cnp.ndarray _weigh_table(cnp.ndarray log_scores):
    cdef Py_ssize_t row, state, n_rows = log_scores.shape[0], n = log_scores.shape[1]
    cdef cnp.npy_intp size = n_rows * (n + 1) + MAX_LANES
    cdef cnp.ndarray result = cnp.PyArray_ZEROS(1, &size, cnp.NPY_FLOAT64, False)
    cdef const double* scores = <const double*>cnp.PyArray_DATA(log_scores)
    cdef double* weights = <double*>cnp.PyArray_DATA(result)
    cdef double best
    for row in range(n_rows):
        best = _log_scale(scores + row * n, n)
        for state in range(n):
            weights[row * (n + 1) + state] = scores[row * n + state] - best
    current_kernels().exponentiate(weights, n_rows * (n + 1))
    for row in range(n_rows):
        weights[row * (n + 1) + n] = _log_scale(scores + row * n, n)
    return result


cdef double _log_scale(const double* scores, Py_ssize_t n_states) noexcept:
    cdef double best = -INFINITY
    cdef Py_ssize_t state
    for state in range(n_states):
        best = max(best, scores[state])
    return best if best > -INFINITY else 0


@cython.final
cdef class Emissions:
    def __cinit__(self, table, rows=None, lengths=None):
        if isinstance(table, EmissionTable):
            self.table = table
        elif rows is not None:
            self.table = EmissionTable(table)
        cdef cnp.ndarray scores = (
            score_array(table, "log_emit") if self.table is None else self.table.log_scores
        )
        if scores.ndim == 3:
            self.shape = (scores.shape[0], scores.shape[1])
            self.n_states = scores.shape[2]
            scores = scores.reshape(scores.shape[0] * scores.shape[1], self.n_states)
        elif scores.ndim == 2:
            self.shape = (scores.shape[0],)
            self.n_states = scores.shape[1]
        elif scores.ndim == 1 and scores.shape[0] == 0:
            self.shape = (0,)
            self.n_states = -1
            scores = scores.reshape(0, 1)
        else:
            raise InputError(
                "log_emit must have shape (n_steps, n_states) or (n_sequences, n_steps, n_states),"
                f" but its shape is {shape_of(scores)}"
            )

        self.scores = scores
        self.view.table = cnp.PyArray_BYTES(scores)
        self.view.n_rows = scores.shape[0]
        self.view.row_bytes = scores.strides[0]
        self.view.cell_bytes = scores.strides[1]
        self.view.is_float32 = cnp.PyArray_TYPE(scores) == cnp.NPY_FLOAT32
        if rows is not None:
            self._set_rows(rows)
        self.is_batch = lengths is not None or len(self.shape) == 2
        if self.is_batch:
            self._set_lengths(lengths)
        else:
            self.n_sequences = 1
            self.n_steps = self.only_span[1] = self.shape[0]
            self.view.firsts, self.view.lengths = &self.only_span[0], &self.only_span[1]

    @property
    def n_rows(self):
        return self.view.n_rows

    @property
    def lengths(self):
        return self.spans[1].copy() if self.is_batch else np.array([self.n_steps])

    def span(self, Py_ssize_t index):
        if not 0 <= index < self.n_sequences:
            raise IndexError(index)
        return slice(self.view.firsts[index], self.view.firsts[index] + self.view.lengths[index])

    def refuse(self):
        refuse_scores(
            self.scores.reshape(*self.shape, self.n_states),
            "log_emit",
            self.lengths if self.has_padding else None,
        )

    cdef int _set_rows(self, object rows) except -1:
        self.row_indices = _integer_array(rows, "rows")
        cdef Py_ssize_t position, count = self.row_indices.shape[0]
        cdef int size = cnp.PyArray_ITEMSIZE(self.row_indices)
        cdef const void* indices = cnp.PyArray_DATA(self.row_indices)
        # Read as unsigned, a negative index is above the largest value of its type.
        cdef uint64_t limit = self.view.n_rows
        if cnp.PyArray_ISSIGNED(self.row_indices):
            limit = min(limit, <uint64_t>1 << (8 * size - 1))
        for position in range(count):
            if row_index(indices, size, position) >= limit:
                raise InputError(
                    f"rows[{position}] is {self.row_indices[position]},"
                    f" but the table's rows are 0 to {self.view.n_rows - 1}"
                )
        self.view.row_indices = indices
        self.view.row_index_bytes = size
        self.shape = (count,)
        return 0

    cdef int _set_lengths(self, object lengths) except -1:
        cdef bint is_padded = len(self.shape) == 2
        cdef Py_ssize_t index, room = self.shape[1] if is_padded else self.shape[0]
        if lengths is None:
            lengths = np.full(self.shape[0], room)
        cdef cnp.ndarray given = _integer_array(lengths, "lengths")
        cdef Py_ssize_t count = given.shape[0]
        if is_padded and count != self.shape[0]:
            raise InputError(f"log_emit has {self.shape[0]} sequences, but lengths has {count}")
        cdef cnp.ndarray values = cnp.PyArray_FROM_OTF(
            given, cnp.NPY_INT64, cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST
        )
        cdef int64_t length
        cdef int64_t* spans = self._take_spans(count)
        for index in range(count):
            length = (<const int64_t*>cnp.PyArray_DATA(values))[index]
            if not 0 <= length <= room:
                raise InputError(
                    f"lengths[{index}] is {given[index]}, but a length must be from 0 to {room},"
                    " the number of steps given"
                )
            spans[index] = index * room if is_padded else self.n_steps
            spans[count + index] = length
            self.n_steps += length
        if not is_padded and self.n_steps != room:
            raise InputError(f"lengths sum to {self.n_steps}, but there are {room} steps")
        self.has_padding = is_padded and self.n_steps < count * room
        return 0

    cdef int64_t* _take_spans(self, Py_ssize_t count) except NULL:
        cdef cnp.npy_intp[2] shape = [2, count]
        self.spans = cnp.PyArray_EMPTY(2, shape, cnp.NPY_INT64, False)
        cdef int64_t* spans = <int64_t*>cnp.PyArray_DATA(self.spans)
        self.n_sequences = count
        self.view.firsts, self.view.lengths = spans, spans + count
        return spans


cdef cnp.ndarray _integer_array(object value, str name):
    """`as_integers`, without the cost of calling it for an array that is fine as it is."""
    if (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_NDIM(value) == 1
        and cnp.PyArray_ISINTEGER(value)
        and cnp.PyArray_ISCARRAY_RO(value)
    ):
        return value
    return as_integers(value, name)
