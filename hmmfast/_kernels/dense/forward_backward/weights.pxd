"""Turning a window's emission scores into the weights of `scaling.pxd`.

    emit[t, j] = exp(score[t, j] - log_scale[t]), where log_scale[t] is the step's best score

A table of scores has its weights ready. Other rows are packed end to end without padding, so that
no lane of the exponential is wasted.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from hmmfast._kernels.dense.emissions cimport row_at, space_out
from hmmfast._kernels.dense.forward_backward.scaling cimport exponentiate
from hmmfast._kernels.dense.interface cimport (
    SCORE_LIMIT, Share, EmissionView, closing_scores, opening_scores
)
from hmmfast._kernels.dense.window cimport (
    Window, count_steps, direction, ends_here, find_member_scores, first_position
)
from hmmfast._native.arena cimport Arena, take, take_doubles
from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, larger, largest, less_bits, load, load_part, splat, store, subtract,
    vec,
)


cdef struct EmissionWeights:
    # Indexed like `Window.scores`. A row is unpadded, but finite numbers follow it.
    const double** emit
    double* log_scales
    double* computed  # where rows are put that the table doesn't have ready
    double* edges  # for each member, its first and its last row


cdef inline EmissionWeights new_weights(
    const Share* share, const Window* window, Arena* arena
) noexcept nogil:
    cdef Py_ssize_t n_slots = window.max_members * window.capacity
    cdef EmissionWeights weights
    weights.emit = <const double**>take(arena, n_slots, sizeof(double*))
    weights.log_scales = take_doubles(arena, n_slots)
    weights.edges = take_doubles(arena, 2 * window.max_members * (window.stride + LANES))
    weights.computed = NULL
    if share.emissions.weights == NULL:
        weights.computed = take_doubles(arena, window.max_members * _computed_size(share, window))
    return weights


cdef inline bint weigh(
    const Share* share, Window* window, Py_ssize_t m, EmissionWeights weights
) noexcept nogil:
    """Find the weights of member m's steps in the window. False if a score is invalid."""
    cdef EmissionView emissions = share.emissions
    cdef Py_ssize_t t, n = share.chain.n_states, count = count_steps(window, m)
    cdef Py_ssize_t slot = m * window.capacity, position = first_position(share, window, m)
    cdef Py_ssize_t step = direction(share)
    cdef const double* row
    cdef double* computed
    if emissions.weights != NULL:
        for t in range(count):
            row = emissions.weights + row_at(emissions, position + t * step) * (n + 1)
            weights.emit[slot + t] = row
            weights.log_scales[slot + t] = row[n]
    else:
        find_member_scores(share, window, m, 0, count)
        computed = weights.computed + m * _computed_size(share, window)
        if not _weigh_rows(window.scores + slot, count, n, computed, weights.log_scales + slot):
            return False
        space_out(weights.emit + slot, count, computed, n * sizeof(double))

    # Start and end scores count as part of the first and last emission. As incoming weights,
    # tiny ones would fall below SMALLEST_EXACT and could give the sequence up.
    if window.start == 0:
        _weigh_edge(share, window, m, 0, weights)
    if ends_here(window, m) and closing_scores(share) != NULL and window.start + count > 1:
        _weigh_edge(share, window, m, count - 1, weights)
    return True


cdef inline Py_ssize_t _computed_size(const Share* share, const Window* window) noexcept nogil:
    """The doubles that one member's computed rows take."""
    return (window.capacity * share.chain.n_states // LANES + 3) * LANES


cdef inline bint _weigh_rows(
    const double** scores, Py_ssize_t count, Py_ssize_t n_states, double* out, double* log_scales
) noexcept nogil:
    cdef uint64_t valid = ALL_LANES
    if n_states <= LANES:
        _subtract_best(1, scores, count, n_states, out, log_scales, &valid)
    elif n_states <= 2 * LANES:
        _subtract_best(2, scores, count, n_states, out, log_scales, &valid)
    else:
        _subtract_best(
            (n_states + LANES - 1) // LANES, scores, count, n_states, out, log_scales, &valid
        )
    store(out + count * n_states, splat(0))
    exponentiate(out, count * n_states)
    return valid == ALL_LANES


cdef inline specialised _subtract_best(
    Py_ssize_t n_vectors,
    const double** scores,
    Py_ssize_t count,
    Py_ssize_t n_states,
    double* out,
    double* log_scales,
    uint64_t* valid,
) noexcept nogil:
    cdef Py_ssize_t t, v, last = (n_vectors - 1) * LANES
    cdef const double* row
    cdef vec x, tail, top
    cdef double best
    cdef uint64_t all_valid = valid[0]
    for t in range(count):
        row = scores[t]
        top = tail = load_part(row + last, n_states - last, -INFINITY)
        all_valid &= less_bits(tail, splat(SCORE_LIMIT))
        for v in range(n_vectors - 1):
            x = load(row + v * LANES)
            all_valid &= less_bits(x, splat(SCORE_LIMIT))
            top = larger(top, x)
        best = largest(top)
        log_scales[t] = best = best if best > -INFINITY else 0
        for v in range(n_vectors - 1):
            store(out + v * LANES, subtract(load(row + v * LANES), splat(best)))
        store(out + last, subtract(tail, splat(best)))
        out += n_states
    valid[0] = all_valid


cdef inline void _weigh_edge(
    const Share* share, Window* window, Py_ssize_t m, Py_ssize_t t, EmissionWeights weights
) noexcept nogil:
    cdef bint is_first = window.start + t == 0
    cdef bint is_last = window.start + t == window.members[m].length - 1
    cdef const double* opening = opening_scores(share) if is_first else NULL
    cdef const double* closing = closing_scores(share) if is_last else NULL
    cdef double* edge = weights.edges + (2 * m + is_first) * (window.stride + LANES)
    cdef Py_ssize_t v, slot = m * window.capacity + t, n = share.chain.n_states
    cdef vec x
    if share.emissions.weights != NULL:
        find_member_scores(share, window, m, t, 1)
    for v in range(window.stride // LANES):
        x = load_part(window.scores[slot] + v * LANES, n - v * LANES, -INFINITY)
        if opening != NULL:
            x = add(x, load(opening + v * LANES))
        if closing != NULL:
            x = add(x, load(closing + v * LANES))
        store(edge + v * LANES, x)
    weights.emit[slot] = edge
    _weigh_rows(weights.emit + slot, 1, window.stride, edge, weights.log_scales + slot)
