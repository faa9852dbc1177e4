"""Every cell of the Viterbi recursion: for explanations, n-best paths, streams and errors."""

from libc.math cimport INFINITY
from libc.stdint cimport int16_t

from hmmfast._kernels.dense.interface cimport (
    DONE, NO_MEMORY, STOPPED, ChainView, Share, Status, TrellisOutput
)
from hmmfast._kernels.dense.matrix cimport ARCS
from hmmfast._kernels.dense.padded_row cimport pad_row, row_max, unpad_row
from hmmfast._kernels.dense.viterbi.any_states cimport (
    Shortlist, advance, best_predecessor, new_shortlist
)
from hmmfast._kernels.dense.window cimport (
    Window, count_windows, count_steps, last_rows, new_window, next_group, resume_from
)
from hmmfast._native.arena cimport Arena, new_arena, release
from hmmfast._support.interrupts cimport must_stop


cdef inline Status fill_trellis(Share* share, TrellisOutput* trellis) noexcept nogil:
    """Fill in what was asked for, for the share's one sequence."""
    cdef Arena arena = new_arena()
    cdef Window window = new_window(share, True, &arena)
    cdef Shortlist shortlist = new_shortlist(share, &arena)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    trellis.dead_step = -1
    if status == DONE and next_group(share, &window):
        status = _fill(share, trellis, &window, &shortlist)
    release(&arena)
    return status


cdef inline Status _fill(
    Share* share, TrellisOutput* trellis, Window* window, Shortlist* shortlist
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
        status = advance(share, window, shortlist, k == 0 and not trellis.resumes)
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
                    share.chain, window, t, step > 0 or trellis.resumes,
                    trellis.back_pointers + step * n,
                )
                if must_stop(&share.unchecked, n * n):
                    return STOPPED
    if trellis.last_scores != NULL:
        unpad_row(row, n, trellis.last_scores)
    return DONE


cdef inline void _point_back(
    const ChainView* chain, const Window* window, Py_ssize_t t, bint has_step_before, int16_t* pointers
) noexcept nogil:
    cdef const double* incoming = window.incoming + t * window.pitch
    cdef const double* outgoing = window.outgoing + t * window.pitch
    cdef const double* before = outgoing - window.pitch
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
    const ChainView* chain, const double* before, Py_ssize_t state, double score
) noexcept nogil:
    """Like `best_predecessor`, looking only at the possible arcs."""
    cdef Py_ssize_t arc, best = 0
    for arc in range(chain.arcs.starts[state], chain.arcs.starts[state + 1]):
        if before[chain.arcs.sources[arc]] + chain.arcs.values[arc] == score:
            best = chain.arcs.sources[arc]
            if not chain.highest_predecessor:
                break
    return best
