"""The emission scores of one sequence or a batch, in the layout that they came in."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from hmmfast._kernels.dense.emissions cimport read_index
from hmmfast._kernels.dense.interface cimport MAX_LANES, SCORE_LIMIT
from hmmfast.arrays._scores cimport largest_of, score_array, shape_of
from hmmfast.arrays._transitions cimport kernels_for

import math

import numpy as np

from hmmfast.arrays._checks import as_integers, as_mask, refuse_scores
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
    kernels_for(n).exponentiate(weights, n_rows * (n + 1))
    for row in range(n_rows):
        weights[row * (n + 1) + n] = _log_scale(scores + row * n, n)
    return result


cdef double _log_scale(const double* scores, Py_ssize_t n_states) noexcept:
    cdef double best = largest_of(scores, n_states)
    return best if best > -INFINITY else 0


@cython.final
cdef class Emissions:
    def __cinit__(self, table, row_indices=None, lengths=None, mask=None, columns=None):
        if isinstance(table, EmissionTable):
            self.table = table
        elif row_indices is not None:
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
        if row_indices is not None:
            self._set_rows(integer_array(row_indices, "row_indices"))
            self.shape = (self.row_indices.shape[0],)
        if columns is not None:
            self._set_columns(columns)
        self.is_batch = lengths is not None or len(self.shape) == 2
        if self.is_batch:
            self._set_lengths(lengths)
        else:
            self.n_sequences = 1
            self.n_steps = self.only_span[1] = self.shape[0]
            self.view.firsts, self.view.lengths = &self.only_span[0], &self.only_span[1]
        if mask is not None:
            self._set_mask(mask)

    @property
    def n_rows(self):
        return self.view.n_rows

    @property
    def lengths(self):
        return np.array([self.n_steps]) if self.spans is None else self.spans[1].copy()

    def span(self, Py_ssize_t index):
        if not 0 <= index < self.n_sequences:
            raise IndexError(index)
        return slice(self.view.firsts[index], self.view.firsts[index] + self.view.lengths[index])

    @property
    def n_positions(self):
        return len(self.kept) if self.kept is not None else math.prod(self.shape)

    def new_path(self):
        return self._new_output(-1, cnp.NPY_INT64, -1)

    def new_rows(self, Py_ssize_t n_states, double padding):
        return self._new_output(n_states, cnp.NPY_FLOAT64, padding)

    cdef cnp.ndarray _new_output(self, Py_ssize_t n_states, int dtype, double padding):
        cdef tuple shape = self.shape if self.kept is None else (len(self.kept),)
        cdef cnp.npy_intp[3] sizes = [shape[0], shape[len(shape) - 1], 0]
        sizes[len(shape)] = n_states
        output = cnp.PyArray_EMPTY(len(shape) + (n_states >= 0), sizes, dtype, False)
        if self.has_padding:
            output[~self.is_read()] = padding
        return output

    def with_holes(self, output, padding):
        if self.kept is None:
            return output
        whole = np.full(self.shape + output.shape[1:], padding, output.dtype)
        whole[self.mask] = output
        return whole

    def given_steps(self, Py_ssize_t index):
        first, length = (0, self.shape[0]) if not self.is_batch else self.given_spans[:, index]
        return np.ones(length, bool) if self.mask is None else self.mask.flat[first:first + length]

    def is_read(self):
        if self.mask is not None:
            return self.mask
        if self.has_padding:
            return np.arange(self.shape[1]) < self.lengths[:, None]
        return np.ones(self.shape, bool)

    def refuse(self):
        n_columns = self.scores.shape[1]
        is_read = self.is_read()[..., None]
        if self.columns is not None:
            is_read = is_read & np.isin(np.arange(n_columns), self.columns)
        refuse_scores(self.scores.reshape(*self.shape, n_columns), "log_emit", is_read)

    cdef int _set_rows(self, cnp.ndarray indices) except -1:
        cdef Py_ssize_t stray = find_stray_index(indices, 0, indices.shape[0], self.view.n_rows)
        if stray >= 0:
            raise InputError(
                f"row_indices[{stray}] is {indices[stray]},"
                f" but the table's rows are 0 to {self.view.n_rows - 1}"
            )
        self.row_indices = indices
        self.view.row_indices = cnp.PyArray_DATA(indices)
        self.view.row_index_bytes = cnp.PyArray_ITEMSIZE(indices)
        return 0

    cdef int _set_columns(self, object columns) except -1:
        self.columns = integer_array(columns, "emit_columns").copy()
        if self.table is not None:
            raise InputError("emit_columns can't be used with a table: choose its columns instead")
        if self.n_states < 0:
            return 0
        cdef Py_ssize_t stray = find_stray_index(self.columns, 0, len(self.columns), self.n_states)
        if stray >= 0:
            raise InputError(
                f"emit_columns[{stray}] is {self.columns[stray]},"
                f" but the columns of log_emit are 0 to {self.n_states - 1}"
            )
        self.n_states = len(self.columns)
        self.cell_offsets = self.columns.astype(np.int64) * self.view.cell_bytes
        self.view.cell_offsets = <const int64_t*>cnp.PyArray_DATA(self.cell_offsets)
        return 0

    cdef int _set_mask(self, object mask) except -1:
        """Shorten the sequences, and if that isn't enough, list the steps that are kept."""
        mask = self.mask = as_mask(mask, self.shape) & self.is_read()
        if mask.ndim == 2 and not (mask[:, 1:] > mask[:, :-1]).any():
            spans = np.array([self.spans[0], mask.sum(1)], np.int64)
            self.has_padding = not mask.all()
        else:
            self.kept = np.flatnonzero(mask)
            self._set_rows(self.kept if self.row_indices is None else self.row_indices[self.kept])
            bounds = np.cumsum(self.spans if self.is_batch else [[0], [len(mask)]], axis=0)
            firsts, stops = np.searchsorted(self.kept, bounds)
            spans = np.array([firsts, stops - firsts], np.int64)
            self.has_padding = False
        self.n_steps = spans[1].sum()
        return self._set_spans(spans)

    cdef int _set_lengths(self, object lengths) except -1:
        cdef bint is_padded = len(self.shape) == 2
        cdef Py_ssize_t index, room = self.shape[1] if is_padded else self.shape[0]
        if lengths is None:
            lengths = np.full(self.shape[0], room)
        cdef cnp.ndarray given = integer_array(lengths, "lengths")
        cdef Py_ssize_t count = given.shape[0]
        if is_padded and count != self.shape[0]:
            raise InputError(f"log_emit has {self.shape[0]} sequences, but lengths has {count}")
        cdef cnp.ndarray values = cnp.PyArray_FROM_OTF(
            given, cnp.NPY_INT64, cnp.NPY_ARRAY_CARRAY_RO | cnp.NPY_ARRAY_FORCECAST
        )
        cdef int64_t length
        cdef cnp.npy_intp[2] shape = [2, count]
        self._set_spans(cnp.PyArray_EMPTY(2, shape, cnp.NPY_INT64, False))
        cdef int64_t* spans = <int64_t*>cnp.PyArray_DATA(self.spans)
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

    cdef int _set_spans(self, cnp.ndarray spans) except -1:
        self.spans = spans
        if self.given_spans is None:
            self.given_spans = spans
        self.n_sequences = spans.shape[1]
        self.view.firsts = <const int64_t*>cnp.PyArray_DATA(spans)
        self.view.lengths = self.view.firsts + self.n_sequences
        return 0


cdef Py_ssize_t find_stray_index(
    cnp.ndarray indices, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t limit
) except -2:
    """The first place from `first` up to `stop` whose index isn't in range(limit), or -1."""
    cdef int size = cnp.PyArray_ITEMSIZE(indices)
    cdef const void* data = cnp.PyArray_DATA(indices)
    cdef uint64_t bound = limit
    if cnp.PyArray_ISSIGNED(indices):
        # Read as unsigned, a negative index is above the largest value of its type.
        bound = min(bound, <uint64_t>1 << (8 * size - 1))
    # NumPy's maximum is vectorised, but takes microseconds to start.
    if stop - first > 10_000 and int(indices[first:stop].view(f"u{size}").max()) < bound:
        return -1
    cdef Py_ssize_t place
    for place in range(first, stop):
        if read_index(data, size, place) >= bound:
            return place
    return -1


cdef cnp.ndarray integer_array(object value, str name):
    """`as_integers`, without the cost of calling it for an array that is fine as it is."""
    if (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_NDIM(value) == 1
        and cnp.PyArray_ISINTEGER(value)
        and cnp.PyArray_ISCARRAY_RO(value)
    ):
        return value
    return as_integers(value, name)
