"""Forward and backward for the sequences that scaled weights can't do exactly.

    outgoing[t, j] = emit[t, j] * sum over i of (outgoing[t - 1, i] * trans[i, j])

and back again as in `recursions.pxd`, one arc at a time, on unpadded rows of N weights. The trick:
every weight carries an exponent of its own, so a state can fall any distance behind the best and
lose no precision. The way back recomputes the forward rows from a checkpoint every 256 steps.
"""

from libc.math cimport INFINITY, isnan
from libc.string cimport memcpy, memset

from hmmfast._kernels.dense.emissions cimport find_scores, row_at
from hmmfast._kernels.dense.forward_backward.extended_float cimport (
    Extended, from_log, to_double, normalised, product, ratio, to_log
)
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, FILTERED, LOG_ALPHA, LOG_BETA, NO_MEMORY, SCORE_LIMIT, STOPPED, Share, Status,
    closing_scores, has_stack, opening_scores, output_row,
)
from hmmfast._kernels.dense.matrix cimport (
    Matrix, RawMatrix, blank_matrix, list_arcs, raw_cell, transposed
)
from hmmfast._kernels.dense.matrix_stack cimport matrix_index, raw_matrix
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles
from hmmfast._support.interrupts cimport must_stop


cdef enum:
    CHECKPOINT_STEPS = 256
    ARC_WORK = 16  # what an arc costs here, in vectorised arcs


cdef struct ExtendedArcs:
    const Matrix* lists  # if the transitions change, every arc
    Extended* weights


cdef struct ExtendedWork:
    ExtendedArcs forward  # in the order of the recursion, which is reversed for LOG_BETA
    ExtendedArcs backward
    double* converted
    # Rows of N weights, named as in `recursions.pxd`.
    Extended* emit
    Extended* incoming
    Extended* returning
    Extended* joint  # outgoing * beta
    Extended* outgoing  # the step before a stretch of CHECKPOINT_STEPS, then that stretch
    Extended* checkpoints  # the step before each stretch
    # The sequence being summed.
    Py_ssize_t position  # of the step at which the recursion begins
    Py_ssize_t direction
    Py_ssize_t length
    double exponent  # of the power of two that the last outgoing row has been divided by


cdef inline Status redo_given_up(Share* share, bint goes_back) noexcept nogil:
    """Redo each sequence whose score is NaN, as `posteriors` if `goes_back`, else as `forward`."""
    cdef Py_ssize_t index, longest = 0, n = share.chain.n_states
    cdef bint reverse = share.output == LOG_BETA
    cdef Arena arena = new_arena()
    cdef ExtendedWork work
    memset(&work, 0, sizeof(work))
    cdef Matrix every_arc = blank_matrix(n, 1, -INFINITY)
    cdef const Matrix* arcs = &share.chain.trans.arcs
    cdef const Matrix* reverse_arcs = &share.chain.trans.reverse_arcs
    cdef double zero = 0
    if has_stack(share.chain):
        list_arcs(&every_arc, RawMatrix(<const char*>&zero, 0, 0, False), n * n, &arena)
        arcs = reverse_arcs = &every_arc
    work.forward = _extend(reverse_arcs if reverse else arcs, &arena)
    work.converted = take_doubles(&arena, n)
    work.emit = _take_rows(&arena, 1, n)
    work.incoming = _take_rows(&arena, 1, n)
    work.joint = _take_rows(&arena, 1, n)
    work.outgoing = _take_rows(&arena, CHECKPOINT_STEPS + 1, n)
    if goes_back:
        for index in range(share.first, share.stop):
            longest = max(longest, share.emissions.lengths[index])
        work.backward = _extend(reverse_arcs, &arena)
        work.returning = _take_rows(&arena, 1, n)
        work.checkpoints = _take_rows(&arena, longest // CHECKPOINT_STEPS + 1, n)

    cdef Status status = NO_MEMORY if arena.failed else DONE
    for index in range(share.first, share.stop):
        if status != DONE or not isnan(share.scores[index]):
            continue
        work.length = share.emissions.lengths[index]
        work.position = share.emissions.firsts[index] + (work.length - 1 if reverse else 0)
        work.direction = -1 if reverse else 1
        status = _go_forward(share, &work, &share.scores[index])
        if status == DONE and goes_back and share.scores[index] > -INFINITY:
            status = _go_back(share, &work)
    release(&arena)
    return status


cdef inline Extended* _take_rows(
    Arena* arena, Py_ssize_t count, Py_ssize_t n_states
) noexcept nogil:
    return <Extended*>take(arena, count * n_states, sizeof(Extended))


cdef inline ExtendedArcs _extend(const Matrix* lists, Arena* arena) noexcept nogil:
    cdef Extended* weights = <Extended*>take(arena, lists.n_cells, sizeof(Extended))
    cdef Py_ssize_t arc
    if not arena.failed:
        for arc in range(lists.n_cells):
            weights[arc] = from_log(lists.values[arc])
    return ExtendedArcs(lists, weights)


cdef inline bint _load_matrix(
    const Share* share, Py_ssize_t position, bint reverse, Extended* weights
) noexcept nogil:
    """If the transitions change, weigh those into `position`. False if a score is invalid."""
    if not has_stack(share.chain):
        return True
    cdef Py_ssize_t source, to, n = share.chain.n_states
    cdef RawMatrix raw = raw_matrix(&share.chain.stack, matrix_index(&share.chain.stack, position))
    if reverse:
        raw = transposed(raw)
    for to in range(n):
        for source in range(n):
            if not raw_cell(raw, source, to) < SCORE_LIMIT:
                return False
            weights[to * n + source] = from_log(raw_cell(raw, source, to))
    return True


cdef inline Status _go_forward(
    Share* share, ExtendedWork* work, double* log_likelihood
) noexcept nogil:
    cdef Py_ssize_t state, step, t = 0, n = share.chain.n_states
    cdef size_t row_bytes = n * sizeof(Extended)
    cdef Status status
    work.exponent = 0
    for step in range(work.length):
        if t == CHECKPOINT_STEPS:
            memcpy(work.outgoing, work.outgoing + t * n, row_bytes)
            if work.checkpoints != NULL:
                memcpy(work.checkpoints + step // t * n, work.outgoing, row_bytes)
            t = 0
        t += 1
        status = _step_forward(share, work, step, work.outgoing + t * n, True)
        if status != DONE:
            return status

    cdef Extended* last = work.outgoing + t * n
    if share.last_row != NULL:
        for state in range(n):
            share.last_row[state] = to_log(last[state], 0)
    if closing_scores(share) != NULL:
        for state in range(n):
            last[state] = product(last[state], from_log(closing_scores(share)[state]))
    log_likelihood[0] = to_log(_total(last, n), work.exponent)
    return DONE


cdef inline Status _step_forward(
    Share* share, ExtendedWork* work, Py_ssize_t step, Extended* outgoing, bint write_output
) noexcept nogil:
    """Compute the row `outgoing` from the one that lies before it in memory."""
    cdef Py_ssize_t state, n = share.chain.n_states
    cdef Py_ssize_t position = work.position + step * work.direction
    cdef bint reverse = work.direction < 0
    cdef double exponent_before = work.exponent
    if not _find_emission(share, work, step):
        return BAD_SCORE
    if step == 0:
        for state in range(n):
            work.incoming[state] = from_log(opening_scores(share)[state])
    elif not _load_matrix(share, position + reverse, reverse, work.forward.weights):
        return BAD_SCORE
    else:
        _multiply(work.forward, outgoing - n, work.incoming)
    for state in range(n):
        outgoing[state] = product(work.incoming[state], work.emit[state])
    work.exponent += _centre(outgoing, n)

    cdef double* out
    if write_output and share.output_rows != NULL:
        out = output_row(share, position)
        if share.output == LOG_ALPHA:
            for state in range(n):
                out[state] = to_log(outgoing[state], work.exponent)
        elif share.output == LOG_BETA:
            for state in range(n):
                out[state] = to_log(work.incoming[state], exponent_before)
        elif share.output == FILTERED:
            _write_fractions(outgoing, n, out)
    return STOPPED if must_stop(&share.unchecked, ARC_WORK * share.chain.step_work) else DONE


cdef inline Status _go_back(Share* share, ExtendedWork* work) noexcept nogil:
    cdef Py_ssize_t stretch, first, t, count, n = share.chain.n_states
    for stretch in reversed(range((work.length - 1) // CHECKPOINT_STEPS + 1)):
        first = stretch * CHECKPOINT_STEPS
        count = min(CHECKPOINT_STEPS, work.length - first)
        if stretch > 0:
            memcpy(work.outgoing, work.checkpoints + stretch * n, n * sizeof(Extended))
        for t in range(count):
            if _step_forward(share, work, first + t, work.outgoing + (t + 1) * n, False) != DONE:
                return STOPPED
        for t in reversed(range(count)):
            _step_back(share, work, first + t, work.outgoing + (t + 1) * n)
            if must_stop(&share.unchecked, 2 * ARC_WORK * share.chain.step_work):
                return STOPPED
    return DONE


cdef inline void _step_back(
    Share* share, ExtendedWork* work, Py_ssize_t step, const Extended* outgoing
) noexcept nogil:
    cdef Py_ssize_t state, row, n = share.chain.n_states, position = work.position + step
    cdef bint is_last = step == work.length - 1
    cdef Extended* beta = work.incoming
    cdef double* posterior = output_row(share, position) if share.output_rows else work.converted
    if is_last:
        for state in range(n):
            beta[state] = from_log(share.chain.log_end[state])
    else:
        _load_matrix(share, position + 1, True, work.backward.weights)
        _multiply(work.backward, work.returning, beta)
    for state in range(n):
        work.joint[state] = product(outgoing[state], beta[state])
    _write_fractions(work.joint, n, posterior)

    if share.counts.arcs != NULL:
        if step == 0:
            _add_to(share.counts.start, posterior, n)
        if is_last:
            _add_to(share.counts.end, posterior, n)
        else:
            _count_arcs(share, work, position + 1, beta, posterior)
        if share.counts.emission != NULL:
            row = row_at(share.emissions, position)
            _add_to(share.counts.emission + row * share.chain.stride, posterior, n)

    _find_emission(share, work, step)
    for state in range(n):
        work.returning[state] = product(beta[state], work.emit[state])
    _centre(work.returning, n)


cdef inline void _count_arcs(
    Share* share,
    const ExtendedWork* work,
    Py_ssize_t next_position,
    const Extended* beta,
    const double* posterior,
) noexcept nogil:
    """Share each state's posterior among the arcs that leave it."""
    cdef const Matrix* lists = work.backward.lists
    cdef Py_ssize_t source, arc, destination
    cdef Extended weight
    cdef double* counts = share.counts.arcs
    cdef Py_ssize_t stride = share.chain.stride, size = lists.n_states * stride
    if has_stack(share.chain):
        counts += matrix_index(&share.chain.stack, next_position) * size
        if share.chain.stack.is_per_step:
            memset(counts, 0, size * sizeof(double))
    for source in range(lists.n_states):
        if posterior[source] == 0:
            continue
        for arc in range(lists.starts[source], lists.starts[source + 1]):
            destination = lists.sources[arc]
            weight = product(work.returning[destination], work.backward.weights[arc])
            counts[source * stride + destination] += (
                posterior[source] * ratio(weight, beta[source])
            )


cdef inline bint _find_emission(
    const Share* share, ExtendedWork* work, Py_ssize_t step
) noexcept nogil:
    """Set `work.emit`. False if a score is invalid."""
    cdef Py_ssize_t state, n = share.chain.n_states
    cdef const double* scores
    cdef Py_ssize_t position = work.position + step * work.direction
    find_scores(share.emissions, n, position, 1, 1, &scores, work.converted)
    for state in range(n):
        if not scores[state] < SCORE_LIMIT:
            return False
        work.emit[state] = from_log(scores[state])
    work.exponent += _centre(work.emit, n)
    return True


cdef inline void _multiply(ExtendedArcs arcs, const Extended* row, Extended* out) noexcept nogil:
    cdef const Matrix* lists = arcs.lists
    cdef Py_ssize_t state, arc
    cdef double top, total
    for state in range(lists.n_states):
        top, total = -INFINITY, 0
        for arc in range(lists.starts[state], lists.starts[state + 1]):
            top = max(top, row[lists.sources[arc]].exponent + arcs.weights[arc].exponent)
        for arc in range(lists.starts[state], lists.starts[state + 1]):
            total += to_double(product(row[lists.sources[arc]], arcs.weights[arc]), top)
        out[state] = normalised(total, top)


cdef inline double _top_exponent(const Extended* row, Py_ssize_t n_states) noexcept nogil:
    cdef double top = -INFINITY
    cdef Py_ssize_t state
    for state in range(n_states):
        top = max(top, row[state].exponent)
    return top


cdef inline double _centre(Extended* row, Py_ssize_t n_states) noexcept nogil:
    """Subtract the largest exponent from all, and return it, so that it can't swamp small ones."""
    cdef double top = _top_exponent(row, n_states)
    cdef Py_ssize_t state
    if top == -INFINITY:
        return 0
    for state in range(n_states):
        row[state].exponent -= top
    return top


cdef inline Extended _total(const Extended* row, Py_ssize_t n_states) noexcept nogil:
    cdef double total = 0, top = _top_exponent(row, n_states)
    cdef Py_ssize_t state
    for state in range(n_states):
        total += to_double(row[state], top)
    return Extended(total, top)


cdef inline void _write_fractions(
    const Extended* row, Py_ssize_t n_states, double* out
) noexcept nogil:
    cdef Extended total = _total(row, n_states)
    cdef Py_ssize_t state
    for state in range(n_states):
        out[state] = ratio(row[state], total) if total.mantissa > 0 else 0


cdef inline void _add_to(double* totals, const double* row, Py_ssize_t n_states) noexcept nogil:
    cdef Py_ssize_t state
    for state in range(n_states):
        totals[state] += row[state]
