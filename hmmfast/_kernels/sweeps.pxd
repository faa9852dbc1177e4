"""The forward and the backward recursion over one block, on scaled weights.

Forward, where `factor[t]` is 1 unless the row had to be rescaled:

    incoming[t, j] = factor[t] * sum over i of (outgoing[t - 1, i] * trans[i, j])
    outgoing[t, j] = incoming[t, j] * emit[t, j]

Backward, with the same factors, which makes each row of posteriors sum to 1:

    beta[t, i]      = sum over j of (trans[i, j] * returning[t + 1, j])
    posterior[t, i] = outgoing[t, i] * beta[t, i]
    returning[t, i] = factor[t] * emit[t, i] * beta[t, i]

Each has a general form, for a group of sequences, and a form for few states, whose row stays in
registers from step to step.
"""

from hmmfast._kernels.arena cimport Arena, take_doubles
from hmmfast._kernels.block cimport (
    FEW_STATES, MAX_GROUP, Block, count_members, count_steps, ends_here, new_block, row_offset
)
from hmmfast._kernels.few_viterbi cimport FEW_VECTORS, FewMatrix, load_few_matrix
from hmmfast._kernels.job cimport DONE, STOPPED, Job, Status, must_stop, step_work
from hmmfast._kernels.matrix cimport Matrix
from hmmfast._kernels.product cimport sum_product
from hmmfast._kernels.rows cimport fill_row
from hmmfast._kernels.scaling cimport rescale, small_weights
from hmmfast._kernels.vector cimport (
    LANES, add, larger, less_bits, load, rarely, smaller, specialised, splat, spread, store, times,
    times_plus, vec, where_less,
)
from hmmfast._kernels.weights cimport Weights, new_weights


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
    sweep.block = new_block(job, arena)
    sweep.weights = new_weights(job, &sweep.block, arena)
    sweep.factors = take_doubles(arena, sweep.block.max_members * sweep.block.capacity)


cdef inline Status sweep_forward(Job* job, const Matrix* trans, Sweep* sweep) noexcept nogil:
    """Fill in the block's incoming and outgoing rows and its factors."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t t, m, n_members, n = trans.n_states
    if n <= FEW_STATES:
        if n <= 2:
            _few_forward(2, trans, sweep)
        elif n <= 4:
            _few_forward(4, trans, sweep)
        elif n <= 6:
            _few_forward(6, trans, sweep)
        else:
            _few_forward(8, trans, sweep)
        return STOPPED if must_stop(job, count_steps(block, 0) * step_work(trans)) else DONE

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
    sweep.log_scales[m] += sweep.weights.log_scales[slot]
    if rarely(less_bits(splat(0), small) != 0):
        sweep.factors[slot] = rescale(incoming, stride, &sweep.log_scales[m])
        for v in range(stride // LANES):
            store(outgoing + v * LANES, times(load(incoming + v * LANES), load(emit + v * LANES)))


cdef inline specialised _few_forward(int size, const Matrix* matrix, Sweep* sweep) noexcept nogil:
    cdef int v, n_vectors = (size + LANES - 1) // LANES
    cdef Py_ssize_t t, stride = n_vectors * LANES
    cdef double* incoming = sweep.block.incoming
    cdef double* outgoing = sweep.block.outgoing
    cdef double* factors = sweep.factors
    cdef Weights weights = sweep.weights
    cdef bint from_start = sweep.block.start == 0
    cdef double log_scale = 0
    cdef FewMatrix trans
    cdef vec[FEW_VECTORS] row
    cdef vec small
    load_few_matrix(size, matrix, 0, &trans)
    if from_start:
        fill_row(outgoing - stride, matrix.n_states, 1)
    for v in range(n_vectors):
        row[v] = load(outgoing - stride + v * LANES)
    for t in range(count_steps(&sweep.block, 0)):
        if t > 0 or not from_start:
            _few_product(size, &trans, row)
        small = small_weights(row[0])
        for v in range(1, n_vectors):
            small = larger(small, small_weights(row[v]))
        for v in range(n_vectors):
            store(incoming + t * stride + v * LANES, row[v])
        factors[t] = 1
        if rarely(less_bits(splat(0), small) != 0):
            factors[t] = rescale(incoming + t * stride, stride, &sweep.log_scales[0])
            for v in range(n_vectors):
                row[v] = load(incoming + t * stride + v * LANES)
        for v in range(n_vectors):
            row[v] = times(row[v], load(weights.rows[t] + v * LANES))
            store(outgoing + t * stride + v * LANES, row[v])
        log_scale += weights.log_scales[t]
    sweep.log_scales[0] += log_scale


cdef inline Status sweep_backward(Job* job, const Matrix* reverse, Sweep* sweep) noexcept nogil:
    """Fill in the block's returning rows, and replace its incoming rows with the posteriors."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t t, m, v, n_continuing, offset, slot, n = reverse.n_states
    cdef vec beta
    if n <= FEW_STATES:
        if n <= 2:
            _few_backward(2, reverse, sweep)
        elif n <= 4:
            _few_backward(4, reverse, sweep)
        elif n <= 6:
            _few_backward(6, reverse, sweep)
        else:
            _few_backward(8, reverse, sweep)
        return STOPPED if must_stop(job, count_steps(block, 0) * step_work(reverse)) else DONE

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


cdef inline specialised _few_backward(int size, const Matrix* matrix, Sweep* sweep) noexcept nogil:
    cdef int v, n_vectors = (size + LANES - 1) // LANES
    cdef Py_ssize_t t, offset, stride = n_vectors * LANES, count = count_steps(&sweep.block, 0)
    cdef double* posteriors = sweep.block.incoming
    cdef const double* outgoing = sweep.block.outgoing
    cdef const double* factors = sweep.factors
    cdef const double** emit = sweep.weights.rows
    cdef double* returning = sweep.returning
    cdef bint from_end = ends_here(&sweep.block, 0)
    cdef FewMatrix reverse
    cdef vec[FEW_VECTORS] row
    load_few_matrix(size, matrix, 0, &reverse)
    for v in range(n_vectors):
        if from_end:
            row[v] = splat(sweep.last_betas[0])
        else:
            row[v] = load(returning + count * stride + v * LANES)
    for t in reversed(range(count)):
        if t < count - 1 or not from_end:
            _few_product(size, &reverse, row)
        for v in range(n_vectors):
            offset = t * stride + v * LANES
            _emit_backward(
                &row[v],
                times(load(emit[t] + v * LANES), splat(factors[t])),
                outgoing + offset,
                posteriors + offset,
                returning + offset,
            )


cdef inline specialised _few_product(int size, const FewMatrix* trans, vec* row) noexcept nogil:
    """Multiply `row` by the matrix. Summing in pairs shortens the wait for the result."""
    cdef int i, v, n_vectors = (size + LANES - 1) // LANES
    cdef vec[FEW_STATES] sources
    cdef vec[FEW_STATES] pairs
    for i in range(size):
        sources[i] = spread(row[i // LANES], i % LANES)
    for v in range(n_vectors):
        for i in range(size // 2):
            pairs[i] = times_plus(
                sources[2 * i + 1],
                trans.rows[2 * i + 1][v],
                times(sources[2 * i], trans.rows[2 * i][v]),
            )
        row[v] = pairs[0] if size == 2 else add(pairs[0], pairs[1])
        if size > 4:
            row[v] = add(row[v], pairs[2] if size == 6 else add(pairs[2], pairs[3]))
