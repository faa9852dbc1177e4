"""Start, transition and end scores, checked together."""

cimport cython
from libc.math cimport INFINITY

from hmmfast._kernels.dense.interface cimport SCORE_LIMIT, MatrixStack, TransitionLayouts
from hmmfast._kernels.dense.matrix cimport read_score
from hmmfast._native.arena cimport release, take_doubles
from hmmfast.arrays._emissions cimport find_stray_index, integer_array
from hmmfast.arrays._scores cimport raw_view, score_array, shape_of
from hmmfast.arrays._transitions cimport check_memory, kernels_for

import numpy as np

from hmmfast.arrays._checks import as_array, cell_name, refuse_scores
from hmmfast.arrays._sparse import is_sparse
from hmmfast.errors import InputError

cnp.import_array()

cdef TransitionLayouts NO_LAYOUTS  # all zeros, and never written


def prepare(log_start, log_trans, log_emit, lengths, log_end, mask, trans_index, emit_columns):
    # `__new__` saves a small call a noticeable part of its time.
    emissions = Emissions.__new__(Emissions, log_emit, None, lengths, mask, emit_columns)
    return Chain.__new__(Chain, log_start, log_trans, log_end, emissions, trans_index), emissions


@cython.final
cdef class Chain:
    def __cinit__(
        self,
        log_start,
        log_trans,
        log_end=None,
        Emissions emissions=None,
        trans_index=None,
        *,
        bint highest_predecessor=False,
    ):
        cdef ChainView* view = &self.view
        cdef Py_ssize_t state, n, n_arcs
        if cnp.PyArray_Check(log_trans) or not (
            isinstance(log_trans, Transitions) or is_sparse(log_trans)
        ):
            log_trans = score_array(log_trans, "log_trans")
        if cnp.PyArray_Check(log_trans) and cnp.PyArray_NDIM(log_trans) > 2 and (
            emissions is not None
        ):
            self.emissions = emissions
            self._set_stack(log_trans, trans_index)
            n = self.stack.shape[1]
            n_arcs, view.trans = 4 * n * n, &NO_LAYOUTS
            self.kernels = kernels_for(n)
        elif trans_index is not None:
            raise InputError(
                "trans_index chooses among matrices, so log_trans must be an array of shape"
                " (n_matrices, n_states, n_states)"
            )
        else:
            self.transitions = (
                log_trans if isinstance(log_trans, Transitions) else Transitions(log_trans)
            )
            n, view.trans = self.transitions.n_states, &self.transitions.layouts
            n_arcs = n * n if view.trans.log_columns else min(n * n, 4 * view.trans.arcs.n_cells)
            self.kernels = self.transitions.kernels

        self.step_work = n_arcs + 16 * n + 32
        view.n_states, view.step_work = n, self.step_work // 4
        view.stride = (n + self.kernels.lanes - 1) // self.kernels.lanes * self.kernels.lanes
        view.highest_predecessor = highest_predecessor
        view.has_end = log_end is not None
        view.log_start = take_doubles(&self.arena, 2 * view.stride)
        check_memory(&self.arena)
        view.log_end = view.log_start + view.stride
        for state in range(view.stride):
            view.log_start[state] = view.log_end[state] = 0 if state < n else -INFINITY
        _copy_row(log_start, "log_start", n, view.log_start)
        if view.has_end:
            _copy_row(log_end, "log_end", n, view.log_end)

    def __dealloc__(self):
        release(&self.arena)

    @property
    def n_states(self):
        return self.view.n_states

    @property
    def stride(self):
        return self.view.stride

    @property
    def is_per_step(self):
        return self.view.stack.is_per_step

    def check_matrices(self):
        if not self.view.stack.is_per_step:
            return
        is_read = np.zeros(self.emissions.shape, bool)
        places = np.flatnonzero(self.emissions.is_read())
        lengths = self.emissions.lengths
        firsts = (np.cumsum(lengths) - lengths)[lengths > 0]
        is_read.flat[np.delete(places, firsts)] = True
        matrices = self.stack.reshape(self.stack_shape)
        if not (self.stack.max(axis=(1, 2))[is_read.ravel()].astype(float) < SCORE_LIMIT).all():
            refuse_scores(matrices, "log_trans", is_read[..., None, None])

    cdef int _set_stack(self, cnp.ndarray given, object trans_index) except -1:
        cdef MatrixStack* stack = &self.view.stack
        cdef Py_ssize_t n = given.shape[given.ndim - 1]
        self.stack_shape = shape = shape_of(given)
        stack.is_per_step = trans_index is None
        if stack.is_per_step and (shape != (*self.emissions.shape, n, n) or n == 0):
            raise InputError(
                f"log_trans has shape {shape}. To hold a matrix for each step of log_emit it must"
                f" be {(*self.emissions.shape, n, n)}; to choose among matrices, give trans_index"
            )
        if not stack.is_per_step and (shape[1:] != (n, n) or 0 in shape):
            raise InputError(
                "with trans_index, log_trans must have shape (n_matrices, n_states, n_states),"
                f" but its shape is {shape}"
            )
        self.stack = given.reshape(-1, n, n) if given.size else np.zeros((1, n, n))
        stack.n_matrices, stack.matrix_bytes = self.stack.shape[0], self.stack.strides[0]
        stack.first = raw_view(self.stack)
        if stack.is_per_step:
            self.stack_indices = self.emissions.kept
        elif not float(given.max()) < SCORE_LIMIT:
            refuse_scores(given, "log_trans")
        else:
            self._set_indices(trans_index)
        if self.stack_indices is not None:
            stack.indices = cnp.PyArray_DATA(self.stack_indices)
            stack.index_bytes = cnp.PyArray_ITEMSIZE(self.stack_indices)
        return 0

    cdef int _set_indices(self, object trans_index) except -1:
        cdef Emissions emissions = self.emissions
        cdef Py_ssize_t index, first, stray, n_matrices = self.view.stack.n_matrices
        given = as_array(trans_index, "trans_index")
        if given.shape != emissions.shape:
            raise InputError(
                f"trans_index must have shape {emissions.shape}, a value for each step of"
                f" log_emit, but its shape is {given.shape}"
            )
        flat = given.view(np.uint8).ravel() if given.dtype == bool else given.ravel()
        self.stack_indices = integer_array(
            flat if emissions.kept is None else flat[emissions.kept], "trans_index"
        )
        for index in range(emissions.n_sequences):
            first = emissions.view.firsts[index]  # whose entry is never read
            stray = find_stray_index(
                self.stack_indices, first + 1, first + emissions.view.lengths[index], n_matrices
            )
            if stray >= 0:
                place = stray if emissions.kept is None else emissions.kept[stray]
                raise InputError(
                    f"{cell_name('trans_index', np.unravel_index(place, given.shape))} is"
                    f" {flat[place]}, but the matrices of log_trans are 0 to {n_matrices - 1}"
                )
        return 0


cdef int _copy_row(object value, str name, Py_ssize_t n, double* row) except -1:
    cdef Py_ssize_t state
    cdef cnp.ndarray scores = score_array(value, name)
    if scores.ndim != 1 or scores.shape[0] != n:
        raise InputError(
            f"{name} must have shape ({n},), a score for each state of log_trans,"
            f" but its shape is {shape_of(scores)}"
        )
    cdef bint is_float32 = cnp.PyArray_TYPE(scores) == cnp.NPY_FLOAT32
    for state in range(n):
        row[state] = read_score(cnp.PyArray_BYTES(scores) + state * scores.strides[0], is_float32)
        if not row[state] < SCORE_LIMIT:
            refuse_scores(scores, name)
    return 0
