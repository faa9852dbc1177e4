"""Every cell of the Viterbi recursion: for explanations, n-best paths, streams and errors."""

from libc.math cimport INFINITY
from libc.stdint cimport int16_t

from hmmfast._kernels.dense.interface cimport (
    DONE, NO_MEMORY, STOPPED, Chain, Job, Status, Trellis, must_stop
)
from hmmfast._kernels.dense.matrix cimport ARCS
from hmmfast._kernels.dense.padded_row cimport pad_row, row_max, unpad_row
from hmmfast._kernels.dense.viterbi.any_states cimport (
    Shortlist, advance, best_predecessor, new_shortlist
)
from hmmfast._kernels.dense.window cimport (
    Block, count_blocks, count_steps, last_rows, new_block, next_group, resume_from
)
from hmmfast._native.arena cimport Arena, new_arena, release


cdef inline Status fill_trellis(Job* job, Trellis* trellis) noexcept nogil:
    """Fill in what was asked for, for the job's one sequence."""
    cdef Arena arena = new_arena()
    cdef Block block = new_block(job, True, &arena)
    cdef Shortlist shortlist = new_shortlist(job, &arena)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    trellis.dead_step = -1
    if status == DONE and next_group(job, &block):
        status = _fill(job, trellis, &block, &shortlist)
    release(&arena)
    return status


cdef inline Status _fill(
    Job* job, Trellis* trellis, Block* block, Shortlist* shortlist
) noexcept nogil:
    cdef Py_ssize_t k, t, step, n = job.chain.n_states
    cdef const double* row = NULL
    cdef Status status
    if trellis.resumes:
        pad_row(trellis.last_scores, n, -INFINITY, block.outgoing - block.pitch)
    for k in range(count_blocks(block, 0)):
        block.start = k * block.capacity
        if k > 0:
            resume_from(block, last_rows(block))
        status = advance(job, block, shortlist, k == 0 and not trellis.resumes)
        if status != DONE:
            return status
        for t in range(count_steps(block, 0)):
            step, row = block.start + t, block.outgoing + t * block.pitch
            if trellis.dead_step < 0 and row_max(row, block.stride) == -INFINITY:
                trellis.dead_step = step
            if job.lattice != NULL:
                unpad_row(row, n, job.lattice + step * n)
            if trellis.back_pointers != NULL:
                _point_back(
                    job.chain, block, t, step > 0 or trellis.resumes,
                    trellis.back_pointers + step * n,
                )
                if must_stop(job, n * n):
                    return STOPPED
    if trellis.last_scores != NULL:
        unpad_row(row, n, trellis.last_scores)
    return DONE


cdef inline void _point_back(
    const Chain* chain, const Block* block, Py_ssize_t t, bint has_step_before, int16_t* pointers
) noexcept nogil:
    cdef const double* incoming = block.incoming + t * block.pitch
    cdef const double* outgoing = block.outgoing + t * block.pitch
    cdef const double* before = outgoing - block.pitch
    cdef bint is_sparse = chain.arcs.layout == ARCS and 4 * chain.arcs.n_cells < (
        chain.n_states * chain.n_states
    )
    cdef Py_ssize_t state
    for state in range(chain.n_states):
        if not has_step_before or outgoing[state] == -INFINITY:
            pointers[state] = -1
        elif is_sparse:
            pointers[state] = _best_arc(chain, before, state, incoming[state])
        else:
            pointers[state] = best_predecessor(chain, before, state, incoming[state])


cdef inline Py_ssize_t _best_arc(
    const Chain* chain, const double* before, Py_ssize_t state, double score
) noexcept nogil:
    """Like `best_predecessor`, looking only at the possible arcs."""
    cdef Py_ssize_t arc, best = 0
    for arc in range(chain.arcs.starts[state], chain.arcs.starts[state + 1]):
        if before[chain.arcs.sources[arc]] + chain.arcs.values[arc] == score:
            best = chain.arcs.sources[arc]
            if not chain.highest_predecessor:
                break
    return best
