"""The best path for any number of states, without a T x N table.

    path[t - 1] = argmax over i of (outgoing[t - 1, i] + trans[i, path[t]])

Only two windows of the rows of `recursion.pxd` are held. Each window is traced back as soon as it
is computed, from its best last state. That is a guess, which the next window's trace corrects.
Paths merge quickly, so the correction seldom reaches further; when it does, the older window is
computed again from its checkpoint. The result is always the exact path.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from hmmfast._kernels.dense.few_product cimport FEW_STATES
from hmmfast._kernels.dense.interface cimport DONE, NO_MEMORY, ChainView, Share, Status
from hmmfast._kernels.dense.viterbi.few_states cimport few_state_viterbi
from hmmfast._kernels.dense.viterbi.recursion cimport (
    StepScratch, advance, best_last_state, best_predecessor, goes_by_diagonals, goes_in_registers,
    needs_incoming, prepare_scratch,
)
from hmmfast._kernels.dense.window cimport (
    Window, count_members, count_steps, count_windows, ends_here, last_rows, new_window,
    next_group, resume_from, row_offset, save_checkpoint, take_rows,
)
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles


cdef struct Traceback:
    Window[2] windows  # window k of a sequence goes in windows[k % 2]
    StepScratch scratch
    double* checkpoints  # for each window, the outgoing rows of the step before it
    int32_t* entries  # for each window and member, the path's state at that step


cdef inline Status viterbi(Share* share) noexcept nogil:
    """Write each sequence's best path and its score. An impossible one's path is left undefined."""
    if share.chain.n_states <= FEW_STATES and share.beam_width == 0:
        return few_state_viterbi(share)

    cdef Arena arena = new_arena()
    cdef Traceback traceback
    cdef Window* window = &traceback.windows[0]
    # Along diagonals, computing a window again is cheap, so small windows do no harm.
    cdef bint by_diagonals = goes_by_diagonals(share)
    window[0] = new_window(share, by_diagonals or goes_in_registers(share), by_diagonals, &arena)
    take_rows(window, needs_incoming(share.chain), &arena)
    traceback.windows[1] = window[0]
    if window.max_windows > 1:
        take_rows(&traceback.windows[1], needs_incoming(share.chain), &arena)
    prepare_scratch(&traceback.scratch, share, &arena)
    traceback.checkpoints = take_doubles(&arena, window.max_windows * window.pitch)
    traceback.entries = <int32_t*>take(
        &arena, window.max_windows * window.max_members, sizeof(int32_t)
    )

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
        status = advance(share, window, &traceback.scratch, k == 0, -1)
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
                state = _entry(traceback, k, m)[0]
                _trace(share, previous, m, state, True, _entry(traceback, k - 1, m))
    return DONE


cdef inline Status _correct_old_windows(
    Share* share, Traceback* traceback, Py_ssize_t m
) noexcept nogil:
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
        status = advance(share, &alone, &traceback.scratch, k == 0, state)
        if status != DONE:
            return status
        _trace(share, &alone, 0, state, True, _entry(traceback, k, m))
    return DONE


cdef inline int32_t* _entry(Traceback* traceback, Py_ssize_t k, Py_ssize_t m) noexcept nogil:
    return traceback.entries + k * traceback.windows[0].max_members + m


cdef inline void _trace(
    Share* share,
    const Window* window,
    Py_ssize_t m,
    Py_ssize_t state,
    bint until_merged,
    int32_t* entry,
) noexcept nogil:
    """Write member m's path through the window, back from `state` at its last step."""
    cdef Py_ssize_t t, offset, first = window.members[m].first + window.start
    cdef int64_t* path = share.path + first
    for t in reversed(range(count_steps(window, m))):
        if until_merged and path[t] == state:
            return
        path[t] = state
        if window.start + t > 0:
            offset = row_offset(window, m, t)
            state = best_predecessor(
                share.chain,
                window.outgoing + offset - window.pitch,
                first + t,
                state,
                window.incoming[offset + state],
            )
    entry[0] = state
