"""Posteriors (T, N) and expected counts: forward through every window, then backward.

    counts[i, j] = trans[i, j] * sum over t of (outgoing[t - 1, i] * returning[t, j])

with the rows of `recursions.pxd`. On the way back a window needs its outgoing rows again. When
posteriors are wanted, the rows wait in the output that they will become. Otherwise the window is
computed again from a checkpoint.
"""

from libc.math cimport NAN
from libc.string cimport memcpy

from hmmfast._kernels.dense.emissions cimport row_at
from hmmfast._kernels.dense.forward_backward.forward cimport all_given_up, forward_window
from hmmfast._kernels.dense.forward_backward.recursions cimport (
    ScaledWindow, prepare_scaled, recurse_backward, recurse_forward
)
from hmmfast._kernels.dense.forward_backward.scaling cimport HARMLESS_RETURN
from hmmfast._kernels.dense.forward_backward.weights cimport weigh
from hmmfast._kernels.dense.interface cimport (
    DONE, NO_MEMORY, STOPPED, ChainView, Share, Status, EmissionView, has_stack
)
from hmmfast._kernels.dense.matrix cimport DENSE, Matrix, dense_column
from hmmfast._kernels.dense.matrix_stack cimport (
    REVERSE_WEIGHTS, matrix_index, matrix_into, prepare_cache
)
from hmmfast._kernels.dense.padded_row cimport pad_row, row_sum, scale_row, unpad_row
from hmmfast._kernels.dense.product cimport PANEL_WIDTH, TILE_ROWS, Operands, add_outer_products
from hmmfast._kernels.dense.window cimport (
    Window, count_windows, count_members, count_steps, ends_here, first_position, next_group,
    resume_from, row_offset, save_checkpoint,
)
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles
from hmmfast._native.platform cimport specialised
from hmmfast._native.vector cimport LANES, add, larger, largest, load, splat, store, times, vec
from hmmfast._support.interrupts cimport must_stop


cdef struct Rescaling:
    Py_ssize_t window
    Py_ssize_t slot
    double factor


cdef struct History:
    double* checkpoints  # for each window, the outgoing rows of the step before it
    # A stack of the factors other than 1, for the windows whose rows wait in the output. It has
    # room for every step, but few steps are rescaled, and untouched memory costs nothing.
    Rescaling* rescalings
    Py_ssize_t n_rescalings


cdef inline Status posteriors(Share* share) noexcept nogil:
    """Write each sequence's log-likelihood and posteriors, and its counts onto zeros.

    A sequence that is impossible or given up adds nothing to them, or else sets `has_bad_counts`.
    """
    cdef Arena arena = new_arena()
    cdef ScaledWindow scaled
    cdef Window* window = &scaled.window
    cdef History history = History(NULL, NULL, 0)
    prepare_scaled(&scaled, share, &arena)
    prepare_cache(&scaled.reverse_matrices, share.chain, REVERSE_WEIGHTS, &arena)
    scaled.returning = take_doubles(&arena, (window.capacity + 1) * window.pitch)
    if window.max_windows > 1:
        history.checkpoints = take_doubles(&arena, window.max_windows * window.pitch)
        if share.output_rows != NULL:
            history.rescalings = <Rescaling*>take(
                &arena, _count_positions(share), sizeof(Rescaling)
            )

    cdef Status status = NO_MEMORY if arena.failed else DONE
    while status == DONE and next_group(share, window):
        status = _go_forward(share, &scaled, &history)
        if status == DONE and not all_given_up(share, window):
            status = _go_back(share, &scaled, &history)
    release(&arena)
    if status == DONE and share.counts.arcs != NULL and not has_stack(share.chain):
        _weigh_counts(share.chain, share.counts.arcs)
    return status


cdef inline void _weigh_counts(const ChainView* chain, double* counts) noexcept nogil:
    """Every term of an arc's count has that arc's weight as a factor."""
    cdef const Matrix* reverse = &chain.trans.reverse_weights
    cdef const Matrix* arcs = reverse.arcs
    cdef const double* weights
    cdef Py_ssize_t source, to, arc, n = chain.n_states
    for source in range(n):
        if reverse.layout == DENSE:
            weights = dense_column(reverse, source)
            for to in range(n):
                counts[to] *= weights[to * reverse.source_stride]
        else:
            arc = arcs.starts[source]
            for to in range(n):
                if arc < arcs.starts[source + 1] and arcs.sources[arc] == to:
                    counts[to] *= arcs.values[arc]
                    arc += 1
                elif counts[to] != 0:  # no such arc; writing only these leaves pages unmapped
                    counts[to] = 0
        counts += chain.stride


cdef inline Py_ssize_t _count_positions(const Share* share) noexcept nogil:
    cdef Py_ssize_t last = share.stop - 1
    cdef EmissionView view = share.emissions
    return view.firsts[last] + view.lengths[last] - view.firsts[share.first]


cdef inline Status _go_forward(Share* share, ScaledWindow* scaled, History* history) noexcept nogil:
    cdef Window* window = &scaled.window
    cdef Py_ssize_t k, m, n_windows = count_windows(window, 0)
    cdef Status status
    history.n_rescalings = 0
    for k in range(n_windows):
        status = forward_window(share, scaled, k)
        if status != DONE or all_given_up(share, window):
            return status
        if k > 0:
            save_checkpoint(window, history.checkpoints + k * window.pitch)
        if k < n_windows - 1 and share.output_rows != NULL:
            for m in range(count_members(window, 0)):
                _write_rows(share, window, m, window.outgoing)
                _push_factors(scaled, history, k, m)
    return DONE


cdef inline void _push_factors(
    const ScaledWindow* scaled, History* history, Py_ssize_t k, Py_ssize_t m
) noexcept nogil:
    cdef Py_ssize_t slot, first = m * scaled.window.capacity
    for slot in range(first, first + count_steps(&scaled.window, m)):
        if scaled.factors[slot] != 1:
            history.rescalings[history.n_rescalings] = Rescaling(k, slot, scaled.factors[slot])
            history.n_rescalings += 1


cdef inline void _pop_factors(ScaledWindow* scaled, History* history, Py_ssize_t k) noexcept nogil:
    cdef Py_ssize_t slot
    cdef Rescaling rescaling
    for slot in range(scaled.window.n_members * scaled.window.capacity):
        scaled.factors[slot] = 1
    while history.n_rescalings > 0 and history.rescalings[history.n_rescalings - 1].window == k:
        history.n_rescalings -= 1
        rescaling = history.rescalings[history.n_rescalings]
        scaled.factors[rescaling.slot] = rescaling.factor


cdef inline Status _go_back(Share* share, ScaledWindow* scaled, History* history) noexcept nogil:
    cdef Window* window = &scaled.window
    cdef Py_ssize_t k, m, n_windows = count_windows(window, 0)
    cdef Status status = DONE
    for k in reversed(range(n_windows)):
        if k < n_windows - 1:
            _carry_back(share, scaled)
            status = _restore(share, scaled, history, k)
        if status == DONE:
            status = recurse_backward(share, scaled)
        if status != DONE:
            return status
        for m in range(count_members(window, 0)):
            if scaled.was_raised[m]:
                _check_raising(share, scaled, m)
            if share.output_rows != NULL:
                _write_rows(share, window, m, window.incoming)
            if share.counts.arcs != NULL:
                _count_states(share, window, m)
                _count_arcs(share, scaled, m)
                if must_stop(&share.unchecked, count_steps(window, m) * share.chain.step_work):
                    return STOPPED
    return DONE


cdef inline void _check_raising(Share* share, ScaledWindow* scaled, Py_ssize_t m) noexcept nogil:
    """Give member m up if the weights that were raised in this window may have mattered."""
    cdef Window* window = &scaled.window
    cdef Py_ssize_t t, v, count = count_steps(window, m)
    cdef vec top = splat(0)
    for t in range(count):
        for v in range(window.stride // LANES):
            top = larger(top, load(scaled.returning + row_offset(window, m, t) + v * LANES))
    if largest(top) <= HARMLESS_RETURN:
        return
    share.scores[window.members[m].index] = NAN
    share.has_bad_counts |= share.counts.arcs != NULL and not ends_here(window, m)
    for t in range(count):
        scale_row(scaled.returning + row_offset(window, m, t), window.stride, 0)
        scale_row(window.incoming + row_offset(window, m, t), window.stride, 0)


cdef inline void _carry_back(const Share* share, ScaledWindow* scaled) noexcept nogil:
    """Make the window's first returning rows the ones that follow the window before it."""
    cdef Window* window = &scaled.window
    cdef Py_ssize_t m
    cdef double total
    cdef double* row
    for m in range(count_members(window, 0)):
        row = scaled.returning + row_offset(window, m, window.capacity)
        memcpy(row, scaled.returning + row_offset(window, m, 0), window.stride * sizeof(double))
        # This total is 1 but for rounding, which would otherwise add up over a long sequence.
        total = row_sum(window.incoming + row_offset(window, m, 0), share.chain.n_states)
        if total > 0:
            scale_row(row, window.stride, 1 / total)


cdef inline Status _restore(
    Share* share, ScaledWindow* scaled, History* history, Py_ssize_t k
) noexcept nogil:
    """Bring back window k's weights, factors and outgoing rows."""
    cdef Window* window = &scaled.window
    cdef Py_ssize_t m
    window.start = k * window.capacity
    if k > 0:
        resume_from(window, history.checkpoints + k * window.pitch)
    for m in range(count_members(window, 0)):
        weigh(share, window, m, scaled.weights)
    if share.output_rows == NULL:
        return recurse_forward(share, scaled)
    _pop_factors(scaled, history, k)
    for m in range(count_members(window, 0)):
        _read_rows(share, window, m, window.outgoing)
    return DONE


cdef inline void _write_rows(
    const Share* share, const Window* window, Py_ssize_t m, const double* rows
) noexcept nogil:
    """Copy member m's part of the window's `rows` to the output."""
    cdef Py_ssize_t t, n = share.chain.n_states, pitch = window.pitch
    cdef Py_ssize_t count = count_steps(window, m)
    cdef double* out = share.output_rows + first_position(share, window, m) * n
    rows += row_offset(window, m, 0)
    if pitch == n:
        memcpy(out, rows, count * n * sizeof(double))
        return
    for t in range(count):
        unpad_row(rows + t * pitch, n, out + t * n)


cdef inline void _read_rows(
    const Share* share, const Window* window, Py_ssize_t m, double* rows
) noexcept nogil:
    cdef Py_ssize_t t, n = share.chain.n_states, pitch = window.pitch
    cdef Py_ssize_t count = count_steps(window, m)
    cdef const double* out = share.output_rows + first_position(share, window, m) * n
    rows += row_offset(window, m, 0)
    if pitch == n:
        memcpy(rows, out, count * n * sizeof(double))
        return
    for t in range(count):
        pad_row(out + t * n, n, 0, rows + t * pitch)


cdef inline void _count_states(
    const Share* share, const Window* window, Py_ssize_t m
) noexcept nogil:
    cdef const double* rows = window.incoming + row_offset(window, m, 0)
    cdef Py_ssize_t t, count = count_steps(window, m), stride = window.stride, pitch = window.pitch
    cdef Py_ssize_t position = first_position(share, window, m)
    cdef double* emission = share.counts.emission
    cdef EmissionView emissions = share.emissions
    if window.start == 0:
        _add_row(rows, stride, share.counts.start)
    if ends_here(window, m):
        _add_row(rows + (count - 1) * pitch, stride, share.counts.end)
    if emission != NULL:
        for t in range(count):
            _add_row(rows + t * pitch, stride, emission + row_at(emissions, position + t) * stride)


cdef inline specialised _add_row(
    const double* row, Py_ssize_t stride, double* totals
) noexcept nogil:
    cdef Py_ssize_t v
    for v in range(stride // LANES):
        store(totals + v * LANES, add(load(totals + v * LANES), load(row + v * LANES)))


cdef inline void _count_arcs(const Share* share, ScaledWindow* scaled, Py_ssize_t m) noexcept nogil:
    """arcs[i, j] += outgoing[t - 1, i] * returning[t, j], for member m's steps in the window."""
    cdef const Window* window = &scaled.window
    cdef const Matrix* reverse = &share.chain.trans.reverse_weights
    cdef Py_ssize_t first = 1 if window.start == 0 else 0
    cdef Py_ssize_t tile, t, n = share.chain.n_states
    cdef Operands pairs = Operands(
        left=window.outgoing + row_offset(window, m, first - 1), left_row=1, left_step=window.pitch,
        right=scaled.returning + row_offset(window, m, first), right_step=window.pitch,
        right_panel=PANEL_WIDTH, sources=NULL, depth=count_steps(window, m) - first,
        out=share.counts.arcs, out_row=window.stride, onto_out=True,
    )
    if has_stack(share.chain):
        for t in range(first, count_steps(window, m)):
            _count_step(share, scaled, t)
    elif reverse.layout == DENSE:
        add_outer_products(pairs, n, window.stride // LANES)
    else:
        for tile in range((n + TILE_ROWS - 1) // TILE_ROWS):
            _count_sparse_arcs(
                reverse.arcs, pairs, tile * TILE_ROWS, min((tile + 1) * TILE_ROWS, n)
            )


cdef inline void _count_step(const Share* share, ScaledWindow* scaled, Py_ssize_t t) noexcept nogil:
    """Add to the counts of the matrix that leads into step t, weights included."""
    cdef const Window* window = &scaled.window
    cdef Py_ssize_t source, v, cell, position = first_position(share, window, 0) + t
    cdef const Matrix* trans = matrix_into(&scaled.matrices, position)
    cdef const double* returning = scaled.returning + t * window.pitch
    cdef double* counts = (
        share.counts.arcs + matrix_index(&share.chain.stack, position) * trans.n_cells
    )
    cdef vec outgoing, count
    for source in range(trans.n_states):
        outgoing = splat(window.outgoing[(t - 1) * window.pitch + source])
        for v in range(trans.n_vectors):
            cell = source * window.stride + v * LANES
            count = times(times(outgoing, load(returning + v * LANES)), load(trans.values + cell))
            if not share.chain.stack.is_per_step:
                count = add(count, load(counts + cell))
            store(counts + cell, count)


cdef inline void _count_sparse_arcs(
    const Matrix* reverse, Operands pairs, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    """Count the arcs out of a few states: as a tile if their ends lie close, else one by one."""
    cdef Py_ssize_t source, arc, t, to, low = reverse.n_vectors, high = 0
    for arc in range(reverse.starts[first], reverse.starts[stop]):
        low = min(low, reverse.sources[arc] // LANES)
        high = max(high, reverse.sources[arc] // LANES + 1)
    if 0 < (high - low) * (stop - first) <= reverse.starts[stop] - reverse.starts[first]:
        pairs.left += first
        pairs.right += low * LANES
        pairs.out += first * pairs.out_row + low * LANES
        add_outer_products(pairs, stop - first, high - low)
        return
    cdef double outgoing
    for source in range(first, stop):
        for t in range(pairs.depth):
            outgoing = pairs.left[t * pairs.left_step + source]
            for arc in range(reverse.starts[source], reverse.starts[source + 1] if outgoing else 0):
                to = reverse.sources[arc]
                pairs.out[source * pairs.out_row + to] += (
                    outgoing * pairs.right[t * pairs.right_step + to]
                )
