"""The Viterbi recursion over one window, for any number of states.

    incoming[t, j] = max over i of (outgoing[t - 1, i] + trans[i, j])
    outgoing[t, j] = incoming[t, j] + emit[t, j]

Each is a padded row per step and member. Unlike the reference, this keeps no back-pointers: the
way forward only adds and takes maxima, and `best_predecessor` finds a winner again when needed.
"""

from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

from hmmfast._kernels.dense.emissions cimport find_scores
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, SCORE_LIMIT, STOPPED, ChainView, EmissionView, Share, Status, has_stack
)
from hmmfast._kernels.dense.matrix cimport (
    DENSE, DIAGONALS, REGISTER_VECTORS, Matrix, RawMatrix, raw_cell
)
from hmmfast._kernels.dense.matrix_stack cimport (
    SCORES, MatrixCache, matrix_index, matrix_into, prepare_cache, raw_matrix
)
from hmmfast._kernels.dense.padded_row cimport row_max
from hmmfast._kernels.dense.possible_states cimport multiply_possible
from hmmfast._kernels.dense.product cimport (
    MAX_PLUS, fits_in_registers, max_plus, max_plus_from, multiply_diagonals, product_in_registers
)
from hmmfast._kernels.dense.viterbi.beam cimport prune
from hmmfast._kernels.dense.viterbi.shortlist cimport (
    Shortlist, max_plus_by_shortlist, prepare_shortlist, take_whole_steps
)
from hmmfast._kernels.dense.window cimport (
    Window, count_members, count_steps, find_member_scores, first_position, matrix_position,
    row_offset,
)
from hmmfast._native.arena cimport Arena, take_doubles
from hmmfast._native.platform cimport leading_zeros, lowest_bit, specialised
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, equal_bits, larger, less_bits, load, load_part, specialise, splat,
    store, vec,
)
from hmmfast._support.interrupts cimport must_stop


cdef struct StepScratch:
    Shortlist shortlist
    MatrixCache matrices
    double* spare  # two rows, for the beam


cdef inline void prepare_scratch(
    StepScratch* scratch, const Share* share, Arena* arena
) noexcept nogil:
    prepare_shortlist(&scratch.shortlist, share.chain, arena)
    prepare_cache(&scratch.matrices, share.chain, SCORES, arena)
    if share.beam_width > 0:
        scratch.spare = take_doubles(arena, 2 * share.chain.n_states)


cdef inline bint goes_by_diagonals(const Share* share) noexcept nogil:
    cdef const Matrix* trans = &share.chain.trans.scores
    return share.beam_width == 0 and trans.layout == DIAGONALS and trans.background == -INFINITY


cdef inline bint goes_in_registers(const Share* share) noexcept nogil:
    return share.beam_width == 0 and fits_in_registers(&share.chain.trans.scores)


cdef inline bint needs_incoming(const ChainView* chain) noexcept nogil:
    """Whether `best_predecessor` reads its `score`."""
    return chain.trans.log_columns != NULL


cdef inline Status advance(
    Share* share, Window* window, StepScratch* scratch, bint from_start, Py_ssize_t last_state
) noexcept nogil:
    """Compute the window's rows, from the start scores or from the step before it.

    If `last_state` isn't -1, only the cells that can lead to it at the last step are needed.
    """
    cdef const ChainView* chain = share.chain
    cdef Py_ssize_t m, count, n_members, t = from_start, n_steps = count_steps(window, 0)
    cdef uint64_t valid = ALL_LANES
    for m in range(count_members(window, 0)):
        find_member_scores(
            share, window, m, 0, from_start if goes_by_diagonals(share) else count_steps(window, m)
        )
        if from_start:
            _emit_row(chain, window, m, 0, chain.log_start, &valid)

    # The test of `valid` keeps a NaN from deciding which states are listed.
    while t < n_steps and valid == ALL_LANES:
        n_members, count = count_members(window, t), 0
        if goes_in_registers(share):
            count = take_whole_steps(&scratch.shortlist, chain, n_steps - t)
        if count > 0:
            specialise(
                chain.trans.scores.n_vectors, 1, REGISTER_VECTORS, _advance_in_registers,
                chain, window, t, t + count, &valid,
            )
        elif goes_by_diagonals(share):
            _step_along_diagonals(share, window, t, n_steps - 1 - t, last_state, &valid)
        elif _take_transitions(share, scratch, window, t, n_members):
            for m in range(n_members):
                _emit_row(chain, window, m, t, window.incoming + row_offset(window, m, t), &valid)
        else:
            return BAD_SCORE
        t += max(count, 1)
        if must_stop(&share.unchecked, max(count, n_members) * chain.step_work):
            return STOPPED
    return DONE if valid == ALL_LANES else BAD_SCORE


cdef inline specialised _advance_in_registers(
    int n_vectors,
    const ChainView* chain,
    const Window* window,
    Py_ssize_t first,
    Py_ssize_t stop,
    uint64_t* valid,
) noexcept nogil:
    cdef Py_ssize_t t, offset, stride = n_vectors * LANES
    cdef Py_ssize_t in_last_vector = chain.n_states - (n_vectors - 1) * LANES
    cdef uint64_t all_valid = valid[0]
    cdef vec[REGISTER_VECTORS] row
    cdef int v
    for t in range(first, stop):
        product_in_registers(
            MAX_PLUS, n_vectors, &chain.trans.scores, window.outgoing + (t - 1) * stride, row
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


cdef inline void _step_along_diagonals(
    const Share* share,
    Window* window,
    Py_ssize_t t,
    Py_ssize_t steps_left,
    Py_ssize_t last_state,
    uint64_t* valid,
) noexcept nogil:
    """One step, for only the states from which the jumps can reach `last_state` in `steps_left`."""
    cdef const Matrix* trans = &share.chain.trans.scores
    cdef Py_ssize_t first = 0, stop = trans.n_states
    if last_state >= 0:
        first = max(first, last_state - steps_left * trans.jumps[0]) // LANES * LANES
        stop = min(stop, last_state - steps_left * trans.jumps[trans.n_diagonals - 1] + 1)
    cdef Py_ssize_t row = t * window.pitch
    multiply_diagonals(
        MAX_PLUS, trans, window.outgoing + row - window.pitch, first // LANES,
        (stop + LANES - 1) // LANES, window.incoming + row,
    )

    cdef EmissionView view = share.emissions  # from state `first` on
    if view.cell_offsets != NULL:
        view.cell_offsets += first
    else:
        view.table += first * view.cell_bytes
    cdef const double* scores
    cdef Py_ssize_t position = first_position(share, window, 0) + t
    find_scores(view, stop - first, position, 1, 1, &scores, window.converted)
    row += first
    add_emission_row(stop - first, window.incoming + row, scores, window.outgoing + row, valid)


cdef inline bint _take_transitions(
    const Share* share, StepScratch* scratch, Window* window, Py_ssize_t t, Py_ssize_t n_members
) noexcept nogil:
    """Compute step t's incoming rows. False if a transition score is invalid."""
    cdef const ChainView* chain = share.chain
    cdef const Matrix* trans = &chain.trans.scores
    cdef double* before = window.outgoing + (t - 1) * window.pitch
    cdef double* incoming = window.incoming + t * window.pitch
    cdef Py_ssize_t m = 0, row, count
    if has_stack(chain):
        trans = matrix_into(&scratch.matrices, matrix_position(share, window, t))
        if not scratch.matrices.is_valid:
            return False
    if share.beam_width > 0:
        for m in range(n_members):
            row = m * window.stride
            count = prune(
                before + row, chain.n_states, share.beam_width, window.states, scratch.spare
            )
            if trans.layout == DENSE:
                max_plus_from(trans, before + row, window.states, count, False, incoming + row)
            else:
                _take_every_transition(trans, before + row, 1, incoming + row)
        return True

    while m < n_members and multiply_possible(
        MAX_PLUS, trans, before, window.scores[m * window.capacity + t], window.states, incoming
    ):
        before, incoming, m = before + window.stride, incoming + window.stride, m + 1
    if m < n_members and not max_plus_by_shortlist(
        &scratch.shortlist, chain, before, n_members - m, window.states, incoming
    ):
        _take_every_transition(trans, before, n_members - m, incoming)
    return True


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
    cdef double* outgoing = window.outgoing + row_offset(window, m, t)
    cdef const double* scores = window.scores[m * window.capacity + t]
    add_emission_row(chain.n_states, incoming, scores, outgoing, valid)


cdef inline specialised add_emission_row(
    Py_ssize_t count, const double* incoming, const double* scores, double* out, uint64_t* valid
) noexcept nogil:
    cdef Py_ssize_t v, at, last = (count - 1) // LANES * LANES
    cdef uint64_t all_valid = valid[0]
    for v in range(last // LANES):
        at = v * LANES
        store(out + at, add_emission(load(incoming + at), scores + at, LANES, &all_valid))
    store(out + last, add_emission(load(incoming + last), scores + last, count - last, &all_valid))
    valid[0] = all_valid


cdef inline vec add_emission(
    vec incoming, const double* scores, Py_ssize_t count, uint64_t* valid
) noexcept nogil:
    """Add `count` emission scores. One that is invalid clears its lane's bit in `valid`."""
    cdef vec emission = load_part(scores, count, -INFINITY)
    valid[0] &= less_bits(emission, splat(SCORE_LIMIT))
    return add(incoming, emission)


cdef inline Py_ssize_t best_last_state(
    const double* scores, const double* log_end, Py_ssize_t n_states, double* best_score
) noexcept nogil:
    """The lowest of the states that do best, counting `log_end` unless it is NULL."""
    cdef Py_ssize_t state, best = 0
    cdef double score, top = -INFINITY
    for state in range(n_states):
        score = scores[state] if log_end == NULL else scores[state] + log_end[state]
        best = state if score > top else best
        top = max(top, score)
    best_score[0] = top
    return best


cdef inline Py_ssize_t best_predecessor(
    const ChainView* chain,
    const double* before,
    Py_ssize_t position,
    Py_ssize_t state,
    double score,
) noexcept nogil:
    """The state in the row `before` from which `state` is best reached, with `score`."""
    if not needs_incoming(chain):
        return _best_arc(chain, before, position, state)
    cdef const double* column = chain.trans.log_columns + state * chain.stride
    cdef Py_ssize_t word, first, v, n_words = (chain.stride + 63) // 64
    cdef uint64_t matches
    # Matches are gathered 64 states at a time, which saves a hard-to-predict branch per vector.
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


cdef inline Py_ssize_t _best_arc(
    const ChainView* chain, const double* before, Py_ssize_t position, Py_ssize_t state
) noexcept nogil:
    """`best_predecessor` for a sparse matrix or for one of a stack, an arc at a time."""
    cdef const Matrix* arcs = &chain.trans.arcs
    cdef Py_ssize_t arc, source, best = 0, first = 0, stop = chain.n_states
    cdef double score, top = -INFINITY
    cdef RawMatrix raw = chain.stack.first
    if has_stack(chain):
        raw = raw_matrix(&chain.stack, matrix_index(&chain.stack, position))
    else:
        first, stop = arcs.starts[state], arcs.starts[state + 1]
    for arc in range(first, stop):
        source = arc if has_stack(chain) else arcs.sources[arc]
        score = raw_cell(raw, arc, state) if has_stack(chain) else arcs.values[arc]
        score = before[source] + score
        best = source if (score >= top if chain.highest_predecessor else score > top) else best
        top = max(top, score)
    return best
