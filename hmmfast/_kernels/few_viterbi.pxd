"""The Viterbi recursion for up to eight states.

So small a step is bound by latency. The scores stay in registers, and the winners are noted on
the way forward, where the CPU has time to spare: bit `8 * i + j` of a step's word says that
state i is a best predecessor of state j. The words wait in the path array that they turn into,
so no sequence needs any scratch memory.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint64_t

from hmmfast._kernels.few_states cimport (
    FEW_PAIRS, FEW_STATES, FEW_VECTORS, FewMatrix, count_pairs, count_vectors, load_few_matrix,
    spread_sources,
)
from hmmfast._kernels.job cimport (
    BAD_SCORE, DONE, SCORE_LIMIT, STOPPED, Chain, Job, Status, must_stop, step_work
)
from hmmfast._kernels.steps cimport find_scores
from hmmfast._kernels.vector cimport (
    ALL_LANES, LANES, add, equal_bits, larger, leading_zeros, less_bits, load, load_part,
    lowest_bit, specialise, specialised, splat, store, vec,
)


cdef enum:
    FEW_BLOCK_STEPS = 128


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


cdef inline Status few_state_viterbi(Job* job) noexcept nogil:
    cdef const Chain* chain = job.chain
    cdef const double* scores[FEW_BLOCK_STEPS]
    cdef double[FEW_BLOCK_STEPS * FEW_STATES] converted
    cdef double[FEW_STATES] row
    cdef Py_ssize_t index, first, length, start, count, state, n = chain.n_states
    cdef uint64_t valid = ALL_LANES
    for index in range(job.first, job.stop):
        first, length, start = job.steps.firsts[index], job.steps.lengths[index], 0
        if length == 0:
            job.scores[index] = 0
            continue
        while start < length:
            count = min(FEW_BLOCK_STEPS, length - start)
            find_scores(job.steps, n, first + start, 1, count, scores, converted)
            specialise(
                count_pairs(n), 1, FEW_PAIRS, _advance,
                chain, scores, count, start == 0, row, job.path + first + start, &valid,
            )
            if valid != ALL_LANES:
                return BAD_SCORE
            if must_stop(job, count * step_work(&chain.scores)):
                return STOPPED
            start += count
        state = best_last_state(row, chain.log_end, n, &job.scores[index])
        if job.scores[index] > -INFINITY and not _trace(job, job.path + first, length, state):
            return STOPPED
    return DONE


cdef inline specialised _advance(
    int n_pairs,
    const Chain* chain,
    const double** scores,
    Py_ssize_t count,
    bint from_start,
    double* row,
    int64_t* words,
    uint64_t* valid,
) noexcept nogil:
    """Carry `row`, the best score of each state, through `count` steps."""
    cdef int v, n_vectors = count_vectors(n_pairs)
    cdef Py_ssize_t t, in_last_vector = chain.n_states - (n_vectors - 1) * LANES
    cdef FewMatrix trans
    cdef vec[FEW_VECTORS] best
    cdef vec[FEW_STATES] sources
    cdef vec emission
    cdef uint64_t word, all_valid = valid[0]
    load_few_matrix(n_pairs, &chain.scores, -INFINITY, &trans)
    for v in range(n_vectors):
        best[v] = load((chain.log_start if from_start else row) + v * LANES)
    for t in range(count):
        word = 0
        if t > 0 or not from_start:
            spread_sources(n_pairs, best, sources)
            for v in range(n_vectors):
                _best_arcs(n_pairs, sources, &trans, v, &best[v], &word)
        words[t] = word
        for v in range(n_vectors):
            emission = load_part(
                scores[t] + v * LANES, LANES if v < n_vectors - 1 else in_last_vector, -INFINITY
            )
            all_valid &= less_bits(emission, splat(SCORE_LIMIT))
            best[v] = add(best[v], emission)
    for v in range(n_vectors):
        store(row + v * LANES, best[v])
    valid[0] = all_valid


cdef inline specialised _best_arcs(
    int n_pairs, const vec* sources, const FewMatrix* trans, int v, vec* best, uint64_t* word
) noexcept nogil:
    """The best score into each destination of vector v, and the bits of the arcs that give it."""
    cdef vec[FEW_STATES] arcs
    cdef int i
    for i in range(2 * n_pairs):
        arcs[i] = add(sources[i], trans.rows[i][v])
    best[0] = larger(arcs[0], arcs[1])
    for i in range(1, n_pairs):
        best[0] = larger(best[0], larger(arcs[2 * i], arcs[2 * i + 1]))
    for i in range(2 * n_pairs):
        word[0] |= equal_bits(arcs[i], best[0]) << (8 * i + v * LANES)


cdef inline bint _trace(
    Job* job, int64_t* path, Py_ssize_t length, Py_ssize_t state
) noexcept nogil:
    """Replace the words in `path` with the states, back from `state`. False if told to stop."""
    cdef uint64_t winners, bit_0_of_each_byte = 0x0101010101010101
    cdef bint highest = job.chain.highest_predecessor
    cdef Py_ssize_t t, start
    while length > 1:
        start = max(1, length - 65536)
        for t in reversed(range(start, length)):
            winners = <uint64_t>path[t] >> state & bit_0_of_each_byte
            path[t] = state
            state = (leading_zeros(winners) ^ 63 if highest else lowest_bit(winners)) >> 3
        if must_stop(job, 16 * (length - start)):
            return False
        length = start
    path[0] = state
    return True
