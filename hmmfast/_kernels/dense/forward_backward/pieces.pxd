"""Forward and backward for one long sequence of 2 to 8 states, in pieces side by side.

    outgoing[t, j] = factor[t] * emit[t, j] * sum over i of (outgoing[t - 1, i] * trans[i, j])

and back again as in `recursions.pxd`. With so few states a row can't fill the vectors, and each
step must wait for the one before. The trick: each lane takes a different piece of the sequence, so
a row is N vectors.

A piece doesn't know the rows at its ends. But most chains forget where they started, so it starts
from a flat row a margin of steps early, and likewise goes back from a margin late. At a seam, where
two pieces meet, both then have a forward row and a row of posteriors for the same step. If those
agree at every seam, the result is exact. If not, the pieces are given up.
"""

from libc.math cimport INFINITY, NAN, fabs, log
from libc.stdint cimport uint8_t
from libc.string cimport memset

from hmmfast._kernels.dense.emissions cimport find_scores, needs_converting, row_at
from hmmfast._kernels.dense.few_product cimport FEW_STATES
from hmmfast._kernels.dense.forward_backward.recursions cimport emit_backward, negligible
from hmmfast._kernels.dense.forward_backward.scaling cimport (
    HARMLESS_RETURN, SMALLEST_EXACT, any_lane, exponentiate, raised, to_weights, weights_below
)
from hmmfast._kernels.dense.interface cimport (
    DONE, NO_MEMORY, SCORE_LIMIT, STOPPED, ChainView, EmissionView, PieceRange, Share, Status
)
from hmmfast._kernels.dense.padded_row cimport row_max
from hmmfast._native.arena cimport Arena, new_arena, release, take, take_doubles
from hmmfast._native.platform cimport prefetch, rarely, specialised, standalone
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, ROUNDER, across, add, divide, exponent, lane_of, larger, largest, less_bits,
    load, scale, specialise, splat, subtract, times, times_plus, vec, where_less,
)
from hmmfast._native.vector_math cimport LN_2
from hmmfast._support.interrupts cimport must_stop


cdef extern from *:
    const double SEAM_TOLERANCE "1e-13"
    const double SMALLEST_TOTAL "0x1p-200"  # of an outgoing row


cdef enum:
    # A step's record is these vectors, then the outgoing row, then the emission weights.
    # On the way back, the posteriors take the place of the emission weights.
    FACTOR  # what the incoming row was multiplied by
    LOG_MASS  # the sum over the paths so far is MASS * exp(LOG_MASS)
    MASS
    OUTGOING


cdef struct Piece:
    Py_ssize_t origin  # the position of the first step that it reads, from which it counts steps
    Py_ssize_t first  # its own steps, whose results it writes
    Py_ssize_t stop
    bint is_counted  # False for one that only fills a lane, or gives a seam
    bint reads_start  # the sequence's first step
    bint reads_end
    const double** emit  # each step's emission scores, or a table's weights
    double* converted


cdef struct PieceGroup:
    Piece[LANES] pieces
    Py_ssize_t n_steps  # that each piece reads
    vec* records  # one for each step, and a spare one
    uint8_t* is_kept  # by step; the others write to the spare record, which stays in the cache
    vec[FEW_STATES * FEW_STATES] trans
    vec[FEW_STATES * FEW_STATES] arc_counts
    double[FEW_STATES] start  # weights
    double[FEW_STATES] end
    double start_log_scale
    double end_log_scale
    vec end_mass  # each piece's last row times the end weights, summed
    bint is_exact
    bint was_raised
    double[2 * FEW_STATES] seam  # the forward row and posteriors where the last piece ended


cdef inline Status sum_pieces(Share* share, PieceRange* pieces) noexcept nogil:
    """Sum these pieces of sequence `share.first`, and write their posteriors and counts."""
    cdef const ChainView* chain = share.chain
    cdef Py_ssize_t i, j, lane, n = chain.n_states
    cdef Arena arena = new_arena()
    cdef PieceGroup group
    group.n_steps = pieces.length + 2 * pieces.margin
    group.records = <vec*>take(&arena, (group.n_steps + 1) * (OUTGOING + 2 * n), sizeof(vec))
    group.is_kept = <uint8_t*>take(&arena, group.n_steps, 1)
    for lane in range(LANES):
        group.pieces[lane].emit = <const double**>take(&arena, group.n_steps, sizeof(double*))
        group.pieces[lane].converted = (
            take_doubles(&arena, group.n_steps * n) if needs_converting(share.emissions) else NULL
        )
    for i in range(n):
        for j in range(n):
            group.trans[i * n + j] = splat(chain.trans.weights.values[i * chain.stride + j])
            group.arc_counts[i * n + j] = splat(0)
    group.start_log_scale = _weigh_edge(chain, chain.log_start, group.start)
    group.end_log_scale = _weigh_edge(chain, chain.log_end, group.end)

    cdef Status status = NO_MEMORY if arena.failed else _sum_groups(share, pieces, &group)
    release(&arena)
    if share.counts.arcs != NULL:
        for i in range(n * n):
            group.arc_counts[i] = times(group.arc_counts[i], group.trans[i])
            for lane in range(LANES):
                share.counts.arcs[i // n * chain.stride + i % n] += lane_of(
                    &group.arc_counts[i], lane
                )
    return status


cdef inline double _weigh_edge(
    const ChainView* chain, const double* scores, double* weights
) noexcept nogil:
    cdef Py_ssize_t state
    for state in range(FEW_STATES):  # The chain may be laid out for a narrower build.
        weights[state] = scores[state] if state < chain.n_states else -INFINITY
    cdef double best = row_max(weights, FEW_STATES)
    best = best if best > -INFINITY else 0
    for state in range(FEW_STATES):
        weights[state] -= best
    exponentiate(weights, FEW_STATES)
    return best


cdef inline Status _sum_groups(Share* share, PieceRange* pieces, PieceGroup* group) noexcept nogil:
    # The piece before the range is summed too, for the sake of its seam.
    cdef Py_ssize_t lane, first = max(pieces.first - 1, 0), number = first
    pieces.log_likelihood = 0
    while number < pieces.stop:
        for lane in range(LANES):
            _find_piece(share, pieces, group.n_steps, number + lane, &group.pieces[lane])
        _go_forward(share, group, pieces.goes_back)
        if group.is_exact and pieces.goes_back:
            _go_back(share, group)
        elif group.was_raised:
            group.is_exact = False
        for lane in range(min(<Py_ssize_t>LANES, pieces.stop - number)):
            if not group.is_exact or not _joins(
                share.chain.n_states, group, lane, pieces.goes_back, number + lane > first
            ):
                pieces.log_likelihood = NAN
                return DONE
            if group.pieces[lane].is_counted:
                pieces.log_likelihood += _log_likelihood(share.chain, group, lane)
        number += LANES
        if must_stop(&share.unchecked, LANES * group.n_steps * share.chain.step_work):
            return STOPPED
    return DONE


cdef inline void _find_piece(
    const Share* share,
    const PieceRange* pieces,
    Py_ssize_t n_steps,
    Py_ssize_t number,
    Piece* piece,
) noexcept nogil:
    cdef EmissionView view = share.emissions
    cdef Py_ssize_t t, n = share.chain.n_states, length = view.lengths[share.first]
    cdef Py_ssize_t first = min(number, pieces.stop - 1) * pieces.length
    cdef Py_ssize_t origin = max(0, min(first - pieces.margin, length - n_steps))
    piece.origin = view.firsts[share.first] + origin
    piece.first, piece.stop = first - origin, min(first + pieces.length, length) - origin
    piece.is_counted = pieces.first <= number < pieces.stop
    piece.reads_start, piece.reads_end = origin == 0, origin + n_steps == length
    if view.weights == NULL:
        find_scores(view, n, piece.origin, 1, n_steps, piece.emit, piece.converted)
    else:
        for t in range(n_steps):
            piece.emit[t] = view.weights + row_at(view, piece.origin + t) * (n + 1)


cdef inline standalone _go_forward(
    const Share* share, PieceGroup* group, bint goes_back
) noexcept nogil:
    cdef Py_ssize_t lane, n_steps = group.n_steps if goes_back else 0
    memset(group.is_kept, goes_back, group.n_steps)
    for lane in range(LANES):
        n_steps = max(n_steps, group.pieces[lane].stop)
        group.is_kept[max(group.pieces[lane].first - 1, 0)] = True
        group.is_kept[group.pieces[lane].stop - 1] = True
    cdef bint has_weights = share.emissions.weights != NULL
    specialise(share.chain.n_states, 2, FEW_STATES, _forward, has_weights, group, n_steps)


cdef inline specialised _weigh(
    int n, bint has_weights, const PieceGroup* group, Py_ssize_t t, vec* record, vec* valid
) noexcept nogil:
    """Put step t's emission weights in its record, and their log scale as its LOG_MASS."""
    cdef const double* rows[LANES]
    cdef vec[FEW_STATES] emit
    cdef vec best, lesser
    cdef int j
    for j in range(LANES):
        rows[j] = group.pieces[j].emit[t]
        if n > 2 or LANES > 4:
            prefetch(rows[j] + 64)
    for j in range(n):
        emit[j] = across(rows, j)
    if has_weights:
        best = across(rows, n)
    else:
        best = emit[0]
        for j in range(n):
            valid[0] = where_less(emit[j], splat(SCORE_LIMIT), valid[0])
            best = larger(best, emit[j])
        for j in range(n):
            emit[j] = subtract(emit[j], best)
        if n == 2:  # one of the two weights is 1
            lesser = add(emit[0], emit[1])
            to_weights(1, &lesser)
            for j in range(n):
                emit[j] = larger(lesser, where_less(splat(-1e-300), emit[j], splat(1)))
        else:
            to_weights(n, emit)
    record[LOG_MASS] = best
    for j in range(n):
        record[OUTGOING + n + j] = emit[j]


cdef inline specialised _forward(
    int n, bint has_weights, PieceGroup* group, Py_ssize_t n_steps
) noexcept nogil:
    cdef vec[FEW_STATES] row, following
    cdef vec total, inexact, shift, valid = splat(1)
    cdef vec factor = splat(1), mass = splat(1), log_mass = splat(0)
    cdef vec* record = group.records
    cdef Py_ssize_t t
    cdef int j, size = OUTGOING + 2 * n
    _edge_rows(n, group, True, row)
    group.was_raised = False
    for t in range(n_steps):
        record = group.records + (t if group.is_kept[t] else group.n_steps) * size
        _weigh(n, has_weights, group, t, record, &valid)
        inexact = weights_below(row[0], SMALLEST_EXACT)
        for j in range(1, n):
            inexact = larger(inexact, weights_below(row[j], SMALLEST_EXACT))
        if rarely(any_lane(inexact)):
            group.was_raised = True
            for j in range(n):
                row[j] = raised(row[j])
        for j in range(n):
            record[OUTGOING + j] = row[j] = times(times(row[j], record[OUTGOING + n + j]), factor)
        record[FACTOR] = factor

        total = add(row[0], row[1])
        for j in range(1, n // 2):  # in pairs, since the next step waits for the factor
            total = add(total, add(row[2 * j], row[2 * j + 1]))
        if n % 2:
            total = add(total, row[n - 1])
        factor = divide(splat(1), total)
        _multiply(n, group.trans, n, 1, row, following)
        for j in range(n):
            row[j] = following[j]
        valid = where_less(splat(SMALLEST_TOTAL), total, valid)  # also 0 at an impossible step
        mass = times(mass, total)
        shift = exponent(mass)
        record[MASS] = mass = scale(mass, subtract(splat(ROUNDER), shift))
        log_mass = add(log_mass, times_plus(shift, splat(LN_2), record[LOG_MASS]))
        record[LOG_MASS] = log_mass

    _edge_rows(n, group, False, row)
    total = splat(0)
    for j in range(n):
        total = times_plus(record[OUTGOING + j], row[j], total)
    group.end_mass = times(total, factor)
    # An invalid score only gives the pieces up. The kernel that then runs reports it.
    group.is_exact = less_bits(splat(SMALLEST_TOTAL), times(valid, total)) == ALL_LANES


cdef inline specialised _edge_rows(
    int n, PieceGroup* group, bint is_start, vec* row
) noexcept nogil:
    """The start or end weights in the lanes that reach that end of the sequence, otherwise 1."""
    cdef double[FEW_STATES] flat = [1, 1, 1, 1, 1, 1, 1, 1]
    cdef const double* rows[LANES]
    cdef int i
    for i in range(LANES):
        rows[i] = flat
        if group.pieces[i].reads_start if is_start else group.pieces[i].reads_end:
            rows[i] = &group.start[0] if is_start else &group.end[0]
    for i in range(n):
        row[i] = across(rows, i)


cdef inline specialised _multiply(
    int n, const vec* trans, int source_stride, int stride, const vec* row, vec* out
) noexcept nogil:
    cdef int i, j
    for j in range(n):
        out[j] = times(row[0], trans[j * stride])
    for i in range(1, n):
        for j in range(n):
            out[j] = times_plus(row[i], trans[i * source_stride + j * stride], out[j])


cdef inline standalone _go_back(Share* share, PieceGroup* group) noexcept nogil:
    specialise(share.chain.n_states, 2, FEW_STATES, _backward, share, group)


cdef inline specialised _backward(int n, Share* share, PieceGroup* group) noexcept nogil:
    cdef int i, j, size = OUTGOING + 2 * n
    cdef vec* record = group.records + (group.n_steps - 1) * size
    cdef vec[FEW_STATES] beta, returning
    cdef vec outgoing, total = splat(0), top = splat(0)
    cdef double least = negligible(group.was_raised)
    cdef double[LANES] count_after, count_before  # a lane counts arcs into the steps between
    for i in range(LANES):
        count_after[i] = max(group.pieces[i].first - 1, 0)
        count_before[i] = group.pieces[i].stop if group.pieces[i].is_counted else 0
    _edge_rows(n, group, False, beta)
    for j in range(n):
        total = times_plus(record[OUTGOING + j], beta[j], total)
    for j in range(n):
        beta[j] = divide(beta[j], total)

    cdef const Piece* piece
    cdef double* out
    cdef Py_ssize_t t
    for t in reversed(range(group.n_steps)):
        for j in range(n):
            emit_backward(
                &beta[j], times(record[OUTGOING + n + j], record[FACTOR]), record[OUTGOING + j],
                least, <double*>&record[OUTGOING + n + j], <double*>&returning[j],
            )
            top = larger(top, beta[j])
        for j in range(n):
            returning[j] = beta[j]
        _multiply(n, group.trans, 1, n, returning, beta)
        for i in range(LANES if share.output_rows != NULL else 0):
            piece = &group.pieces[i]
            if piece.is_counted and piece.first <= t < piece.stop:
                out = share.output_rows + (piece.origin + t) * n
                prefetch(out - 64)
                for j in range(n):
                    out[j] = lane_of(&record[OUTGOING + n + j], i)
        if t > 0:
            record -= size
        if share.counts.arcs != NULL:
            for i in range(n):
                outgoing = where_less(load(count_after), splat(t), record[OUTGOING + i])
                outgoing = where_less(splat(t), load(count_before), outgoing)
                for j in range(n):
                    group.arc_counts[i * n + j] = times_plus(
                        outgoing, returning[j], group.arc_counts[i * n + j]
                    )
    group.is_exact = not group.was_raised or largest(top) <= HARMLESS_RETURN
    for i in range(LANES):
        if group.pieces[i].is_counted and share.counts.arcs != NULL:
            _count_states(n, share, group, i)


cdef inline specialised _count_states(
    int n, Share* share, const PieceGroup* group, int lane
) noexcept nogil:
    cdef const Piece* piece = &group.pieces[lane]
    cdef const vec* posteriors = group.records + OUTGOING + n
    cdef Py_ssize_t t, size = OUTGOING + 2 * n
    cdef EmissionView view = share.emissions
    cdef double* out
    cdef int j
    if share.counts.emission != NULL:
        for t in range(piece.first, piece.stop):
            out = share.counts.emission + row_at(view, piece.origin + t) * share.chain.stride
            for j in range(n):
                out[j] += lane_of(posteriors + t * size + j, lane)
    for j in range(n):
        if piece.first == 0:
            share.counts.start[j] += lane_of(posteriors + j, lane)
        if piece.stop == group.n_steps:
            share.counts.end[j] += lane_of(posteriors + (piece.stop - 1) * size + j, lane)


cdef inline bint _joins(
    Py_ssize_t n, PieceGroup* group, int lane, bint has_posteriors, bint has_seam
) noexcept nogil:
    """Whether a piece agrees with the seam before it. Its own end then becomes the seam."""
    cdef double[2 * FEW_STATES] entry
    cdef Py_ssize_t j
    if has_seam:
        _read_seam(n, group, lane, group.pieces[lane].first - 1, entry)
        for j in range(n):
            if not fabs(entry[j] - group.seam[j]) <= SEAM_TOLERANCE * entry[j]:
                return False
            if has_posteriors and not fabs(entry[n + j] - group.seam[n + j]) <= SEAM_TOLERANCE:
                return False
    _read_seam(n, group, lane, group.pieces[lane].stop - 1, group.seam)
    return True


cdef inline void _read_seam(
    Py_ssize_t n, const PieceGroup* group, int lane, Py_ssize_t t, double* seam
) noexcept nogil:
    cdef const vec* rows = group.records + t * (OUTGOING + 2 * n) + OUTGOING
    cdef double total = 0
    cdef Py_ssize_t j
    for j in range(n):
        total += lane_of(rows + j, lane)
    for j in range(n):
        seam[j], seam[n + j] = lane_of(rows + j, lane) / total, lane_of(rows + n + j, lane)


cdef inline double _log_likelihood(
    const ChainView* chain, const PieceGroup* group, int lane
) noexcept nogil:
    """The log of how much the sum over the paths grows in a piece's own steps."""
    cdef const Piece* piece = &group.pieces[lane]
    cdef Py_ssize_t size = OUTGOING + 2 * chain.n_states
    cdef double total = (piece.stop - piece.first) * chain.trans.log_scale
    total += _log_mass(group.records + (piece.stop - 1) * size, lane)
    if piece.first == 0:
        total += group.start_log_scale - chain.trans.log_scale
    else:
        total -= _log_mass(group.records + (piece.first - 1) * size, lane)
    if piece.stop == group.n_steps:
        total += group.end_log_scale + log(lane_of(&group.end_mass, lane))
    return total


cdef inline double _log_mass(const vec* record, int lane) noexcept nogil:
    return lane_of(record + LOG_MASS, lane) + log(lane_of(record + MASS, lane))
