"""Start, transition and end scores, checked once and laid out for the kernels."""

cimport cython
cimport numpy as cnp
from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport INFINITY, log

from hmmfast._kernels.dense.interface cimport SCORE_LIMIT
from hmmfast._kernels.dense.matrix cimport NOT_LAID_OUT, Matrix, lay_out, lay_out_arcs
from hmmfast._native.arena cimport new_arena, release, take_doubles
from hmmfast.arrays._scores cimport read_score, score_array, shape_of

from hmmfast._kernels.builds import build_info, load_build
from hmmfast.arrays._checks import refuse_scores
from hmmfast.errors import InputError

cnp.import_array()

cdef enum:
    MAX_STATES = 32000  # back-pointers, and counts of them, are int16
    TILE = 16  # rows transposed together

cdef const Kernels* _kernels
cdef const Kernels* _narrow_kernels  # for a row that fits in one of their vectors


def use_kernels(build=None):
    """For tests and benchmarks: give every new `Chain` this build, not the default."""
    global _kernels, _narrow_kernels
    narrow = build
    if build is None:
        build = load_build("dense")
        # Half-empty AVX-512 vectors lose to AVX2.
        narrow = load_build("dense", "avx2") if build_info().kernel == "avx512" else build
    _kernels = <const Kernels*>PyCapsule_GetPointer(build.kernels, b"hmmfast.Kernels")
    _narrow_kernels = <const Kernels*>PyCapsule_GetPointer(narrow.kernels, b"hmmfast.Kernels")


use_kernels()


cdef const Kernels* current_kernels() noexcept:
    return _kernels


@cython.final
cdef class Chain:
    def __cinit__(self, log_start, log_trans, log_end=None, *, bint highest_predecessor=False):
        cdef cnp.ndarray trans = score_array(log_trans, "log_trans")
        if trans.ndim != 2 or trans.shape[0] != trans.shape[1] or trans.shape[0] == 0:
            raise InputError(
                f"log_trans must have shape (n_states, n_states), with at least one state,"
                f" but its shape is {shape_of(trans)}"
            )
        cdef Py_ssize_t state, n = trans.shape[0]
        if n > MAX_STATES:
            raise InputError(f"log_trans has {n} states, and the limit is {MAX_STATES}")

        cdef ChainView* chain = &self.view
        self.kernels = _narrow_kernels if n <= _narrow_kernels.lanes else _kernels
        chain.n_states = n
        chain.stride = (n + self.kernels.lanes - 1) // self.kernels.lanes * self.kernels.lanes
        chain.highest_predecessor = highest_predecessor
        chain.has_end = log_end is not None
        chain.log_start = take_doubles(&self.arena, (n + 3) * chain.stride)
        _check_memory(&self.arena)
        chain.log_end = chain.log_start + chain.stride
        chain.best_arcs = chain.log_end + chain.stride
        chain.log_columns = chain.best_arcs + chain.stride
        for state in range(chain.stride):
            chain.log_start[state] = chain.log_end[state] = 0 if state < n else -INFINITY
        _copy_row(log_start, "log_start", n, chain.log_start)
        if chain.has_end:
            _copy_row(log_end, "log_end", n, chain.log_end)
        self.lowest = _copy_columns(trans, chain)

    def __dealloc__(self):
        release(&self.arena)

    @property
    def n_states(self):
        return self.view.n_states

    @property
    def step_work(self):
        return self.view.n_states * (self.view.n_states + 16) + 32

    cdef int need_scores(self) except -1:
        if self.view.scores.layout != NOT_LAID_OUT:
            return 0
        cdef DenseColumns columns = self._columns(self.view.log_columns, -INFINITY)
        # A floor in place of minus infinity, as librosa has, makes the matrix no less sparse.
        columns.background = self.lowest
        _find_best_arcs(&self.view)
        lay_out(&self.view.scores, columns, &self.arena)
        return _check_memory(&self.arena)

    cdef int need_weights(self, bint reverse) except -1:
        cdef Matrix* matrix = &self.view.reverse_weights if reverse else &self.view.weights
        if matrix.layout != NOT_LAID_OUT:
            return 0
        if self.view.columns == NULL:
            self._exponentiate()
        return _lay_out(matrix, self._columns(self.view.columns, 0), reverse, False, &self.arena)

    cdef int need_arcs(self, bint reverse) except -1:
        cdef Matrix* matrix = &self.view.reverse_arcs if reverse else &self.view.arcs
        if matrix.layout != NOT_LAID_OUT:
            return 0
        cdef DenseColumns columns = self._columns(self.view.log_columns, -INFINITY)
        return _lay_out(matrix, columns, reverse, True, &self.arena)

    cdef int _exponentiate(self) except -1:
        """Scale the weights so that those out of any state sum to at most 1."""
        cdef ChainView* chain = &self.view
        cdef Py_ssize_t cell, source, destination, n_cells = chain.n_states * chain.stride
        cdef double* weights = take_doubles(&self.arena, n_cells + chain.stride)
        _check_memory(&self.arena)
        cdef double* sums = weights + n_cells
        cdef double best = _largest(chain.log_columns, n_cells)
        if best == -INFINITY:
            best = 0
        for cell in range(n_cells):
            weights[cell] = chain.log_columns[cell] - best
        self.kernels.exponentiate(weights, n_cells)

        for source in range(chain.stride):
            sums[source] = 0
        for destination in range(chain.n_states):
            for source in range(chain.stride):
                sums[source] += weights[destination * chain.stride + source]
        cdef double largest_sum = max(1.0, _largest(sums, chain.stride))
        cdef double factor = 1 / largest_sum
        for cell in range(n_cells):
            weights[cell] *= factor
        chain.log_scale = best + log(largest_sum)
        chain.columns = weights
        return 0

    cdef DenseColumns _columns(self, const double* values, double impossible) noexcept:
        return DenseColumns(
            values, self.view.n_states, self.view.stride, self.kernels.lanes, impossible,
            impossible,
        )


cdef int _check_memory(Arena* arena) except -1:
    if arena.failed:
        arena.failed = False
        raise MemoryError("there isn't enough memory for the transition matrix")
    return 0


cdef double _largest(const double* values, Py_ssize_t count) noexcept:
    cdef double top = -INFINITY
    cdef Py_ssize_t i
    for i in range(count):
        top = max(top, values[i])
    return top


cdef void _find_best_arcs(ChainView* chain) noexcept:
    cdef Py_ssize_t source, destination
    cdef const double* column
    for source in range(chain.stride):
        chain.best_arcs[source] = -INFINITY
    for destination in range(chain.n_states):
        column = chain.log_columns + destination * chain.stride
        for source in range(chain.stride):
            chain.best_arcs[source] = max(chain.best_arcs[source], column[source])


cdef int _copy_row(object value, str name, Py_ssize_t n, double* row) except -1:
    cdef Py_ssize_t state
    cdef cnp.ndarray scores = score_array(value, name)
    if scores.ndim != 1 or scores.shape[0] != n:
        raise InputError(
            f"{name} must have shape ({n},), a score for each state of log_trans,"
            f" but its shape is {shape_of(scores)}"
        )
    for state in range(n):
        row[state] = read_score(scores, state * scores.strides[0])
        if not row[state] < SCORE_LIMIT:
            refuse_scores(scores, name)
    return 0


cdef double _copy_columns(cnp.ndarray trans, ChainView* chain) except? 0.5:
    """Check `trans`, copy its transpose to `log_columns`, and return its lowest score."""
    cdef Py_ssize_t tile, source, destination, n = chain.n_states
    cdef Py_ssize_t source_bytes = trans.strides[0], destination_bytes = trans.strides[1]
    cdef double score, lowest = INFINITY
    cdef bint valid = True
    for tile in range((n + TILE - 1) // TILE):
        for destination in range(n):
            for source in range(tile * TILE, min((tile + 1) * TILE, n)):
                score = read_score(trans, source * source_bytes + destination * destination_bytes)
                chain.log_columns[destination * chain.stride + source] = score
                lowest = min(lowest, score)
                valid &= score < SCORE_LIMIT
    if not valid:
        refuse_scores(trans, "log_trans")
    for destination in range(n):
        for source in range(n, chain.stride):
            chain.log_columns[destination * chain.stride + source] = -INFINITY
    return lowest


cdef int _lay_out(
    Matrix* matrix, DenseColumns columns, bint reverse, bint as_arcs, Arena* arena
) except -1:
    cdef Arena temporary = new_arena()
    cdef double* transposed
    if reverse:
        transposed = take_doubles(&temporary, columns.n_states * columns.stride)
        _check_memory(&temporary)
        _transpose(columns, transposed)
        columns.values = transposed
    if as_arcs:
        lay_out_arcs(matrix, columns, arena)
    else:
        lay_out(matrix, columns, arena)
    release(&temporary)
    return _check_memory(arena)


cdef void _transpose(DenseColumns columns, double* out) noexcept:
    cdef Py_ssize_t tile, i, j, n = columns.n_states, stride = columns.stride
    for tile in range((n + TILE - 1) // TILE):
        for i in range(n):
            for j in range(tile * TILE, min((tile + 1) * TILE, n)):
                out[i * stride + j] = columns.values[j * stride + i]
    for i in range(n):
        for j in range(n, stride):
            out[i * stride + j] = columns.impossible
