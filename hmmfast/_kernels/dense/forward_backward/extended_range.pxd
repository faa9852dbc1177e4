"""Forward and backward for the sequences that scaled weights can't do exactly.

Every weight here carries an exponent of its own, so a state can trail by any amount and lose no
precision. The recursions are those of `sweeps.pxd`, over the list of possible arcs.
"""

from libc.math cimport INFINITY, isnan
from libc.string cimport memcpy, memset

from hmmfast._kernels.dense.emissions cimport find_scores, row_at
from hmmfast._kernels.dense.forward_backward.extended_float cimport (
    Wide, from_log, narrow, normalised, product, ratio, to_log
)
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, LOG_ALPHA, LOG_BETA, NO_MEMORY, SCORE_LIMIT, STOPPED, Job, Status,
    closing_scores, is_filtering, must_stop, opening_scores, output_row, step_work,
)
from hmmfast._kernels.dense.matrix cimport Matrix
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles


cdef enum:
    CHECKPOINT_STEPS = 256
    ARC_WORK = 16  # what an arc costs here, in vectorised arcs


cdef struct WideArcs:
    const Matrix* lists
    Wide* weights


cdef struct Workspace:
    WideArcs forward  # in the order of the recursion, which is reversed for LOG_BETA
    WideArcs backward
    double* converted
    # Rows.
    Wide* emit
    Wide* incoming
    Wide* returning
    Wide* joint
    Wide* outgoing  # the step before a stretch of CHECKPOINT_STEPS, then that stretch
    Wide* checkpoints  # the step before each stretch
    # The sequence in hand.
    Py_ssize_t position  # of the step at which the recursion begins
    Py_ssize_t direction
    Py_ssize_t length
    double exponent  # of the power of two that the last outgoing row has been divided by


cdef inline Status redo_given_up(Job* job, bint smooth) noexcept nogil:
    """Redo each sequence whose score is NaN, as `posteriors` if `smooth`, else as `forward`."""
    cdef Py_ssize_t index, longest = 0, n = job.chain.n_states
    cdef bint reverse = job.output == LOG_BETA
    cdef Arena arena = new_arena()
    cdef Workspace work
    memset(&work, 0, sizeof(work))
    work.forward = _widen(&job.chain.reverse_arcs if reverse else &job.chain.arcs, &arena)
    work.converted = take_doubles(&arena, n)
    work.emit = _take_rows(&arena, 1, n)
    work.incoming = _take_rows(&arena, 1, n)
    work.joint = _take_rows(&arena, 1, n)
    work.outgoing = _take_rows(&arena, CHECKPOINT_STEPS + 1, n)
    if smooth:
        for index in range(job.first, job.stop):
            longest = max(longest, job.steps.lengths[index])
        work.backward = _widen(&job.chain.reverse_arcs, &arena)
        work.returning = _take_rows(&arena, 1, n)
        work.checkpoints = _take_rows(&arena, longest // CHECKPOINT_STEPS + 1, n)

    cdef Status status = NO_MEMORY if arena.failed else DONE
    for index in range(job.first, job.stop):
        if status != DONE or not isnan(job.scores[index]):
            continue
        work.length = job.steps.lengths[index]
        work.position = job.steps.firsts[index] + (work.length - 1 if reverse else 0)
        work.direction = -1 if reverse else 1
        status = _go_forward(job, &work, &job.scores[index])
        if status == DONE and smooth and job.scores[index] > -INFINITY:
            status = _go_back(job, &work)
    release(&arena)
    return status


cdef inline Wide* _take_rows(Arena* arena, Py_ssize_t count, Py_ssize_t n_states) noexcept nogil:
    return <Wide*>take(arena, count * n_states, sizeof(Wide))


cdef inline WideArcs _widen(const Matrix* lists, Arena* arena) noexcept nogil:
    cdef Wide* weights = <Wide*>take(arena, lists.n_cells, sizeof(Wide))
    cdef Py_ssize_t arc
    if not arena.failed:
        for arc in range(lists.n_cells):
            weights[arc] = from_log(lists.values[arc])
    return WideArcs(lists, weights)


cdef inline Status _go_forward(Job* job, Workspace* work, double* log_likelihood) noexcept nogil:
    cdef Py_ssize_t state, step, t = 0, n = job.chain.n_states
    cdef size_t row_bytes = n * sizeof(Wide)
    cdef Status status
    work.exponent = 0
    for step in range(work.length):
        if t == CHECKPOINT_STEPS:
            memcpy(work.outgoing, work.outgoing + t * n, row_bytes)
            if work.checkpoints != NULL:
                memcpy(work.checkpoints + step // t * n, work.outgoing, row_bytes)
            t = 0
        t += 1
        status = _step_forward(job, work, step, work.outgoing + t * n, True)
        if status != DONE:
            return status

    cdef Wide* last = work.outgoing + t * n
    if closing_scores(job) != NULL:
        for state in range(n):
            last[state] = product(last[state], from_log(closing_scores(job)[state]))
    log_likelihood[0] = to_log(_total(last, n), work.exponent)
    return DONE


cdef inline Status _step_forward(
    Job* job, Workspace* work, Py_ssize_t step, Wide* outgoing, bint write_output
) noexcept nogil:
    """Compute the row `outgoing` from the one that lies before it in memory."""
    cdef Py_ssize_t state, n = job.chain.n_states
    cdef double exponent_before = work.exponent
    if not _find_emission(job, work, step):
        return BAD_SCORE
    if step == 0:
        for state in range(n):
            work.incoming[state] = from_log(opening_scores(job)[state])
    else:
        _multiply(work.forward, outgoing - n, work.incoming)
    for state in range(n):
        outgoing[state] = product(work.incoming[state], work.emit[state])
    work.exponent += _centre(outgoing, n)

    cdef double* out
    if write_output and job.lattice != NULL:
        out = output_row(job, work.position + step * work.direction)
        if job.output == LOG_ALPHA:
            for state in range(n):
                out[state] = to_log(outgoing[state], work.exponent)
        elif job.output == LOG_BETA:
            for state in range(n):
                out[state] = to_log(work.incoming[state], exponent_before)
        elif is_filtering(job):
            _write_shares(outgoing, n, out)
    return STOPPED if must_stop(job, ARC_WORK * step_work(work.forward.lists)) else DONE


cdef inline Status _go_back(Job* job, Workspace* work) noexcept nogil:
    cdef Py_ssize_t stretch, first, t, count, n = job.chain.n_states
    for stretch in reversed(range((work.length - 1) // CHECKPOINT_STEPS + 1)):
        first = stretch * CHECKPOINT_STEPS
        count = min(CHECKPOINT_STEPS, work.length - first)
        if stretch > 0:
            memcpy(work.outgoing, work.checkpoints + stretch * n, n * sizeof(Wide))
        for t in range(count):
            if _step_forward(job, work, first + t, work.outgoing + (t + 1) * n, False) != DONE:
                return STOPPED
        for t in reversed(range(count)):
            _step_back(job, work, first + t, work.outgoing + (t + 1) * n)
            if must_stop(job, 2 * ARC_WORK * step_work(work.backward.lists)):
                return STOPPED
    return DONE


cdef inline void _step_back(
    Job* job, Workspace* work, Py_ssize_t step, const Wide* outgoing
) noexcept nogil:
    cdef Py_ssize_t state, n = job.chain.n_states, position = work.position + step
    cdef bint is_last = step == work.length - 1
    cdef Wide* beta = work.incoming
    cdef double* posterior = job.lattice + position * n if job.lattice != NULL else work.converted
    if is_last:
        for state in range(n):
            beta[state] = from_log(job.chain.log_end[state])
    else:
        _multiply(work.backward, work.returning, beta)
    for state in range(n):
        work.joint[state] = product(outgoing[state], beta[state])
    _write_shares(work.joint, n, posterior)

    if job.counts.columns != NULL:
        if step == 0:
            _add_to(job.counts.start, posterior, n)
        if is_last:
            _add_to(job.counts.end, posterior, n)
        else:
            _count_arcs(job, work, beta, posterior)
        if job.counts.emission != NULL:
            _add_to(
                job.counts.emission + row_at(job.steps, position) * job.chain.stride, posterior, n
            )

    _find_emission(job, work, step)
    for state in range(n):
        work.returning[state] = product(beta[state], work.emit[state])
    _centre(work.returning, n)


cdef inline void _count_arcs(
    Job* job, const Workspace* work, const Wide* beta, const double* posterior
) noexcept nogil:
    """Share each state's posterior among the arcs that leave it."""
    cdef const Matrix* lists = work.backward.lists
    cdef Py_ssize_t source, arc, destination
    cdef Wide weight
    for source in range(lists.n_states):
        if posterior[source] == 0:
            continue
        for arc in range(lists.starts[source], lists.starts[source + 1]):
            destination = lists.sources[arc]
            weight = product(work.returning[destination], work.backward.weights[arc])
            job.counts.columns[destination * job.chain.stride + source] += (
                posterior[source] * ratio(weight, beta[source])
            )


cdef inline bint _find_emission(const Job* job, Workspace* work, Py_ssize_t step) noexcept nogil:
    """Set `work.emit`. False if a score is invalid."""
    cdef Py_ssize_t state, n = job.chain.n_states
    cdef const double* scores
    find_scores(job.steps, n, work.position + step * work.direction, 1, 1, &scores, work.converted)
    for state in range(n):
        if not scores[state] < SCORE_LIMIT:
            return False
        work.emit[state] = from_log(scores[state])
    work.exponent += _centre(work.emit, n)
    return True


cdef inline void _multiply(WideArcs arcs, const Wide* row, Wide* out) noexcept nogil:
    cdef const Matrix* lists = arcs.lists
    cdef Py_ssize_t state, arc
    cdef double top, total
    for state in range(lists.n_states):
        top, total = -INFINITY, 0
        for arc in range(lists.starts[state], lists.starts[state + 1]):
            top = max(top, row[lists.sources[arc]].exponent + arcs.weights[arc].exponent)
        for arc in range(lists.starts[state], lists.starts[state + 1]):
            total += narrow(product(row[lists.sources[arc]], arcs.weights[arc]), top)
        out[state] = normalised(total, top)


cdef inline double _top_exponent(const Wide* row, Py_ssize_t n_states) noexcept nogil:
    cdef double top = -INFINITY
    cdef Py_ssize_t state
    for state in range(n_states):
        top = max(top, row[state].exponent)
    return top


cdef inline double _centre(Wide* row, Py_ssize_t n_states) noexcept nogil:
    """Subtract the largest exponent from all, and return it, so that it can't swamp small ones."""
    cdef double top = _top_exponent(row, n_states)
    cdef Py_ssize_t state
    if top == -INFINITY:
        return 0
    for state in range(n_states):
        row[state].exponent -= top
    return top


cdef inline Wide _total(const Wide* row, Py_ssize_t n_states) noexcept nogil:
    cdef double total = 0, top = _top_exponent(row, n_states)
    cdef Py_ssize_t state
    for state in range(n_states):
        total += narrow(row[state], top)
    return Wide(total, top)


cdef inline void _write_shares(const Wide* row, Py_ssize_t n_states, double* out) noexcept nogil:
    cdef Wide total = _total(row, n_states)
    cdef Py_ssize_t state
    for state in range(n_states):
        out[state] = ratio(row[state], total) if total.mantissa > 0 else 0


cdef inline void _add_to(double* totals, const double* row, Py_ssize_t n_states) noexcept nogil:
    cdef Py_ssize_t state
    for state in range(n_states):
        totals[state] += row[state]
