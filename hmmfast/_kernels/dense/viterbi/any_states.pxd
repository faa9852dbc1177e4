"""The Viterbi recursion for any number of states.

    incoming[t, j] = max over i of (outgoing[t - 1, i] + trans[i, j])
    outgoing[t, j] = incoming[t, j] + emit[t, j]

The way forward only adds and takes maxima. The way back finds each winner again, at O(N) a step.

Only two windows of rows are held. Each window is traced back as soon as it is computed, from its
best last state. That is a guess, which the next window's trace corrects. Paths merge quickly, so
the correction seldom reaches further; when it does, the older window is computed again from its
checkpoint. The result is always the exact path.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint64_t

from hmmfast._kernels.dense.few_states cimport FEW_STATES
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, NO_MEMORY, STOPPED, ChainView, Share, Status, step_work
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
    Window, count_windows, count_members, count_steps, ends_here, find_member_scores, last_rows,
    new_window, next_group, resume_from, row_offset, save_checkpoint, take_rows,
)
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles
from hmmfast._native.platform cimport leading_zeros, lowest_bit, specialised
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, equal_bits, larger, load, specialise, splat, store, vec
)
from hmmfast._support.interrupts cimport must_stop


cdef enum:
    STEPS_BETWEEN_TRIALS = 24


cdef struct Shortlist:
    # Room for choosing the sources of a step.
    int32_t* states
    double* spare
    Py_ssize_t pause  # how many steps to take in full before trying a shortlist again


cdef struct Traceback:
    Window[2] windows  # window k of a sequence goes in windows[k % 2]
    Shortlist shortlist
    double* checkpoints  # for each window, the outgoing rows of the step before it
    int32_t* entries  # for each window and member, the path's state at that step


cdef inline Status viterbi(Share* share) noexcept nogil:
    """Write each sequence's best path and its score. An impossible one's path is left undefined."""
    if share.chain.n_states <= FEW_STATES and share.beam_width == 0:
        return few_state_viterbi(share)

    cdef Arena arena = new_arena()
    cdef Traceback traceback
    cdef Window* window = &traceback.windows[0]
    window[0] = new_window(share, _goes_alone(share), &arena)
    traceback.windows[1] = window[0]
    if window.max_windows > 1:
        take_rows(&traceback.windows[1], &arena)
    traceback.shortlist = new_shortlist(share, &arena)
    traceback.checkpoints = take_doubles(&arena, window.max_windows * window.pitch)
    traceback.entries = <int32_t*>take(&arena, window.max_windows * window.max_members, sizeof(int32_t))

    cdef Status status = NO_MEMORY if arena.failed else DONE
    cdef Py_ssize_t m
    while status == DONE and next_group(share, window):
        traceback.windows[1].n_members = window.n_members
        status = _decode_group(share, &traceback)
        for m in range(window.n_members):
            if status == DONE and share.scores[window.members[m].index] > -INFINITY:
                status = _correct_old_windows(share, &traceback, m)
    release(&arena)
    return status


cdef inline Shortlist new_shortlist(const Share* share, Arena* arena) noexcept nogil:
    cdef Py_ssize_t n = share.chain.n_states
    return Shortlist(<int32_t*>take(arena, n, sizeof(int32_t)), take_doubles(arena, 2 * n), 0)


cdef inline bint _goes_alone(const Share* share) noexcept nogil:
    """Whether each sequence is better off by itself, with its row in registers."""
    return share.beam_width == 0 and fits_in_registers(&share.chain.scores)


cdef inline Status advance(
    Share* share, Window* window, Shortlist* shortlist, bint from_start
) noexcept nogil:
    """Compute the window's rows, from the start scores or from the step before it."""
    cdef const ChainView* chain = share.chain
    cdef Py_ssize_t t, m, n_members, n_steps = count_steps(window, 0)
    cdef uint64_t valid = ALL_LANES
    for m in range(count_members(window, 0)):
        find_member_scores(share, window, m, 0, count_steps(window, m))
        if from_start:
            _emit_row(chain, window, m, 0, chain.log_start, &valid)

    if _goes_alone(share):
        specialise(
            chain.scores.n_vectors, 1, REGISTER_VECTORS, _advance_alone,
            chain, window, from_start, &valid,
        )
        if must_stop(&share.unchecked, n_steps * step_work(&chain.scores)):
            return STOPPED
    else:
        for t in range(from_start, n_steps):
            if valid != ALL_LANES:  # a NaN must not decide which states are listed
                break
            n_members = count_members(window, t)
            _take_transitions(share, shortlist, window, t, n_members)
            for m in range(n_members):
                _emit_row(chain, window, m, t, window.incoming + row_offset(window, m, t), &valid)
            if must_stop(&share.unchecked, n_members * step_work(&chain.scores)):
                return STOPPED
    return DONE if valid == ALL_LANES else BAD_SCORE


cdef inline specialised _advance_alone(
    int n_vectors, const ChainView* chain, const Window* window, Py_ssize_t first, uint64_t* valid
) noexcept nogil:
    cdef Py_ssize_t t, offset, stride = n_vectors * LANES
    cdef Py_ssize_t in_last_vector = chain.n_states - (n_vectors - 1) * LANES
    cdef uint64_t all_valid = valid[0]
    cdef vec[REGISTER_VECTORS] row
    cdef int v
    for t in range(first, count_steps(window, 0)):
        product_in_registers(
            MAX_PLUS, n_vectors, &chain.scores, window.outgoing + (t - 1) * stride, row
        )
        for v in range(n_vectors):
            offset = t * stride + v * LANES
            store(window.incoming + offset, row[v])
            row[v] = add_emission(
                row[v],
                window.scores[t] + v * LANES,
                LANES if v < n_vectors - 1 else in_last_vector,
                &all_valid,
            )
            store(window.outgoing + offset, row[v])
    valid[0] = all_valid


cdef inline void _take_transitions(
    const Share* share, Shortlist* shortlist, Window* window, Py_ssize_t t, Py_ssize_t n_members
) noexcept nogil:
    """Compute step t's incoming rows."""
    cdef const Matrix* trans = &share.chain.scores
    cdef double* before = window.outgoing + (t - 1) * window.pitch
    cdef double* incoming = window.incoming + t * window.pitch
    cdef Py_ssize_t m, row, count = 0, n = trans.n_states
    if share.beam_width > 0:
        for m in range(n_members):
            row = m * window.stride
            count = prune(before + row, n, share.beam_width, shortlist.states, shortlist.spare)
            if trans.layout == DENSE:
                max_plus_from(trans, before + row, shortlist.states, count, False, incoming + row)
            else:
                _take_every_transition(trans, before + row, 1, incoming + row)
    elif trans.layout == DENSE and shortlist.pause == 0:
        for m in range(n_members):
            row = m * window.stride
            count += max_plus_from_contenders(
                share.chain, before + row, shortlist.states, incoming + row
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
    const ChainView* chain,
    const Window* window,
    Py_ssize_t m,
    Py_ssize_t t,
    const double* incoming,
    uint64_t* valid,
) noexcept nogil:
    cdef const double* scores = window.scores[m * window.capacity + t]
    add_emission_row(chain, incoming, scores, window.outgoing + row_offset(window, m, t), valid)


cdef inline Py_ssize_t best_predecessor(
    const ChainView* chain, const double* before, Py_ssize_t state, double score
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


cdef inline Status _decode_group(Share* share, Traceback* traceback) noexcept nogil:
    cdef const ChainView* chain = share.chain
    cdef Py_ssize_t k, m, state
    cdef Window* window
    cdef Window* previous
    cdef Status status
    cdef double score
    for k in range(count_windows(&traceback.windows[0], 0)):
        window, previous = &traceback.windows[k % 2], &traceback.windows[1 - k % 2]
        window.start = k * window.capacity
        if k > 0:
            resume_from(window, last_rows(previous))
            save_checkpoint(window, traceback.checkpoints + k * window.pitch)
        status = advance(share, window, &traceback.shortlist, k == 0)
        if status != DONE:
            return status
        for m in range(count_members(window, 0)):
            state = best_last_state(
                window.outgoing + row_offset(window, m, count_steps(window, m) - 1),
                chain.log_end if ends_here(window, m) else NULL,
                chain.n_states,
                &score,
            )
            share.scores[window.members[m].index] = score
            if score > -INFINITY:
                _trace(share, window, m, state, False, _entry(traceback, k, m))
            if score > -INFINITY and k > 0:
                _trace(share, previous, m, _entry(traceback, k, m)[0], True, _entry(traceback, k - 1, m))
    return DONE


cdef inline Status _correct_old_windows(Share* share, Traceback* traceback, Py_ssize_t m) noexcept nogil:
    """Make each window of member m's path end in the state that the next window comes from."""
    cdef Window alone = traceback.windows[0]
    alone.members += m
    alone.n_members = 1
    cdef Py_ssize_t k, state
    cdef Status status
    for k in reversed(range(count_windows(&alone, 0) - 1)):
        alone.start = k * alone.capacity
        state = _entry(traceback, k + 1, m)[0]
        if share.path[alone.members[0].first + alone.start + alone.capacity - 1] == state:
            continue
        if k > 0:
            resume_from(&alone, traceback.checkpoints + row_offset(&alone, m, k))
        status = advance(share, &alone, &traceback.shortlist, k == 0)
        if status != DONE:
            return status
        _trace(share, &alone, 0, state, True, _entry(traceback, k, m))
    return DONE


cdef inline int32_t* _entry(Traceback* traceback, Py_ssize_t k, Py_ssize_t m) noexcept nogil:
    return traceback.entries + k * traceback.windows[0].max_members + m


cdef inline void _trace(
    Share* share, const Window* window, Py_ssize_t m, Py_ssize_t state, bint until_merged, int32_t* entry
) noexcept nogil:
    """Write member m's path through the window, back from `state` at its last step."""
    cdef int64_t* path = share.path + window.members[m].first + window.start
    cdef Py_ssize_t t, offset
    for t in reversed(range(count_steps(window, m))):
        if until_merged and path[t] == state:
            return
        path[t] = state
        if window.start + t > 0:
            offset = row_offset(window, m, t)
            state = best_predecessor(
                share.chain,
                window.outgoing + offset - window.pitch,
                state,
                window.incoming[offset + state],
            )
    entry[0] = state
