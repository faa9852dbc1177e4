# Viterbi over the four positions of a character in its word: Begin, Middle, End and Single.
#
# Only eight arcs are legal, and each state has two: a word starts (B, S) after one has ended
# (E, S), and goes on (M, E) from an open one (B, M). The caller drives the steps, so that it can
# look each step's scores up in its own way while the four running scores stay in registers.

from libc.stdint cimport uint8_t

from hmmfast._kernels.pair cimport (
    pair,
    pair_add,
    pair_at_least,
    pair_first,
    pair_greater,
    pair_max,
    pair_of,
    pair_second,
)


cdef enum:
    STATE_B = 0
    STATE_M = 1
    STATE_E = 2
    STATE_S = 3

# A score per state: the best paths so far, or one step's emissions.
cdef struct StateScores:
    pair starting    # B, S
    pair continuing  # M, E

# A score per legal arc.
cdef struct ArcScores:
    pair from_e  # to B, to S
    pair from_s  # to B, to S
    pair from_b  # to M, to E
    pair from_m  # to M, to E


cdef inline StateScores state_scores(double b, double m, double e, double s) noexcept nogil:
    cdef StateScores scores
    scores.starting, scores.continuing = pair_of(b, s), pair_of(m, e)
    return scores


cdef inline ArcScores arc_scores(const double* log_trans) noexcept nogil:
    """The legal arcs of a 4 x 4 transition table."""
    cdef ArcScores arcs
    arcs.from_b = pair_of(log_trans[1], log_trans[2])
    arcs.from_m = pair_of(log_trans[5], log_trans[6])
    arcs.from_e = pair_of(log_trans[8], log_trans[11])
    arcs.from_s = pair_of(log_trans[12], log_trans[15])
    return arcs


cdef inline uint8_t bmes_step(
    StateScores* best, ArcScores arcs, const StateScores* emit, bint later_wins_ties
) noexcept nogil:
    """Advance `best` by one step, and return the back-pointers as four bits.

    A candidate is (previous + arc) + emission; `emit` is NULL where the arcs include emissions.
    """
    cdef double b = pair_first(best.starting), s = pair_second(best.starting)
    cdef double m = pair_first(best.continuing), e = pair_second(best.continuing)
    cdef pair via_e = pair_add(pair_of(e, e), arcs.from_e)
    cdef pair via_s = pair_add(pair_of(s, s), arcs.from_s)
    cdef pair via_b = pair_add(pair_of(b, b), arcs.from_b)
    cdef pair via_m = pair_add(pair_of(m, m), arcs.from_m)
    if emit != NULL:
        via_e, via_s = pair_add(via_e, emit.starting), pair_add(via_s, emit.starting)
        via_b, via_m = pair_add(via_b, emit.continuing), pair_add(via_m, emit.continuing)
    best.starting = pair_max(via_e, via_s)
    best.continuing = pair_max(via_b, via_m)
    if later_wins_ties:
        return pair_at_least(via_s, via_e) | pair_at_least(via_m, via_b) << 2
    return pair_greater(via_s, via_e) | pair_greater(via_m, via_b) << 2


cdef inline int bmes_last_state(const StateScores* best, bint later_wins_ties) noexcept nogil:
    """The better of the two states that may end a text."""
    cdef double e = pair_second(best.continuing), s = pair_second(best.starting)
    return STATE_S if s > e or later_wins_ties and s == e else STATE_E


cdef inline int bmes_previous(uint8_t back_pointers, int state) noexcept nogil:
    """The state before `state`, from what `bmes_step` returned for its step."""
    # The bits are for B, S, M and E, and say that the later of the two candidates won. Each byte
    # of the table holds, two bits apiece, the states that they mean for B, M, E and S.
    cdef const char* table = b"\x82\x83\xc2\xc3\x86\x87\xc6\xc7\x92\x93\xd2\xd3\x96\x97\xd6\xd7"
    return <uint8_t>table[back_pointers] >> 2 * state & 3


cdef inline bint ends_word(int state) noexcept nogil:
    return state >> 1
