"""Transitions that change with the step.

    trans[position, i, j] = stack[indices[position], i, j]

A matrix is checked and laid out when a step asks for it, and kept for the next step that does.
The recursions then use it as they would a fixed one.
"""

from libc.math cimport INFINITY, log
from libc.stdint cimport uint64_t

from hmmfast._kernels.dense.emissions cimport read_index
from hmmfast._kernels.dense.forward_backward.scaling cimport exponentiate
from hmmfast._kernels.dense.interface cimport SCORE_LIMIT, ChainView, MatrixStack
from hmmfast._kernels.dense.matrix cimport (
    DENSE, Matrix, RawMatrix, blank_matrix, fill_dense, transposed
)
from hmmfast._kernels.dense.padded_row cimport pad_row, row_max, scale_row, shift_row
from hmmfast._native.arena cimport Arena, take, take_doubles
from hmmfast._native.platform cimport prefetch, rarely, standalone
from hmmfast._native.vector cimport ALL_LANES, LANES, less_bits, load, splat, store, vec, where_less


cdef enum:
    CACHE_CELLS = 1 << 23
    PREFETCH_BYTES = 2048  # where a later step's matrix usually lies


cdef enum MatrixForm:
    SCORES
    WEIGHTS
    REVERSE_WEIGHTS


cdef struct MatrixCache:
    # Matrix k of the stack is kept in slot k % n_slots, as padded rows.
    MatrixStack stack
    MatrixForm form
    Py_ssize_t n_slots  # a power of two
    Py_ssize_t* held  # which matrix each slot holds
    double* cells
    double* log_scales  # of each slot's weights
    bint is_valid  # whether every matrix so far was
    Matrix matrix  # the last one asked for
    double log_scale


cdef inline Py_ssize_t matrix_index(const MatrixStack* stack, Py_ssize_t position) noexcept nogil:
    if stack.indices == NULL:
        return position
    return min(
        read_index(stack.indices, stack.index_bytes, position), <uint64_t>stack.n_matrices - 1
    )


cdef inline RawMatrix raw_matrix(const MatrixStack* stack, Py_ssize_t index) noexcept nogil:
    cdef RawMatrix raw = stack.first
    raw.cells += index * stack.matrix_bytes
    return raw


cdef inline void prepare_cache(
    MatrixCache* cache, const ChainView* chain, MatrixForm form, Arena* arena
) noexcept nogil:
    """Takes no memory if the chain's transitions don't change."""
    cdef Py_ssize_t slot
    cache.is_valid = True
    if chain.stack.n_matrices == 0:
        return
    cache.stack, cache.form, cache.n_slots = chain.stack, form, 1
    cache.matrix = blank_matrix(chain.n_states, LANES, -INFINITY if form == SCORES else 0)
    cache.matrix.layout = DENSE
    while not chain.stack.is_per_step and cache.n_slots < min(
        chain.stack.n_matrices, CACHE_CELLS // cache.matrix.n_cells
    ):
        cache.n_slots *= 2
    cache.held = <Py_ssize_t*>take(arena, cache.n_slots, sizeof(Py_ssize_t))
    cache.cells = take_doubles(arena, cache.n_slots * cache.matrix.n_cells)
    cache.log_scales = take_doubles(arena, cache.n_slots)
    for slot in range(0 if arena.failed else cache.n_slots):
        cache.held[slot] = -1


cdef inline const Matrix* matrix_into(MatrixCache* cache, Py_ssize_t position) noexcept nogil:
    """The matrix that leads into `position`. It and `cache.log_scale` last until the next call."""
    cdef Py_ssize_t index = matrix_index(&cache.stack, position), slot = index & cache.n_slots - 1
    cache.matrix.values = cache.cells + slot * cache.matrix.n_cells
    if rarely(cache.held[slot] != index):
        cache.held[slot] = index
        _lay_out(cache, raw_matrix(&cache.stack, index), &cache.log_scales[slot])
    cache.log_scale = cache.log_scales[slot]
    return &cache.matrix


cdef inline standalone _lay_out(
    MatrixCache* cache, RawMatrix raw, double* log_scale
) noexcept nogil:
    cdef Py_ssize_t i, n = cache.matrix.n_states, n_cells = cache.matrix.n_cells
    cdef Py_ssize_t stride = cache.matrix.source_stride
    cdef double* cells = cache.matrix.values
    cdef Matrix copy
    if cache.form == REVERSE_WEIGHTS:
        raw = transposed(raw)
    cdef const char* row = raw.cells
    cdef vec scores, valid = splat(1)
    if raw.destination_bytes != sizeof(double) or raw.is_float32:
        copy = blank_matrix(n, LANES, -INFINITY)
        copy.values = cells
        fill_dense(&copy, raw)
        row = <const char*>cells
    elif n != stride or raw.source_bytes != stride * raw.destination_bytes:
        for i in range(n):
            pad_row(<double*>(row + i * raw.source_bytes), n, -INFINITY, cells + i * stride)
        row = <const char*>cells
    for i in range(n_cells // LANES):
        prefetch(raw.cells + i * sizeof(vec) + PREFETCH_BYTES)
        scores = load(<const double*>row + i * LANES)
        valid = where_less(scores, splat(SCORE_LIMIT), valid)
        store(cells + i * LANES, scores)
    cache.is_valid &= less_bits(splat(0), valid) == ALL_LANES
    if cache.form == SCORES:
        return
    cdef double best = row_max(cells, n_cells)
    best = best if best > -INFINITY else 0
    shift_row(cells, n_cells, -best)
    exponentiate(cells, n_cells)
    scale_row(cells, n_cells, 1.0 / n)  # so that the weights out of a state sum to at most 1
    log_scale[0] = best + log(<double>n)
