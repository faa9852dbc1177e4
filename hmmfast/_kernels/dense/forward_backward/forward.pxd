"""Log-likelihoods, and the rows of the forward recursion as logs or probabilities."""

from libc.math cimport INFINITY, NAN, isnan, log

from hmmfast._kernels.dense.forward_backward.recursions cimport Sweep, prepare_sweep, sweep_forward
from hmmfast._kernels.dense.forward_backward.scaling cimport SMALLEST_EXACT
from hmmfast._kernels.dense.forward_backward.weights cimport weigh
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, LOG_ALPHA, LOG_BETA, NO_MEMORY, NOTHING, Job, Status, is_filtering,
    opening_scores, output_row,
)
from hmmfast._kernels.dense.padded_row cimport row_sum
from hmmfast._kernels.dense.window cimport (
    Block, count_blocks, count_members, count_steps, direction, ends_here, find_member_scores,
    first_position, last_rows, next_group, resume_from, row_offset,
)
from hmmfast._native.arena cimport Arena, new_arena, release
from hmmfast._native.vector cimport LANES, add, load, load_part, splat, store_part, vec
from hmmfast._native.vector_math cimport log_of


cdef inline Status forward(Job* job) noexcept nogil:
    """Write each sequence's log-likelihood, and the rows that `job.output` names."""
    cdef Arena arena = new_arena()
    cdef Sweep sweep
    prepare_sweep(&sweep, job, &arena)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    while status == DONE and next_group(job, &sweep.block):
        status = _forward_group(job, &sweep)
    release(&arena)
    return status


cdef inline Status _forward_group(Job* job, Sweep* sweep) noexcept nogil:
    cdef Block* block = &sweep.block
    cdef Py_ssize_t k, m
    cdef Status status
    for k in range(count_blocks(block, 0)):
        status = forward_block(job, sweep, k)
        if status != DONE or all_given_up(job, block):
            return status
        for m in range(count_members(block, 0)):
            if is_filtering(job):
                _write_filtered(job, block, m)
            elif job.output != NOTHING:
                _write_logs(job, sweep, m)
    return DONE


cdef inline Status forward_block(Job* job, Sweep* sweep, Py_ssize_t k) noexcept nogil:
    """Take the group through its block k, after block k - 1.

    Until a member ends, its place in `job.scores` holds the log of what its outgoing row has
    been divided by. Then it holds the log-likelihood.
    """
    cdef Block* block = &sweep.block
    cdef Py_ssize_t m, count
    cdef double* score
    cdef double total
    block.start = k * block.capacity
    if k > 0:
        resume_from(block, last_rows(block))
    for m in range(count_members(block, 0)):
        if not weigh(job, block, m, sweep.weights):
            return BAD_SCORE
        score = &job.scores[block.members[m].index]
        sweep.earlier_log_scales[m] = score[0] if k > 0 else -job.chain.log_scale
        count = count_steps(block, m)
        sweep.log_scales[m] = count * job.chain.log_scale + row_sum(
            sweep.weights.log_scales + m * block.capacity, count
        )
    cdef Status status = sweep_forward(
        job, &job.chain.reverse_weights if job.output == LOG_BETA else &job.chain.weights, sweep
    )
    if status != DONE:
        return status
    for m in range(count_members(block, 0)):
        score, count = &job.scores[block.members[m].index], count_steps(block, m)
        score[0] = sweep.earlier_log_scales[m] + sweep.log_scales[m]
        sweep.last_betas[m] = 0
        if ends_here(block, m):
            total = row_sum(block.outgoing + row_offset(block, m, count - 1), job.chain.n_states)
            if total >= SMALLEST_EXACT:
                score[0] += log(total)
                sweep.last_betas[m] = 1 / total
            else:
                score[0] += -INFINITY if total == 0 else NAN
    return DONE


cdef inline bint all_given_up(const Job* job, const Block* block) noexcept nogil:
    cdef Py_ssize_t m
    for m in range(block.n_members):
        if not isnan(job.scores[block.members[m].index]):
            return False
    return True


cdef inline void _write_filtered(const Job* job, Block* block, Py_ssize_t m) noexcept nogil:
    cdef Py_ssize_t t, state, n = job.chain.n_states
    cdef double* out
    cdef const double* row
    cdef double total
    for t in range(count_steps(block, m)):
        row = block.outgoing + row_offset(block, m, t)
        out = output_row(job, first_position(job, block, m) + t)
        total = row_sum(row, n)
        for state in range(n):
            out[state] = row[state] / total if total > 0 else 0


cdef inline void _write_logs(const Job* job, Sweep* sweep, Py_ssize_t m) noexcept nogil:
    """Write log alpha or log beta, from the incoming weights: no floor has touched those."""
    cdef Block* block = &sweep.block
    cdef Py_ssize_t t, v, slot, n = job.chain.n_states
    cdef double log_scale = sweep.earlier_log_scales[m]
    cdef const double* incoming
    cdef double* out
    cdef vec logs
    if job.steps.weights != NULL:
        find_member_scores(job, block, m, 0, count_steps(block, m))
    for t in range(count_steps(block, m)):
        slot, incoming = m * block.capacity + t, block.incoming + row_offset(block, m, t)
        out = output_row(job, first_position(job, block, m) + t * direction(job))
        log_scale += job.chain.log_scale
        if sweep.factors[slot] != 1:
            log_scale -= log(sweep.factors[slot])
        for v in range(block.stride // LANES):
            if block.start + t == 0:
                logs = load(opening_scores(job) + v * LANES)
            else:
                logs = add(log_of(load(incoming + v * LANES)), splat(log_scale))
            if job.output == LOG_ALPHA:
                logs = add(logs, load_part(block.scores[slot] + v * LANES, n - v * LANES, 0))
            store_part(out + v * LANES, n - v * LANES, logs)
        log_scale += sweep.weights.log_scales[slot]
