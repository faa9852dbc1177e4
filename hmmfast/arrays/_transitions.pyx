"""A transition matrix, checked once and laid out for the kernels."""

cimport cython
cimport numpy as cnp
from cpython.exc cimport PyErr_CheckSignals
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport INFINITY, log

from hmmfast._kernels.dense.interface cimport SCORE_LIMIT
from hmmfast._kernels.dense.matrix cimport (
    DENSE, NOT_LAID_OUT, blank_matrix, count_if_sparse, fill_dense, lay_out_dense, lay_out_sparse,
    list_arcs, reverse_arcs, take_arcs, transposed,
)
from hmmfast._native.arena cimport release, take_doubles
from hmmfast.arrays._scores cimport largest_of, raw_view, score_array, shape_of

import numpy as np

from hmmfast._kernels.builds import build_info, load_build
from hmmfast.arrays._checks import refuse_score, refuse_scores
from hmmfast.arrays._sparse import SparseArcs, is_sparse, sparse_arcs
from hmmfast.errors import InputError

cnp.import_array()

cdef enum:
    MAX_DENSE_STATES = 32_000
    MAX_SPARSE_STATES = 100_000_000
    ALWAYS_DENSE_STATES = 24

# Only `use_kernels` writes these. They point at tables that never change, and each `Transitions`
# keeps the one that it was laid out for, so calls under way aren't disturbed.
cdef const Kernels* _kernels
cdef const Kernels* _narrow_kernels  # for a row that fits in one of their vectors


def use_kernels(build=None):
    """For tests and benchmarks: give every new `Transitions` this build, not the default."""
    global _kernels, _narrow_kernels
    narrow = build
    if build is None:
        build = load_build("dense")
        # Half-empty AVX-512 vectors lose to AVX2.
        narrow = load_build("dense", "avx2") if build_info().kernel == "avx512" else build
    _kernels = <const Kernels*>PyCapsule_GetPointer(build.kernels, b"hmmfast.Kernels")
    _narrow_kernels = <const Kernels*>PyCapsule_GetPointer(narrow.kernels, b"hmmfast.Kernels")


use_kernels()


cdef const Kernels* kernels_for(Py_ssize_t n_states) noexcept:
    return _narrow_kernels if n_states <= _narrow_kernels.lanes else _kernels


@cython.final
cdef class Transitions:
    """A `log_trans` that is checked and laid out once, for any number of calls and threads.

    It is a copy of an (n_states, n_states) array, or of a scipy.sparse matrix whose stored
    entries are scores and whose absent entries are impossible.
    """

    def __cinit__(self, log_trans):
        if not cnp.PyArray_Check(log_trans) and is_sparse(log_trans):
            self._read_sparse(log_trans)
        else:
            self._read_dense(log_trans)

    def __dealloc__(self):
        release(&self.arena)

    def __repr__(self):
        return f"<Transitions between {self.n_states} states>"

    def __reduce__(self):
        cdef const Matrix* arcs = &self.layouts.reverse_arcs
        cdef Py_ssize_t n = self.n_states
        if self.layouts.log_columns != NULL:
            columns = _copy(self.layouts.log_columns, n * self.stride, cnp.NPY_FLOAT64)
            return Transitions, (columns.reshape(n, self.stride)[:, :n].T,)
        return Transitions, (
            SparseArcs(
                (n, n),
                np.repeat(np.arange(n), np.diff(_copy(arcs.starts, n + 1, cnp.NPY_INT32))),
                _copy(arcs.sources, arcs.n_cells, cnp.NPY_INT32),
                _copy(arcs.values, arcs.n_cells, cnp.NPY_FLOAT64),
            ),
        )

    cdef int _set_size(self, tuple shape, Py_ssize_t most) except -1:
        if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 1:
            raise InputError(
                f"log_trans must have shape (n_states, n_states), with at least one state,"
                f" but its shape is {shape}"
            )
        if shape[0] > most:
            hint = ". A scipy.sparse matrix may have more" if most < MAX_SPARSE_STATES else ""
            raise InputError(f"log_trans has {shape[0]} states, and the limit is {most}{hint}")
        self.n_states = shape[0]
        self.kernels = kernels_for(self.n_states)
        self.stride = self._blank(0).source_stride
        return 0

    cdef int _read_dense(self, object log_trans) except -1:
        cdef cnp.ndarray given = score_array(log_trans, "log_trans")
        self._set_size(shape_of(given), MAX_DENSE_STATES)
        cdef RawMatrix raw = raw_view(given)
        cdef Py_ssize_t cell, n = self.n_states
        cdef Py_ssize_t n_arcs = (
            count_if_sparse(raw, n, -INFINITY) if n > ALWAYS_DENSE_STATES else -1
        )
        PyErr_CheckSignals()
        cdef Matrix columns = self._blank(-INFINITY)
        if n_arcs >= 0:
            self.layouts.reverse_arcs = columns
            list_arcs(&self.layouts.reverse_arcs, transposed(raw), n_arcs, &self.arena)
            return self._check_arcs()

        columns.values = take_doubles(&self.arena, columns.n_cells + self.stride)
        check_memory(&self.arena)
        fill_dense(&columns, transposed(raw))
        self.layouts.log_columns = columns.values
        self.layouts.best_arcs = columns.values + columns.n_cells
        cdef Py_ssize_t n_valid = 0
        for cell in range(columns.n_cells):
            n_valid += columns.values[cell] < SCORE_LIMIT
        if n_valid < columns.n_cells:
            refuse_scores(given, "log_trans")
        return 0

    cdef int _read_sparse(self, object log_trans) except -1:
        self._set_size(tuple(log_trans.shape), MAX_SPARSE_STATES)
        _, sources, destinations, scores = sparse_arcs(log_trans)
        cdef Matrix* arcs = &self.layouts.reverse_arcs
        arcs[0] = self._blank(-INFINITY)
        take_arcs(arcs, len(scores), &self.arena)
        check_memory(&self.arena)
        starts = np.searchsorted(sources, np.arange(self.n_states + 1))
        _wrap(arcs.starts, len(starts), cnp.NPY_INT32)[:] = starts
        _wrap(arcs.sources, len(scores), cnp.NPY_INT32)[:] = destinations
        _wrap(arcs.values, len(scores), cnp.NPY_FLOAT64)[:] = scores
        return self._check_arcs()

    cdef int _check_arcs(self) except -1:
        """Finish reading a sparse matrix, whose `reverse_arcs` have been listed."""
        cdef const Matrix* arcs = &self.layouts.reverse_arcs
        cdef Py_ssize_t source, arc
        cdef double* best = take_doubles(&self.arena, self.stride)
        check_memory(&self.arena)
        for source in range(self.stride):
            best[source] = -INFINITY
        for source in range(self.n_states):
            for arc in range(arcs.starts[source], arcs.starts[source + 1]):
                if not arcs.values[arc] < SCORE_LIMIT:
                    refuse_score("log_trans", (source, arcs.sources[arc]), arcs.values[arc])
                best[source] = max(best[source], arcs.values[arc])
        self.layouts.best_arcs = best
        reverse_arcs(&self.layouts.arcs, arcs, &self.arena)
        return check_memory(&self.arena)

    cdef int need_scores(self) except -1:
        cdef TransitionLayouts* layouts = &self.layouts
        if layouts.scores.layout != NOT_LAID_OUT:
            return 0
        if layouts.log_columns == NULL:
            lay_out_sparse(&layouts.scores, &layouts.arcs, &self.arena)
            return check_memory(&self.arena)

        # A floor in place of minus infinity, as librosa has, makes the matrix no less sparse.
        cdef RawMatrix raw = self._by_source(layouts.log_columns)
        cdef Matrix* arcs = &self.arcs_above_lowest
        cdef Py_ssize_t n_arcs = -1
        arcs[0] = layouts.scores = self._blank(-INFINITY)
        if self.n_states > ALWAYS_DENSE_STATES:
            arcs.background = _find_floor(layouts.log_columns, self.n_states, self.stride)
            n_arcs = count_if_sparse(raw, self.n_states, arcs.background)
        if n_arcs < 0:
            lay_out_dense(&layouts.scores, raw, &self.arena)
        else:
            list_arcs(arcs, raw, n_arcs, &self.arena)
            check_memory(&self.arena)
            lay_out_sparse(&layouts.scores, arcs, &self.arena)
        if layouts.scores.layout == DENSE and self.n_states > ALWAYS_DENSE_STATES:
            _find_best_arcs(layouts, self.n_states, self.stride)
        return check_memory(&self.arena)

    cdef int need_weights(self, bint reverse) except -1:
        cdef Matrix* matrix = &self.layouts.reverse_weights if reverse else &self.layouts.weights
        cdef RawMatrix raw
        if matrix.layout != NOT_LAID_OUT:
            return 0
        if self.weight_columns == NULL and self.weight_arcs.layout == NOT_LAID_OUT:
            self._exponentiate()
        if self.weight_columns != NULL:
            matrix[0], raw = self._blank(0), self._by_source(self.weight_columns)
            lay_out_dense(matrix, transposed(raw) if reverse else raw, &self.arena)
        elif reverse:
            reverse_arcs(&self.reverse_weight_arcs, &self.weight_arcs, &self.arena)
            check_memory(&self.arena)
            lay_out_sparse(matrix, &self.reverse_weight_arcs, &self.arena)
        else:
            lay_out_sparse(matrix, &self.weight_arcs, &self.arena)
        return check_memory(&self.arena)

    cdef int need_arcs(self) except -1:
        cdef TransitionLayouts* layouts = &self.layouts
        if layouts.reverse_arcs.layout != NOT_LAID_OUT:
            return 0
        layouts.arcs = self._blank(-INFINITY)
        list_arcs(
            &layouts.arcs, self._by_source(layouts.log_columns), self.n_states * self.n_states,
            &self.arena,
        )
        check_memory(&self.arena)
        reverse_arcs(&layouts.reverse_arcs, &layouts.arcs, &self.arena)
        return check_memory(&self.arena)

    cdef int _exponentiate(self) except -1:
        """Scale the weights so that those out of any state sum to at most 1."""
        cdef const Matrix* arcs = &self.layouts.arcs
        cdef bint is_dense = self.layouts.log_columns != NULL
        cdef const double* scores = self.layouts.log_columns if is_dense else arcs.values
        cdef Py_ssize_t cell, source, to, n = self.n_states, stride = self.stride
        cdef Py_ssize_t n_cells = n * stride if is_dense else arcs.n_cells
        cdef double* weights = take_doubles(&self.arena, n_cells + stride)
        check_memory(&self.arena)
        cdef double best = largest_of(scores, n_cells)
        if best == -INFINITY:
            best = 0
        for cell in range(n_cells + stride):
            weights[cell] = scores[cell] - best if cell < n_cells else 0
        self.kernels.exponentiate(weights, n_cells)

        cdef double* sums = weights + n_cells
        for source in range(stride):
            sums[source] = 0
        if is_dense:
            for to in range(n):
                for source in range(stride):
                    sums[source] += weights[to * stride + source]
        else:
            for cell in range(n_cells):
                sums[arcs.sources[cell]] += weights[cell]
        cdef double largest_sum = max(1.0, largest_of(sums, stride)), factor = 1 / largest_sum
        for cell in range(n_cells):
            weights[cell] *= factor
        self.layouts.log_scale = best + log(largest_sum)
        if is_dense:
            self.weight_columns = weights
        else:
            self.weight_arcs = arcs[0]
            self.weight_arcs.values = weights
            self.weight_arcs.impossible = self.weight_arcs.background = 0
        return 0

    cdef Matrix _blank(self, double impossible) noexcept:
        return blank_matrix(self.n_states, self.kernels.lanes, impossible)

    cdef RawMatrix _by_source(self, const double* columns) noexcept:
        return RawMatrix(<const char*>columns, sizeof(double), self.stride * sizeof(double), False)


cdef int check_memory(Arena* arena) except -1:
    if arena.failed:
        arena.failed = False
        raise MemoryError("there isn't enough memory for the transition matrix")
    return 0


cdef cnp.ndarray _wrap(const void* values, cnp.npy_intp count, int dtype):
    return cnp.PyArray_SimpleNewFromData(1, &count, dtype, <void*>values)


cdef object _copy(const void* values, Py_ssize_t count, int dtype):
    return _wrap(values, count, dtype).copy()


cdef void _find_best_arcs(TransitionLayouts* layouts, Py_ssize_t n, Py_ssize_t stride) noexcept:
    cdef Py_ssize_t source, to
    cdef double* best = layouts.best_arcs
    for source in range(stride):
        best[source] = -INFINITY
    for to in range(n):
        for source in range(stride):
            best[source] = max(best[source], layouts.log_columns[to * stride + source])


cdef double _find_floor(const double* columns, Py_ssize_t n, Py_ssize_t stride) noexcept:
    """The lowest score, if the middle column has it often. Otherwise minus infinity."""
    cdef const double* middle = columns + n // 2 * stride
    cdef Py_ssize_t source, to, n_lowest = 0, n_lower = 0
    cdef double lowest = INFINITY
    for source in range(n):
        lowest = min(lowest, middle[source])
    for source in range(n):
        n_lowest += middle[source] == lowest
    if 8 * n_lowest < n:
        return -INFINITY
    for to in range(n):
        for source in range(n):
            n_lower += columns[to * stride + source] < lowest
    return lowest if n_lower == 0 else -INFINITY
