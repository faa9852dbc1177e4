"""Posteriors and expected counts: forward through every block, then backward.

On the way back a block needs its outgoing rows again. When posteriors are wanted, the rows wait
in the output that they will become. Otherwise the block is computed again from a checkpoint.
"""

from libc.string cimport memcpy

from hmmfast._kernels.dense.emissions cimport row_at
from hmmfast._kernels.dense.forward_backward.forward cimport all_given_up, forward_block
from hmmfast._kernels.dense.forward_backward.recursions cimport (
    Sweep, prepare_sweep, sweep_backward, sweep_forward
)
from hmmfast._kernels.dense.forward_backward.weights cimport weigh
from hmmfast._kernels.dense.interface cimport (
    DONE, NO_MEMORY, STOPPED, Chain, Job, Status, Steps, must_stop, step_work
)
from hmmfast._kernels.dense.matrix cimport DENSE, Matrix
from hmmfast._kernels.dense.padded_row cimport pad_row, row_sum, scale_row, unpad_row
from hmmfast._kernels.dense.product cimport PANEL_WIDTH, TILE_ROWS, Operands, add_outer_products
from hmmfast._kernels.dense.window cimport (
    Block, count_blocks, count_members, count_steps, ends_here, first_position, next_group,
    resume_from, row_offset, save_checkpoint,
)
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles
from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport LANES, add, load, store


cdef struct Rescaling:
    Py_ssize_t block
    Py_ssize_t slot
    double factor


cdef struct History:
    double* checkpoints  # for each block, the outgoing rows of the step before it
    # A stack of the factors other than 1, for the blocks whose rows wait in the output. It has
    # room for every step, but few steps are rescaled, and untouched memory costs nothing.
    Rescaling* rescalings
    Py_ssize_t n_rescalings


cdef inline Status posteriors(Job* job) noexcept nogil:
    """Write each sequence's log-likelihood and posteriors, and its counts onto zeros.

    A sequence that is impossible or given up adds nothing to the counts.
    """
    cdef Arena arena = new_arena()
    cdef Sweep sweep
    cdef Block* block = &sweep.block
    cdef History history = History(NULL, NULL, 0)
    prepare_sweep(&sweep, job, &arena)
    sweep.returning = take_doubles(&arena, (block.capacity + 1) * block.pitch)
    if block.max_blocks > 1:
        history.checkpoints = take_doubles(&arena, block.max_blocks * block.pitch)
        if job.lattice != NULL:
            history.rescalings = <Rescaling*>take(&arena, _count_positions(job), sizeof(Rescaling))

    cdef Status status = NO_MEMORY if arena.failed else DONE
    while status == DONE and next_group(job, block):
        status = _go_forward(job, &sweep, &history)
        if status == DONE and not all_given_up(job, block):
            status = _go_back(job, &sweep, &history)
    release(&arena)

    cdef Py_ssize_t cell
    if job.counts.columns != NULL:
        # Every term of an arc's count has that arc's weight as a factor.
        for cell in range(job.chain.n_states * job.chain.stride):
            job.counts.columns[cell] *= job.chain.columns[cell]
    return status


cdef inline Py_ssize_t _count_positions(const Job* job) noexcept nogil:
    cdef Py_ssize_t last = job.stop - 1
    return job.steps.firsts[last] + job.steps.lengths[last] - job.steps.firsts[job.first]


cdef inline Status _go_forward(Job* job, Sweep* sweep, History* history) noexcept nogil:
    cdef Block* block = &sweep.block
    cdef Py_ssize_t k, m, n_blocks = count_blocks(block, 0)
    cdef Status status
    history.n_rescalings = 0
    for k in range(n_blocks):
        status = forward_block(job, sweep, k)
        if status != DONE or all_given_up(job, block):
            return status
        if k > 0:
            save_checkpoint(block, history.checkpoints + k * block.pitch)
        if k < n_blocks - 1 and job.lattice != NULL:
            for m in range(count_members(block, 0)):
                _write_rows(job, block, m, block.outgoing)
                _push_factors(sweep, history, k, m)
    return DONE


cdef inline void _push_factors(
    const Sweep* sweep, History* history, Py_ssize_t k, Py_ssize_t m
) noexcept nogil:
    cdef Py_ssize_t slot, first = m * sweep.block.capacity
    for slot in range(first, first + count_steps(&sweep.block, m)):
        if sweep.factors[slot] != 1:
            history.rescalings[history.n_rescalings] = Rescaling(k, slot, sweep.factors[slot])
            history.n_rescalings += 1


cdef inline void _pop_factors(Sweep* sweep, History* history, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t slot
    cdef Rescaling rescaling
    for slot in range(sweep.block.n_members * sweep.block.capacity):
        sweep.factors[slot] = 1
    while history.n_rescalings > 0 and history.rescalings[history.n_rescalings - 1].block == k:
        history.n_rescalings -= 1
        rescaling = history.rescalings[history.n_rescalings]
        sweep.factors[rescaling.slot] = rescaling.factor


cdef inline Status _go_back(Job* job, Sweep* sweep, History* history) noexcept nogil:
    cdef Block* block = &sweep.block
    cdef Py_ssize_t k, m, n_blocks = count_blocks(block, 0)
    cdef Status status = DONE
    for k in reversed(range(n_blocks)):
        if k < n_blocks - 1:
            _carry_back(job, sweep)
            status = _restore(job, sweep, history, k)
        if status == DONE:
            status = sweep_backward(job, &job.chain.reverse_weights, sweep)
        if status != DONE:
            return status
        for m in range(count_members(block, 0)):
            if job.lattice != NULL:
                _write_rows(job, block, m, block.incoming)
            if job.counts.columns != NULL:
                _count_states(job, block, m)
                _count_arcs(job, sweep, m)
                if must_stop(job, count_steps(block, m) * step_work(&job.chain.weights)):
                    return STOPPED
    return DONE


cdef inline void _carry_back(const Job* job, Sweep* sweep) noexcept nogil:
    """Make the block's first returning rows the ones that follow the block before it."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t m
    cdef double total
    cdef double* row
    for m in range(count_members(block, 0)):
        row = sweep.returning + row_offset(block, m, block.capacity)
        memcpy(row, sweep.returning + row_offset(block, m, 0), block.stride * sizeof(double))
        # This total is 1 but for rounding, which would otherwise add up over a long sequence.
        total = row_sum(block.incoming + row_offset(block, m, 0), job.chain.n_states)
        if total > 0:
            scale_row(row, block.stride, 1 / total)


cdef inline Status _restore(Job* job, Sweep* sweep, History* history, Py_ssize_t k) noexcept nogil:
    """Bring back block k's weights, factors and outgoing rows."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t m
    block.start = k * block.capacity
    if k > 0:
        resume_from(block, history.checkpoints + k * block.pitch)
    for m in range(count_members(block, 0)):
        weigh(job, block, m, sweep.weights)
    if job.lattice == NULL:
        return sweep_forward(job, &job.chain.weights, sweep)
    _pop_factors(sweep, history, k)
    for m in range(count_members(block, 0)):
        _read_rows(job, block, m, block.outgoing)
    return DONE


cdef inline void _write_rows(
    const Job* job, const Block* block, Py_ssize_t m, const double* rows
) noexcept nogil:
    """Copy member m's part of the block's `rows` to the output."""
    cdef Py_ssize_t t, n = job.chain.n_states, pitch = block.pitch, count = count_steps(block, m)
    cdef double* out = job.lattice + first_position(job, block, m) * n
    rows += row_offset(block, m, 0)
    if pitch == n:
        memcpy(out, rows, count * n * sizeof(double))
        return
    for t in range(count):
        unpad_row(rows + t * pitch, n, out + t * n)


cdef inline void _read_rows(
    const Job* job, const Block* block, Py_ssize_t m, double* rows
) noexcept nogil:
    cdef Py_ssize_t t, n = job.chain.n_states, pitch = block.pitch, count = count_steps(block, m)
    cdef const double* out = job.lattice + first_position(job, block, m) * n
    rows += row_offset(block, m, 0)
    if pitch == n:
        memcpy(rows, out, count * n * sizeof(double))
        return
    for t in range(count):
        pad_row(out + t * n, n, 0, rows + t * pitch)


cdef inline void _count_states(const Job* job, const Block* block, Py_ssize_t m) noexcept nogil:
    cdef const double* rows = block.incoming + row_offset(block, m, 0)
    cdef Py_ssize_t t, count = count_steps(block, m), stride = block.stride, pitch = block.pitch
    cdef Py_ssize_t position = first_position(job, block, m)
    cdef double* emission = job.counts.emission
    cdef Steps steps = job.steps
    if block.start == 0:
        _add_row(rows, stride, job.counts.start)
    if ends_here(block, m):
        _add_row(rows + (count - 1) * pitch, stride, job.counts.end)
    if emission != NULL:
        for t in range(count):
            _add_row(rows + t * pitch, stride, emission + row_at(steps, position + t) * stride)


cdef inline specialised _add_row(
    const double* row, Py_ssize_t stride, double* totals
) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(stride // LANES):
        store(totals + v * LANES, add(load(totals + v * LANES), load(row + v * LANES)))


cdef inline void _count_arcs(const Job* job, const Sweep* sweep, Py_ssize_t m) noexcept nogil:
    """columns[j, i] += outgoing[t - 1, i] * returning[t, j], for member m's steps in the block."""
    cdef const Block* block = &sweep.block
    cdef const Chain* chain = job.chain
    cdef Py_ssize_t first = 1 if block.start == 0 else 0
    cdef Py_ssize_t tile, n = chain.n_states
    cdef Operands pairs = Operands(
        left=sweep.returning + row_offset(block, m, first), left_row=1, left_step=block.pitch,
        right=block.outgoing + row_offset(block, m, first - 1), right_step=block.pitch,
        right_panel=PANEL_WIDTH, sources=NULL, depth=count_steps(block, m) - first,
        out=job.counts.columns, out_row=block.stride, onto_out=True,
    )
    if chain.weights.layout == DENSE:
        add_outer_products(pairs, n, block.stride // LANES)
        return
    for tile in range((n + TILE_ROWS - 1) // TILE_ROWS):
        _count_sparse_arcs(&chain.arcs, pairs, tile * TILE_ROWS, min((tile + 1) * TILE_ROWS, n))


cdef inline void _count_sparse_arcs(
    const Matrix* arcs, Operands pairs, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    """Count the arcs into a few states: as a tile if their sources lie close, else one by one."""
    cdef Py_ssize_t destination, arc, t, source, low = arcs.n_vectors, high = 0
    for arc in range(arcs.starts[first], arcs.starts[stop]):
        low = min(low, arcs.sources[arc] // LANES)
        high = max(high, arcs.sources[arc] // LANES + 1)
    if 0 < (high - low) * (stop - first) <= arcs.starts[stop] - arcs.starts[first]:
        pairs.left += first
        pairs.right += low * LANES
        pairs.out += first * pairs.out_row + low * LANES
        add_outer_products(pairs, stop - first, high - low)
        return
    for destination in range(first, stop):
        for t in range(pairs.depth):
            for arc in range(arcs.starts[destination], arcs.starts[destination + 1]):
                source = arcs.sources[arc]
                pairs.out[destination * pairs.out_row + source] += (
                    pairs.left[t * pairs.left_step + destination]
                    * pairs.right[t * pairs.right_step + source]
                )
