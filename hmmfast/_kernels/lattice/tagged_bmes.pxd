"""Viterbi over 256 states: a character's place in its word (S, M, E or B), times the word's tag.

    score[t][j] = max over i of (score[t-1][i] + log_arrive[j][i]) + log_emit[t][j]

summed in that order, over only the few states that can emit each step. Of the sources whose
complete sums tie, the lowest state wins.

The trick: M and E go on with a word, so their only sources are the M and B of the same tag. Only
S and B look at many sources, and those are the states that end a word.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint16_t


# A state is its place's first state plus its tag. The places come in the order S, M, E, B.
cdef enum:
    N_TAGS = 64
    FIRST_M = 64
    FIRST_B = 192
    N_STATES = 256

cdef struct EmittingStates:
    const uint8_t* states   # ascending
    const double* log_emit  # one per state
    uint16_t first_m, first_b, n_states  # where M and B begin in the list, and where it ends

# The scores of one step, as the next step reads them.
cdef struct TaggedSources:
    double by_state[N_STATES]           # only M and B are read
    double ending_scores[N_STATES + 1]  # of the S and E that can be reached
    int32_t ending_states[N_STATES + 1]


cdef inline bint ends_tagged_word(int state) noexcept nogil:
    return not state & FIRST_M


cdef inline double viterbi_tagged(
    const EmittingStates* steps,  # none is empty
    Py_ssize_t n_steps,        # at least 1
    const double* log_start,   # N_STATES
    const double* log_arrive,  # N_STATES x N_STATES, by target and then source
    double* scores,            # scratch: one per state of every step
    uint8_t* path,             # out: the state at each step
) noexcept nogil:
    """Write the best path and return its score."""
    cdef TaggedSources sources
    cdef const double* arrive
    cdef EmittingStates step = steps[0]
    cdef Py_ssize_t t, j, n_ended, winner = 0
    cdef double best, score
    for j in range(step.n_states):
        scores[j] = log_start[step.states[j]] + step.log_emit[j]
    for t in range(1, n_steps):
        n_ended = list_sources(step, scores, &sources)
        scores += step.n_states
        step = steps[t]
        for j in range(step.first_m):
            scores[j] = begin_word(&sources, n_ended, log_arrive, step.states[j]) + step.log_emit[j]
        for j in range(step.first_m, step.first_b):
            scores[j] = go_on(&sources, log_arrive, step.states[j]) + step.log_emit[j]
        for j in range(step.first_b, step.n_states):
            scores[j] = begin_word(&sources, n_ended, log_arrive, step.states[j]) + step.log_emit[j]

    cdef double path_score = scores[0]
    for j in range(1, step.n_states):
        winner += (j - winner) & -<Py_ssize_t>(scores[j] > path_score)
        path_score = path_score if path_score > scores[j] else scores[j]

    # Finding each winner again costs less than keeping back-pointers for the losers too.
    for t in range(n_steps - 1, 0, -1):
        path[t] = step.states[winner]
        arrive, score, best = log_arrive + path[t] * N_STATES, step.log_emit[winner], scores[winner]
        step = steps[t - 1]
        scores -= step.n_states
        for winner in range(step.n_states):
            if (scores[winner] + arrive[step.states[winner]]) + score >= best:
                break
    path[0] = step.states[winner]
    return path_score


cdef inline Py_ssize_t list_sources(
    EmittingStates step, const double* scores, TaggedSources* sources
) noexcept nogil:
    """Fill `sources`, and return how many of them end a word."""
    cdef Py_ssize_t j, state, n_ended = 0
    for j in range(N_TAGS):
        sources.by_state[FIRST_M + j] = sources.by_state[FIRST_B + j] = -INFINITY
    for j in range(step.n_states):
        state = sources.ending_states[n_ended] = step.states[j]
        sources.by_state[state] = sources.ending_scores[n_ended] = scores[j]
        n_ended += ends_tagged_word(state) & (scores[j] > -INFINITY)
    return n_ended


cdef inline double begin_word(
    const TaggedSources* sources, Py_ssize_t n_ended, const double* log_arrive, Py_ssize_t state
) noexcept nogil:
    cdef double score, best = -INFINITY
    cdef Py_ssize_t i
    for i in range(n_ended):
        score = sources.ending_scores[i] + log_arrive[state * N_STATES + sources.ending_states[i]]
        best = best if best > score else score
    return best


cdef inline double go_on(
    const TaggedSources* sources, const double* log_arrive, Py_ssize_t state
) noexcept nogil:
    cdef Py_ssize_t middle = FIRST_M + (state & N_TAGS - 1), begin = middle + FIRST_B - FIRST_M
    cdef double from_middle = sources.by_state[middle] + log_arrive[state * N_STATES + middle]
    cdef double from_begin = sources.by_state[begin] + log_arrive[state * N_STATES + begin]
    return from_middle if from_middle > from_begin else from_begin
