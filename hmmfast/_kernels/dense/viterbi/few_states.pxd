"""The Viterbi recursion for up to eight states.

    best[t, j] = max over i of (best[t - 1, i] + trans[i, j]) + emit[t, j]

The trick: a step's back-pointers fit in one 64-bit word, in which bit `8 * i + j` says that state i
is a best predecessor of state j. The T words are kept in the path array, where the trace replaces
them with states, so no sequence needs scratch memory. Noting them costs little, since so small a
step leaves the CPU idle while it waits for the maxima. For the same reason, up to four sequences
of a batch (the runners) take their steps in turn.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from hmmfast._kernels.dense.emissions cimport find_scores
from hmmfast._kernels.dense.few_product cimport (
    FEW_PAIRS, FEW_STATES, FEW_VECTORS, FewMatrix, count_pairs, count_vectors, load_few_matrix,
    spread_sources,
)
from hmmfast._kernels.dense.interface cimport (
    BAD_SCORE, DONE, NO_MEMORY, STOPPED, ChainView, Share, Status, has_stack
)
from hmmfast._kernels.dense.matrix_stack cimport SCORES, MatrixCache, matrix_into, prepare_cache
from hmmfast._kernels.dense.padded_row cimport load_row
from hmmfast._kernels.dense.viterbi.recursion cimport (
    add_emission, add_emission_row, best_last_state
)
from hmmfast._kernels.dense.window cimport Member, next_member
from hmmfast._native.arena cimport Arena, new_arena, release
from hmmfast._native.platform cimport leading_zeros, lowest_bit, specialised
from hmmfast._native.vector cimport (
    ALL_LANES, LANES, add, equal_bits, larger, specialise, store, vec
)
from hmmfast._support.interrupts cimport must_stop


cdef enum:
    FEW_WINDOW_STEPS = 128
    MAX_RUNNERS = 4


cdef struct Runner:
    # A sequence that is under way.
    Member member
    Py_ssize_t position  # of its next step
    double[FEW_STATES] row  # the best score of each state
    const double* scores[FEW_WINDOW_STEPS]  # the emission rows of its next steps
    double[FEW_WINDOW_STEPS * FEW_STATES] converted


cdef inline Status few_state_viterbi(Share* share) noexcept nogil:
    cdef Arena arena = new_arena()
    cdef MatrixCache matrices
    prepare_cache(&matrices, share.chain, SCORES, &arena)
    cdef Status status = NO_MEMORY if arena.failed else _run(share, &matrices)
    release(&arena)
    return status


cdef inline Status _run(Share* share, MatrixCache* matrices) noexcept nogil:
    cdef Py_ssize_t max_runners = 1 if has_stack(share.chain) else MAX_RUNNERS
    cdef Runner[MAX_RUNNERS] places
    cdef Runner* runners[MAX_RUNNERS]  # those under way come first
    cdef Py_ssize_t r, count, n_runners = 0
    cdef uint64_t valid = ALL_LANES
    for r in range(MAX_RUNNERS):
        runners[r] = &places[r]
    while True:
        while n_runners < max_runners and _start_next(share, runners[n_runners], &valid):
            n_runners += 1
        if n_runners == 0:
            return DONE
        count = FEW_WINDOW_STEPS
        for r in range(n_runners):
            count = min(count, _steps_left(runners[r]))
        if has_stack(share.chain):
            _advance_runners(1, share, matrices, runners, count, &valid)
        else:
            specialise(
                n_runners, 1, MAX_RUNNERS, _advance_runners, share, NULL, runners, count, &valid
            )
        if valid != ALL_LANES or not matrices.is_valid:
            return BAD_SCORE
        if must_stop(&share.unchecked, n_runners * (count + 1) * share.chain.step_work):
            return STOPPED
        for r in reversed(range(n_runners)):
            if _steps_left(runners[r]) == 0:
                if not _finish(share, runners[r]):
                    return STOPPED
                n_runners -= 1
                runners[r], runners[n_runners] = runners[n_runners], runners[r]


cdef inline Py_ssize_t _steps_left(const Runner* runner) noexcept nogil:
    return runner.member.first + runner.member.length - runner.position


cdef inline bint _start_next(Share* share, Runner* runner, uint64_t* valid) noexcept nogil:
    """Take the first step of the share's next sequence. False at the end."""
    cdef const ChainView* chain = share.chain
    if not next_member(share, &runner.member):
        return False
    runner.position = runner.member.first + 1
    find_scores(
        share.emissions, chain.n_states, runner.member.first, 1, 1, runner.scores, runner.converted
    )
    add_emission_row(chain.n_states, chain.log_start, runner.scores[0], runner.row, valid)
    return True


cdef inline specialised _advance_runners(
    int n_runners,
    const Share* share,
    MatrixCache* matrices,  # NULL unless the transitions change
    Runner** runners,
    Py_ssize_t count,
    uint64_t* valid,
) noexcept nogil:
    cdef Py_ssize_t r, n = share.chain.n_states
    cdef Runner* runner
    for r in range(n_runners):
        runner = runners[r]
        find_scores(share.emissions, n, runner.position, 1, count, runner.scores, runner.converted)
    specialise(
        count_pairs(n), 1, FEW_PAIRS, _advance, n_runners, share, matrices, runners, count, valid
    )
    for r in range(n_runners):
        runners[r].position += count


cdef inline specialised _advance(
    int n_pairs,
    int n_runners,
    const Share* share,
    MatrixCache* matrices,
    Runner** runners,
    Py_ssize_t count,
    uint64_t* valid,
) noexcept nogil:
    """Carry each runner's row through `count` steps."""
    cdef int r, v, n_vectors = count_vectors(n_pairs)
    cdef Py_ssize_t t, in_last_vector = share.chain.n_states - (n_vectors - 1) * LANES
    cdef FewMatrix trans
    cdef vec[MAX_RUNNERS][FEW_VECTORS] best
    cdef vec[FEW_STATES] sources
    cdef int64_t* words[MAX_RUNNERS]
    cdef uint64_t word, all_valid = valid[0]
    if matrices == NULL:
        load_few_matrix(n_pairs, &share.chain.trans.scores, -INFINITY, &trans)
    for r in range(n_runners):
        words[r] = share.path + runners[r].position
        load_row(n_vectors, runners[r].row, best[r])
    for t in range(count):
        if matrices != NULL:
            load_few_matrix(
                n_pairs, matrix_into(matrices, runners[0].position + t), -INFINITY, &trans
            )
        for r in range(n_runners):
            word = 0
            spread_sources(n_pairs, best[r], sources)
            for v in range(n_vectors):
                _best_arcs(n_pairs, sources, &trans, v, &best[r][v], &word)
                best[r][v] = add_emission(
                    best[r][v],
                    runners[r].scores[t] + v * LANES,
                    LANES if v < n_vectors - 1 else in_last_vector,
                    &all_valid,
                )
            words[r][t] = word
    for r in range(n_runners):
        for v in range(n_vectors):
            store(runners[r].row + v * LANES, best[r][v])
    valid[0] = all_valid


cdef inline specialised _best_arcs(
    int n_pairs, const vec* sources, const FewMatrix* trans, int v, vec* best, uint64_t* word
) noexcept nogil:
    """The best score into each destination of vector v, and the bits of the arcs that give it."""
    cdef vec[FEW_STATES] arcs
    cdef int i
    for i in range(2 * n_pairs):
        arcs[i] = add(sources[i], trans.cells[i][v])
    best[0] = larger(arcs[0], arcs[1])
    for i in range(1, n_pairs):
        best[0] = larger(best[0], larger(arcs[2 * i], arcs[2 * i + 1]))
    for i in range(2 * n_pairs):
        word[0] |= equal_bits(arcs[i], best[0]) << (8 * i + v * LANES)


cdef inline bint _finish(Share* share, const Runner* runner) noexcept nogil:
    """Write a sequence's score and path. False if told to stop."""
    cdef Member member = runner.member
    cdef Py_ssize_t state = best_last_state(
        runner.row, share.chain.log_end, share.chain.n_states, &share.scores[member.index]
    )
    if share.scores[member.index] == -INFINITY:
        return True
    return _trace(share, share.path + member.first, member.length, state)


cdef inline bint _trace(
    Share* share, int64_t* path, Py_ssize_t length, Py_ssize_t state
) noexcept nogil:
    """Replace the words in `path` with the states, back from `state`. False if told to stop."""
    cdef uint64_t winners, bit_0_of_each_byte = 0x0101010101010101
    cdef bint highest = share.chain.highest_predecessor
    cdef Py_ssize_t t, start
    while length > 1:
        start = max(1, length - 65536)
        if share.chain.n_states == 2:
            for t in reversed(range(start, length)):
                # Bit j of `winners` is the predecessor of j, so only a shift depends on `state`.
                winners = path[t] >> 8 if highest else ~path[t]
                path[t] = state
                state = winners >> state & 1
        else:
            for t in reversed(range(start, length)):
                winners = <uint64_t>path[t] >> state & bit_0_of_each_byte
                path[t] = state
                state = (leading_zeros(winners) ^ 63 if highest else lowest_bit(winners)) >> 3
        if must_stop(&share.unchecked, 2 * (length - start)):
            return False
        length = start
    path[0] = state
    return True
