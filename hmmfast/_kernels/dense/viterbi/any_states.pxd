"""The Viterbi recursion for any number of states.

    incoming[t, j] = max over i of (outgoing[t - 1, i] + trans[i, j])
    outgoing[t, j] = incoming[t, j] + emit[t, j]

The way forward only adds and takes maxima. The way back finds each winner again, at O(N) a step.

Only two blocks of rows are held. Each block is traced back as soon as it is computed, from its
best last state. That is a guess, which the next block's trace corrects. Paths merge quickly, so
the correction seldom reaches further; when it does, the older block is computed again from its
checkpoint. The result is always the exact path.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from hmmfast._kernels.dense.few_states cimport FEW_STATES
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, NO_MEMORY, STOPPED, Chain, Job, Status, must_stop, step_work
)
from hmmfast._kernels.dense.matrix cimport DENSE, REGISTER_VECTORS, Matrix
from hmmfast._kernels.dense.padded_row cimport row_max
from hmmfast._kernels.dense.product cimport (
    MAX_PLUS, TILE_ROWS, fits_in_registers, max_plus, max_plus_from, product_in_registers
)
from hmmfast._kernels.dense.viterbi.beam cimport prune
from hmmfast._kernels.dense.viterbi.few_states cimport (
    add_emission, add_emission_row, best_last_state, few_state_viterbi
)
from hmmfast._kernels.dense.viterbi.shortlist cimport max_plus_from_contenders
from hmmfast._kernels.dense.window cimport (
    Block, count_blocks, count_members, count_steps, ends_here, find_member_scores, last_rows,
    new_block, next_group, resume_from, row_offset, save_checkpoint, take_rows,
)
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles
from hmmfast._native.platform cimport leading_zeros, lowest_bit, specialised
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, equal_bits, larger, load, specialise, splat, store, vec
)


cdef enum:
    STEPS_BETWEEN_TRIALS = 24


cdef struct Shortlist:
    # Room for choosing the sources of a step.
    int32_t* states
    double* spare
    Py_ssize_t pause  # how many steps to take in full before trying a shortlist again


cdef struct Decoder:
    Block[2] blocks  # block k of a sequence goes in blocks[k % 2]
    Shortlist shortlist
    double* checkpoints  # for each block, the outgoing rows of the step before it
    int32_t* entries  # for each block and member, the path's state at that step


cdef inline Status viterbi(Job* job) noexcept nogil:
    """Write each sequence's best path and its score. An impossible one's path is left undefined."""
    if job.chain.n_states <= FEW_STATES and job.beam_width == 0:
        return few_state_viterbi(job)

    cdef Arena arena = new_arena()
    cdef Decoder decoder
    cdef Block* block = &decoder.blocks[0]
    block[0] = new_block(job, _goes_alone(job), &arena)
    decoder.blocks[1] = block[0]
    if block.max_blocks > 1:
        take_rows(&decoder.blocks[1], &arena)
    decoder.shortlist = new_shortlist(job, &arena)
    decoder.checkpoints = take_doubles(&arena, block.max_blocks * block.pitch)
    decoder.entries = <int32_t*>take(&arena, block.max_blocks * block.max_members, sizeof(int32_t))

    cdef Status status = NO_MEMORY if arena.failed else DONE
    cdef Py_ssize_t m
    while status == DONE and next_group(job, block):
        decoder.blocks[1].n_members = block.n_members
        status = _decode_group(job, &decoder)
        for m in range(block.n_members):
            if status == DONE and job.scores[block.members[m].index] > -INFINITY:
                status = _correct_old_blocks(job, &decoder, m)
    release(&arena)
    return status


cdef inline Shortlist new_shortlist(const Job* job, Arena* arena) noexcept nogil:
    cdef Py_ssize_t n = job.chain.n_states
    return Shortlist(<int32_t*>take(arena, n, sizeof(int32_t)), take_doubles(arena, 2 * n), 0)


cdef inline bint _goes_alone(const Job* job) noexcept nogil:
    """Whether each sequence is better off by itself, with its row in registers."""
    return job.beam_width == 0 and fits_in_registers(&job.chain.scores)


cdef inline Status advance(
    Job* job, Block* block, Shortlist* shortlist, bint from_start
) noexcept nogil:
    """Compute the block's rows, from the start scores or from the step before it."""
    cdef const Chain* chain = job.chain
    cdef Py_ssize_t t, m, n_members, n_steps = count_steps(block, 0)
    cdef uint64_t valid = ALL_LANES
    for m in range(count_members(block, 0)):
        find_member_scores(job, block, m, 0, count_steps(block, m))
        if from_start:
            _emit_row(chain, block, m, 0, chain.log_start, &valid)

    if _goes_alone(job):
        specialise(
            chain.scores.n_vectors, 1, REGISTER_VECTORS, _advance_alone,
            chain, block, from_start, &valid,
        )
        if must_stop(job, n_steps * step_work(&chain.scores)):
            return STOPPED
    else:
        for t in range(from_start, n_steps):
            if valid != ALL_LANES:  # a NaN must not decide which states are listed
                break
            n_members = count_members(block, t)
            _take_transitions(job, shortlist, block, t, n_members)
            for m in range(n_members):
                _emit_row(chain, block, m, t, block.incoming + row_offset(block, m, t), &valid)
            if must_stop(job, n_members * step_work(&chain.scores)):
                return STOPPED
    return DONE if valid == ALL_LANES else BAD_SCORE


cdef inline specialised _advance_alone(
    int n_vectors, const Chain* chain, const Block* block, Py_ssize_t first, uint64_t* valid
) noexcept nogil:
    cdef Py_ssize_t t, offset, stride = n_vectors * LANES
    cdef Py_ssize_t in_last_vector = chain.n_states - (n_vectors - 1) * LANES
    cdef uint64_t all_valid = valid[0]
    cdef vec[REGISTER_VECTORS] row
    cdef int v
    for t in range(first, count_steps(block, 0)):
        product_in_registers(
            MAX_PLUS, n_vectors, &chain.scores, block.outgoing + (t - 1) * stride, row
        )
        for v in range(n_vectors):
            offset = t * stride + v * LANES
            store(block.incoming + offset, row[v])
            row[v] = add_emission(
                row[v],
                block.scores[t] + v * LANES,
                LANES if v < n_vectors - 1 else in_last_vector,
                &all_valid,
            )
            store(block.outgoing + offset, row[v])
    valid[0] = all_valid


cdef inline void _take_transitions(
    const Job* job, Shortlist* shortlist, Block* block, Py_ssize_t t, Py_ssize_t n_members
) noexcept nogil:
    """Compute step t's incoming rows."""
    cdef const Matrix* trans = &job.chain.scores
    cdef double* before = block.outgoing + (t - 1) * block.pitch
    cdef double* incoming = block.incoming + t * block.pitch
    cdef Py_ssize_t m, row, count = 0, n = trans.n_states
    if job.beam_width > 0:
        for m in range(n_members):
            row = m * block.stride
            count = prune(before + row, n, job.beam_width, shortlist.states, shortlist.spare)
            if trans.layout == DENSE:
                max_plus_from(trans, before + row, shortlist.states, count, False, incoming + row)
            else:
                _take_every_transition(trans, before + row, 1, incoming + row)
    elif trans.layout == DENSE and shortlist.pause == 0:
        for m in range(n_members):
            row = m * block.stride
            count += max_plus_from_contenders(
                job.chain, before + row, shortlist.states, incoming + row
            )
        # Shortlists give up the group's shared reading of the matrix, which wide vectors need.
        if 8 * count > (3 if LANES > 4 and n_members >= TILE_ROWS else 6) * n * n_members:
            shortlist.pause = STEPS_BETWEEN_TRIALS
    else:
        _take_every_transition(trans, before, n_members, incoming)
        shortlist.pause = max(shortlist.pause - 1, 0)


cdef inline void _take_every_transition(
    const Matrix* trans, const double* before, Py_ssize_t n_rows, double* incoming
) noexcept nogil:
    cdef Py_ssize_t row, v, stride = trans.n_vectors * LANES
    cdef vec floor
    max_plus(trans, before, n_rows, incoming)
    if trans.background > -INFINITY:
        # Of all the arcs that were left out, only one from the best state can win.
        for row in range(n_rows):
            floor = splat(row_max(before + row * stride, stride) + trans.background)
            for v in range(row * trans.n_vectors, (row + 1) * trans.n_vectors):
                store(incoming + v * LANES, larger(load(incoming + v * LANES), floor))


cdef inline specialised _emit_row(
    const Chain* chain,
    const Block* block,
    Py_ssize_t m,
    Py_ssize_t t,
    const double* incoming,
    uint64_t* valid,
) noexcept nogil:
    cdef const double* scores = block.scores[m * block.capacity + t]
    add_emission_row(chain, incoming, scores, block.outgoing + row_offset(block, m, t), valid)


cdef inline Py_ssize_t best_predecessor(
    const Chain* chain, const double* before, Py_ssize_t state, double score
) noexcept nogil:
    """The state in the row `before` from which `state` is reached with `score`."""
    cdef const double* column = chain.log_columns + state * chain.stride
    cdef Py_ssize_t word, first, v, n_words = (chain.stride + 63) // 64
    cdef uint64_t matches
    # Sixty-four states at a time, so that where the winner lies seldom decides a branch.
    for word in range(n_words):
        first = 64 * (n_words - 1 - word if chain.highest_predecessor else word)
        matches = 0
        for v in range(min(64, chain.stride - first) // LANES):
            matches |= equal_bits(
                add(load(before + first + v * LANES), load(column + first + v * LANES)),
                splat(score),
            ) << v * LANES
        if matches == 0:
            continue
        if chain.highest_predecessor:
            return first + 63 - leading_zeros(matches)
        return first + lowest_bit(matches)
    return 0


cdef inline Status _decode_group(Job* job, Decoder* decoder) noexcept nogil:
    cdef const Chain* chain = job.chain
    cdef Py_ssize_t k, m, state
    cdef Block* block
    cdef Block* previous
    cdef Status status
    cdef double score
    for k in range(count_blocks(&decoder.blocks[0], 0)):
        block, previous = &decoder.blocks[k % 2], &decoder.blocks[1 - k % 2]
        block.start = k * block.capacity
        if k > 0:
            resume_from(block, last_rows(previous))
            save_checkpoint(block, decoder.checkpoints + k * block.pitch)
        status = advance(job, block, &decoder.shortlist, k == 0)
        if status != DONE:
            return status
        for m in range(count_members(block, 0)):
            state = best_last_state(
                block.outgoing + row_offset(block, m, count_steps(block, m) - 1),
                chain.log_end if ends_here(block, m) else NULL,
                chain.n_states,
                &score,
            )
            job.scores[block.members[m].index] = score
            if score > -INFINITY:
                _trace(job, block, m, state, False, _entry(decoder, k, m))
            if score > -INFINITY and k > 0:
                _trace(job, previous, m, _entry(decoder, k, m)[0], True, _entry(decoder, k - 1, m))
    return DONE


cdef inline Status _correct_old_blocks(Job* job, Decoder* decoder, Py_ssize_t m) noexcept nogil:
    """Make each block of member m's path end in the state that the next block comes from."""
    cdef Block alone = decoder.blocks[0]
    alone.members += m
    alone.n_members = 1
    cdef Py_ssize_t k, state
    cdef Status status
    for k in reversed(range(count_blocks(&alone, 0) - 1)):
        alone.start = k * alone.capacity
        state = _entry(decoder, k + 1, m)[0]
        if job.path[alone.members[0].first + alone.start + alone.capacity - 1] == state:
            continue
        if k > 0:
            resume_from(&alone, decoder.checkpoints + row_offset(&alone, m, k))
        status = advance(job, &alone, &decoder.shortlist, k == 0)
        if status != DONE:
            return status
        _trace(job, &alone, 0, state, True, _entry(decoder, k, m))
    return DONE


cdef inline int32_t* _entry(Decoder* decoder, Py_ssize_t k, Py_ssize_t m) noexcept nogil:
    return decoder.entries + k * decoder.blocks[0].max_members + m


cdef inline void _trace(
    Job* job, const Block* block, Py_ssize_t m, Py_ssize_t state, bint until_merged, int32_t* entry
) noexcept nogil:
    """Write member m's path through the block, back from `state` at its last step."""
    cdef int64_t* path = job.path + block.members[m].first + block.start
    cdef Py_ssize_t t, offset
    for t in reversed(range(count_steps(block, m))):
        if until_merged and path[t] == state:
            return
        path[t] = state
        if block.start + t > 0:
            offset = row_offset(block, m, t)
            state = best_predecessor(
                job.chain,
                block.outgoing + offset - block.pitch,
                state,
                block.incoming[offset + state],
            )
    entry[0] = state
