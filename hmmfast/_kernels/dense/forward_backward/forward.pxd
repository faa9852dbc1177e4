"""Log-likelihoods, and the (T, N) rows of the forward recursion as logs or probabilities.

    log_alpha[t, j] = log(incoming[t, j]) + the logs of what it has been divided by + score[t, j]

with `incoming` from `recursions.pxd`. Log beta is the same recursion from the last step to the
first, over the transposed matrix, and without the last term.
"""

from libc.math cimport INFINITY, NAN, isnan, log

from hmmfast._kernels.dense.forward_backward.recursions cimport (
    ScaledWindow, prepare_scaled, recurse_forward
)
from hmmfast._kernels.dense.forward_backward.scaling cimport SMALLEST_EXACT
from hmmfast._kernels.dense.forward_backward.weights cimport weigh
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, FILTERED, LOG_BETA, NO_MEMORY, ChainView, Share, Status, has_stack,
    opening_scores, output_row,
)
from hmmfast._kernels.dense.padded_row cimport row_sum
from hmmfast._kernels.dense.window cimport (
    Window, count_windows, count_members, count_steps, direction, ends_here, find_member_scores,
    first_position, last_rows, next_group, resume_from, row_offset,
)
from hmmfast._native.arena cimport Arena, new_arena, release
from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport LANES, add, load, load_part, splat, store_part, vec
from hmmfast._native.vector_math cimport log_of


cdef inline Status forward(Share* share) noexcept nogil:
    """Write each sequence's log-likelihood, and the rows that `share.output` names."""
    cdef Arena arena = new_arena()
    cdef ScaledWindow scaled
    prepare_scaled(&scaled, share, &arena)
    cdef Status status = NO_MEMORY if arena.failed else DONE
    while status == DONE and next_group(share, &scaled.window):
        status = _forward_group(share, &scaled)
    release(&arena)
    return status


cdef inline Status _forward_group(Share* share, ScaledWindow* scaled) noexcept nogil:
    cdef Window* window = &scaled.window
    cdef Py_ssize_t k, m
    cdef Status status
    for k in range(count_windows(window, 0)):
        status = forward_window(share, scaled, k)
        if status != DONE:
            return status
        for m in range(count_members(window, 0)):
            if scaled.was_raised[m]:
                share.scores[window.members[m].index] = NAN
            elif share.output_rows != NULL and share.output == FILTERED:
                _write_filtered(share, window, m)
            elif share.output_rows != NULL:
                _write_logs(share, scaled, m)
        if all_given_up(share, window):
            return DONE
    if share.last_row != NULL:
        _write_log_row(share, window, 0, count_steps(window, 0) - 1, 0, share.last_row)
    return DONE


cdef inline Status forward_window(Share* share, ScaledWindow* scaled, Py_ssize_t k) noexcept nogil:
    """Take the group through its window k, after window k - 1.

    Until a member ends, its place in `share.scores` holds the log of what its outgoing row has
    been divided by. Then it holds the log-likelihood.
    """
    cdef Window* window = &scaled.window
    cdef Py_ssize_t m, count, n = share.chain.n_states
    cdef double* score
    cdef double total
    window.start = k * window.capacity
    if k > 0:
        resume_from(window, last_rows(window))
    for m in range(count_members(window, 0)):
        if not weigh(share, window, m, scaled.weights):
            return BAD_SCORE
        if k == 0:
            scaled.was_raised[m] = False
        score = &share.scores[window.members[m].index]
        scaled.earlier_log_scales[m] = score[0] if k > 0 else -share.chain.trans.log_scale
        count = count_steps(window, m)
        scaled.log_scales[m] = count * share.chain.trans.log_scale + row_sum(
            scaled.weights.log_scales + m * window.capacity, count
        )
    cdef Status status = recurse_forward(share, scaled)
    if status != DONE:
        return status
    for m in range(count_members(window, 0)):
        score, count = &share.scores[window.members[m].index], count_steps(window, m)
        score[0] = scaled.earlier_log_scales[m] + scaled.log_scales[m]
        scaled.last_betas[m] = 0
        if ends_here(window, m):
            total = row_sum(window.outgoing + row_offset(window, m, count - 1), n)
            if total >= SMALLEST_EXACT:
                score[0] += log(total)
                scaled.last_betas[m] = 1 / total
            else:
                score[0] += -INFINITY if total == 0 else NAN
    return DONE


cdef inline bint all_given_up(const Share* share, const Window* window) noexcept nogil:
    cdef Py_ssize_t m
    for m in range(window.n_members):
        if not isnan(share.scores[window.members[m].index]):
            return False
    return True


cdef inline void _write_filtered(const Share* share, Window* window, Py_ssize_t m) noexcept nogil:
    cdef Py_ssize_t t, state, n = share.chain.n_states
    cdef double* out
    cdef const double* row
    cdef double total
    for t in range(count_steps(window, m)):
        row = window.outgoing + row_offset(window, m, t)
        out = output_row(share, first_position(share, window, m) + t)
        total = row_sum(row, n)
        for state in range(n):
            out[state] = row[state] / total if total > 0 else 0


cdef inline void _write_logs(const Share* share, ScaledWindow* scaled, Py_ssize_t m) noexcept nogil:
    cdef Window* window = &scaled.window
    cdef const ChainView* chain = share.chain
    cdef Py_ssize_t t, slot, position = first_position(share, window, m)
    cdef double log_scale = scaled.earlier_log_scales[m]
    for t in range(count_steps(window, m)):
        slot = m * window.capacity + t
        log_scale += scaled.matrix_log_scales[t] if has_stack(chain) else chain.trans.log_scale
        if scaled.factors[slot] != 1:
            log_scale -= log(scaled.factors[slot])
        _write_log_row(share, window, m, t, log_scale, output_row(share, position))
        log_scale += scaled.weights.log_scales[slot]
        position += direction(share)


cdef inline specialised _write_log_row(
    const Share* share, Window* window, Py_ssize_t m, Py_ssize_t t, double log_scale, double* out
) noexcept nogil:
    """Start from the incoming weights: the outgoing ones include the floor on emission weights."""
    cdef const double* incoming = window.incoming + row_offset(window, m, t)
    cdef Py_ssize_t v, slot = m * window.capacity + t, n = share.chain.n_states
    cdef vec logs
    if share.emissions.weights != NULL:
        find_member_scores(share, window, m, t, 1)
    for v in range(window.stride // LANES):
        if window.start + t == 0:
            logs = load(opening_scores(share) + v * LANES)
        else:
            logs = add(log_of(load(incoming + v * LANES)), splat(log_scale))
        if share.output != LOG_BETA:
            logs = add(logs, load_part(window.scores[slot] + v * LANES, n - v * LANES, 0))
        store_part(out + v * LANES, n - v * LANES, logs)
