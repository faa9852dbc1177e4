"""Every cell of the Viterbi recursion: for explanations, n-best paths, streams and errors.

    scores[t, j] = outgoing[t, j]
    back_pointers[t, j] = argmax over i of (outgoing[t - 1, i] + trans[i, j]), or -1

Both are (T, N). They are read off the windows of `recursion.pxd`, so they agree with its paths.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int16_t

from hmmfast._kernels.dense.interface cimport (
    DONE, NO_MEMORY, STOPPED, Share, Status, TrellisOutput
)
from hmmfast._kernels.dense.padded_row cimport pad_row, row_max, unpad_row
from hmmfast._kernels.dense.viterbi.recursion cimport (
    StepScratch, advance, best_predecessor, prepare_scratch
)
from hmmfast._kernels.dense.window cimport (
    Window, count_steps, count_windows, first_position, last_rows, new_window, next_group,
    resume_from, take_rows,
)
from hmmfast._native.arena cimport Arena, new_arena, release
from hmmfast._support.interrupts cimport must_stop


cdef inline Status fill_trellis(Share* share, TrellisOutput* trellis) noexcept nogil:
    """Fill in what was asked for, for the share's one sequence."""
    cdef Arena arena = new_arena()
    cdef Window window = new_window(share, True, False, &arena)
    cdef StepScratch scratch
    take_rows(&window, True, &arena)
    prepare_scratch(&scratch, share, &arena)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    trellis.dead_step = -1
    if status == DONE and next_group(share, &window):
        status = _fill(share, trellis, &window, &scratch)
    release(&arena)
    return status


cdef inline Status _fill(
    Share* share, TrellisOutput* trellis, Window* window, StepScratch* scratch
) noexcept nogil:
    cdef Py_ssize_t k, t, step, n = share.chain.n_states
    cdef const double* row = NULL
    cdef Status status
    if trellis.resumes:
        pad_row(trellis.last_scores, n, -INFINITY, window.outgoing - window.pitch)
    for k in range(count_windows(window, 0)):
        window.start = k * window.capacity
        if k > 0:
            resume_from(window, last_rows(window))
        status = advance(share, window, scratch, k == 0 and not trellis.resumes, -1)
        if status != DONE:
            return status
        for t in range(count_steps(window, 0)):
            step, row = window.start + t, window.outgoing + t * window.pitch
            if trellis.dead_step < 0 and row_max(row, window.stride) == -INFINITY:
                trellis.dead_step = step
            if share.output_rows != NULL:
                unpad_row(row, n, share.output_rows + step * n)
            if trellis.back_pointers != NULL:
                _point_back(
                    share, window, t, step > 0 or trellis.resumes, trellis.back_pointers + step * n
                )
                if must_stop(&share.unchecked, share.chain.step_work):
                    return STOPPED
    if trellis.last_scores != NULL:
        unpad_row(row, n, trellis.last_scores)
    return DONE


cdef inline void _point_back(
    const Share* share, const Window* window, Py_ssize_t t, bint has_step_before, int16_t* pointers
) noexcept nogil:
    cdef const double* incoming = window.incoming + t * window.pitch
    cdef const double* outgoing = window.outgoing + t * window.pitch
    cdef Py_ssize_t state, position = first_position(share, window, 0) + t
    for state in range(share.chain.n_states):
        if has_step_before and outgoing[state] > -INFINITY:
            pointers[state] = best_predecessor(
                share.chain, outgoing - window.pitch, position, state, incoming[state]
            )
        else:
            pointers[state] = -1
