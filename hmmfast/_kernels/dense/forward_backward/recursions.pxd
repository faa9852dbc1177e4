"""The forward and the backward recursion over one block, on scaled weights.

Forward, where `factor[t]` is 1 unless the row had to be rescaled:

    incoming[t, j] = factor[t] * sum over i of (outgoing[t - 1, i] * trans[i, j])
    outgoing[t, j] = incoming[t, j] * emit[t, j]

Backward, with the same factors, which makes each row of posteriors sum to 1:

    beta[t, i]      = sum over j of (trans[i, j] * returning[t + 1, j])
    posterior[t, i] = outgoing[t, i] * beta[t, i]
    returning[t, i] = factor[t] * emit[t, i] * beta[t, i]

Each has a form for a group of sequences, and one for a row that fits in registers: that of a
sequence alone, or of a few states. A sequence's result doesn't depend on its group.
"""

from hmmfast._kernels.dense.few_states cimport (
    FEW_PAIRS, FEW_STATES, FewMatrix, count_pairs, count_vectors, few_sum_product, load_few_matrix
)
from hmmfast._kernels.dense.forward_backward.scaling cimport rescale, small_weights
from hmmfast._kernels.dense.forward_backward.weights cimport Weights, new_weights
from hmmfast._kernels.dense.interface cimport DONE, STOPPED, Job, Status, must_stop, step_work
from hmmfast._kernels.dense.matrix cimport REGISTER_VECTORS, Matrix
from hmmfast._kernels.dense.padded_row cimport fill_row, load_row
from hmmfast._kernels.dense.product cimport (
    SUM_PRODUCT, fits_in_registers, product_in_registers, sum_product
)
from hmmfast._kernels.dense.window cimport (
    MAX_GROUP, Block, count_members, count_steps, new_block, row_offset
)
from hmmfast._native.arena cimport Arena, take_doubles
from hmmfast._native.platform cimport rarely, specialised
from hmmfast._native.vector cimport (
    LANES, larger, less_bits, load, smaller, specialise, splat, store, times, vec, where_less
)


cdef extern from *:
    # Paths through a state with a smaller posterior are dropped on the way back. That keeps an
    # unreachable state from overflowing, and a hopeless one from turning subnormal.
    const double NEGLIGIBLE "0x1p-400"


cdef struct Sweep:
    Block block
    Weights weights
    double* factors  # indexed like `Block.scores`
    double* returning  # like `Block.incoming`, with one more step: the one after the block
    # For each member:
    double[MAX_GROUP] earlier_log_scales  # the log of what earlier blocks divided its row by
    double[MAX_GROUP] log_scales  # the same for this block
    double[MAX_GROUP] last_betas  # beta at its last step, the same in every state


cdef inline void prepare_sweep(Sweep* sweep, const Job* job, Arena* arena) noexcept nogil:
    sweep.block = new_block(job, False, arena)
    sweep.weights = new_weights(job, &sweep.block, arena)
    sweep.factors = take_doubles(arena, sweep.block.max_members * sweep.block.capacity)


cdef inline bint _stays_in_registers(const Block* block, const Matrix* matrix) noexcept nogil:
    return matrix.n_states <= FEW_STATES or block.n_members == 1 and fits_in_registers(matrix)


cdef inline specialised _sweep_in_registers(
    bint is_backward, const Matrix* matrix, Sweep* sweep
) noexcept nogil:
    """Run the copy of the sweep that was compiled for this width and kind of group."""
    if matrix.n_states <= FEW_STATES:
        specialise(
            count_pairs(matrix.n_states), 1, FEW_PAIRS, _sweep_few, is_backward, matrix, sweep
        )
    else:
        specialise(
            matrix.n_vectors, FEW_STATES // LANES + 1, REGISTER_VECTORS, _sweep,
            0, False, is_backward, matrix, sweep,
        )


cdef inline specialised _sweep_few(
    int n_pairs, bint is_backward, const Matrix* matrix, Sweep* sweep
) noexcept nogil:
    if sweep.block.n_members > 1:
        _sweep(count_vectors(n_pairs), n_pairs, True, is_backward, matrix, sweep)
    else:
        _sweep(count_vectors(n_pairs), n_pairs, False, is_backward, matrix, sweep)


cdef inline specialised _sweep(
    int n_vectors,
    int n_pairs,
    bint takes_turns,
    bint is_backward,
    const Matrix* matrix,
    Sweep* sweep,
) noexcept nogil:
    if is_backward:
        _backward_in_registers(n_vectors, n_pairs, takes_turns, matrix, sweep)
    else:
        _forward_in_registers(n_vectors, n_pairs, takes_turns, matrix, sweep)


cdef inline Status _poll_after_block(
    Job* job, const Block* block, const Matrix* matrix
) noexcept nogil:
    cdef Py_ssize_t work = block.n_members * count_steps(block, 0) * step_work(matrix)
    return STOPPED if must_stop(job, work) else DONE


cdef inline Status sweep_forward(Job* job, const Matrix* trans, Sweep* sweep) noexcept nogil:
    """Fill in the block's incoming and outgoing rows and its factors."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t t, m, n_members, n = trans.n_states
    if _stays_in_registers(block, trans):
        _sweep_in_registers(False, trans, sweep)
        return _poll_after_block(job, block, trans)

    for t in range(count_steps(block, 0)):
        n_members = count_members(block, t)
        if block.start + t == 0:
            for m in range(n_members):
                fill_row(block.incoming + row_offset(block, m, 0), n, 1)
        else:
            sum_product(
                trans,
                block.outgoing + (t - 1) * block.pitch,
                n_members,
                block.incoming + t * block.pitch,
            )
        for m in range(n_members):
            _emit_forward(sweep, m, t)
        if must_stop(job, n_members * step_work(trans)):
            return STOPPED
    return DONE


cdef inline void _emit_forward(Sweep* sweep, Py_ssize_t m, Py_ssize_t t) noexcept nogil:
    cdef Block* block = &sweep.block
    cdef Py_ssize_t v, slot = m * block.capacity + t, stride = block.stride
    cdef double* incoming = block.incoming + row_offset(block, m, t)
    cdef double* outgoing = block.outgoing + row_offset(block, m, t)
    cdef const double* emit = sweep.weights.rows[slot]
    cdef vec weights, small = splat(0)
    for v in range(stride // LANES):
        weights = load(incoming + v * LANES)
        small = larger(small, small_weights(weights))
        store(outgoing + v * LANES, times(weights, load(emit + v * LANES)))
    sweep.factors[slot] = 1
    if rarely(less_bits(splat(0), small) != 0):
        sweep.factors[slot] = rescale(incoming, stride, &sweep.log_scales[m])
        for v in range(stride // LANES):
            store(outgoing + v * LANES, times(load(incoming + v * LANES), load(emit + v * LANES)))


cdef inline specialised _forward_in_registers(
    int n_vectors, int n_pairs, bint takes_turns, const Matrix* trans, Sweep* sweep
) noexcept nogil:
    """`n_pairs` is 0 unless the states are few. Only then may several members take turns."""
    cdef Block block = sweep.block  # a local, which no store below can change
    cdef double* factors = sweep.factors
    cdef const double** emit = sweep.weights.rows
    cdef Py_ssize_t t, m, slot, n_members = 1
    cdef double* incoming
    cdef double* outgoing
    cdef FewMatrix few
    cdef vec[REGISTER_VECTORS] row
    cdef vec small
    cdef int v
    load_few_matrix(n_pairs, trans, 0, &few)
    if block.start == 0:
        for m in range(block.n_members):
            fill_row(block.outgoing + row_offset(&block, m, -1), trans.n_states, 1)
    load_row(n_vectors, block.outgoing - block.pitch, row)
    for t in range(count_steps(&block, 0)):
        if takes_turns:
            n_members = count_members(&block, t)
        for m in range(n_members):
            slot = m * block.capacity + t
            incoming = block.incoming + row_offset(&block, m, t)
            outgoing = block.outgoing + row_offset(&block, m, t)
            if takes_turns:
                load_row(n_vectors, outgoing - block.pitch, row)
            if block.start + t > 0:
                _multiply_row(n_vectors, n_pairs, trans, &few, outgoing - block.pitch, row)
            small = small_weights(row[0])
            for v in range(1, n_vectors):
                small = larger(small, small_weights(row[v]))
            for v in range(n_vectors):
                store(incoming + v * LANES, row[v])
            factors[slot] = 1
            if rarely(less_bits(splat(0), small) != 0):
                factors[slot] = rescale(incoming, n_vectors * LANES, &sweep.log_scales[m])
                load_row(n_vectors, incoming, row)
            for v in range(n_vectors):
                row[v] = times(row[v], load(emit[slot] + v * LANES))
                store(outgoing + v * LANES, row[v])


cdef inline Status sweep_backward(Job* job, const Matrix* reverse, Sweep* sweep) noexcept nogil:
    """Fill in the block's returning rows, and replace its incoming rows with the posteriors."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t t, m, v, n_continuing, offset, slot, n = reverse.n_states
    cdef vec beta
    if _stays_in_registers(block, reverse):
        _sweep_in_registers(True, reverse, sweep)
        return _poll_after_block(job, block, reverse)

    for t in reversed(range(count_steps(block, 0))):
        n_continuing = count_members(block, t + 1)
        sum_product(
            reverse,
            sweep.returning + (t + 1) * block.pitch,
            n_continuing,
            block.incoming + t * block.pitch,
        )
        for m in range(count_members(block, t)):
            offset, slot = row_offset(block, m, t), m * block.capacity + t
            if m >= n_continuing:
                fill_row(block.incoming + offset, n, sweep.last_betas[m])
            for v in range(block.stride // LANES):
                beta = load(block.incoming + offset + v * LANES)
                _emit_backward(
                    &beta,
                    times(load(sweep.weights.rows[slot] + v * LANES), splat(sweep.factors[slot])),
                    block.outgoing + offset + v * LANES,
                    block.incoming + offset + v * LANES,
                    sweep.returning + offset + v * LANES,
                )
        if must_stop(job, n_continuing * step_work(reverse)):
            return STOPPED
    return DONE


cdef inline specialised _emit_backward(
    vec* beta, vec emit, const double* outgoing, double* posteriors, double* returning
) noexcept nogil:
    """Store a vector of posteriors, and turn `beta` into returning weights and store those."""
    cdef vec posterior = times(load(outgoing), beta[0])
    beta[0] = where_less(splat(NEGLIGIBLE), posterior, times(beta[0], emit))
    store(posteriors, smaller(posterior, splat(1)))
    store(returning, beta[0])


cdef inline specialised _backward_in_registers(
    int n_vectors, int n_pairs, bint takes_turns, const Matrix* reverse, Sweep* sweep
) noexcept nogil:
    cdef Block block = sweep.block
    cdef double* returning = sweep.returning
    cdef const double* factors = sweep.factors
    cdef const double** emit = sweep.weights.rows
    cdef Py_ssize_t t, m, slot, offset, n_members = 1, count = count_steps(&block, 0)
    cdef Py_ssize_t n_continuing = count_members(&block, count)
    cdef FewMatrix few
    cdef vec[REGISTER_VECTORS] row
    cdef int v
    load_few_matrix(n_pairs, reverse, 0, &few)
    load_row(n_vectors, returning + count * block.pitch, row)
    for t in reversed(range(count)):
        if takes_turns:
            n_members = count_members(&block, t)
        for m in range(n_members):
            offset, slot = row_offset(&block, m, t), m * block.capacity + t
            if m < n_continuing:
                if takes_turns:
                    load_row(n_vectors, returning + offset + block.pitch, row)
                _multiply_row(
                    n_vectors, n_pairs, reverse, &few, returning + offset + block.pitch, row
                )
            else:
                for v in range(n_vectors):
                    row[v] = splat(sweep.last_betas[m])
            for v in range(n_vectors):
                _emit_backward(
                    &row[v],
                    times(load(emit[slot] + v * LANES), splat(factors[slot])),
                    block.outgoing + offset + v * LANES,
                    block.incoming + offset + v * LANES,
                    returning + offset + v * LANES,
                )
        n_continuing = n_members


cdef inline specialised _multiply_row(
    int n_vectors,
    int n_pairs,
    const Matrix* matrix,
    const FewMatrix* few,
    const double* stored_row,
    vec* row,
) noexcept nogil:
    """Multiply `row`, of which `stored_row` is a copy, by the matrix."""
    if n_pairs > 0:
        few_sum_product(n_pairs, few, row)
    else:
        product_in_registers(SUM_PRODUCT, n_vectors, matrix, stored_row, row)
