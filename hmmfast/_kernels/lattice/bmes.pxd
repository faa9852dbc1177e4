# Viterbi over the four positions of a character in its word: Begin, Middle, End and Single.
#
# Only eight arcs are legal, and each state has two: a word starts (B, S) after one has ended
# (E, S), and goes on (M, E) from an open one (B, M). The caller drives the steps, so that it can
# look each step's scores up in its own way while the four running scores stay in registers.
#
# In every pair, the first lane starts a word and the second goes on with one.

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from hmmfast._native.pair cimport (
    pair, pair_add, pair_first, pair_max, pair_min, pair_of, pair_second, pairs_greater
)


# A state is the position of its byte in a word, which suits `bmes_previous`.
cdef enum:
    STATE_B = 0
    STATE_M = 8
    STATE_E = 16
    STATE_S = 24

# A score per state: the best paths so far, or one step's emissions.
cdef struct StateScores:
    pair inside  # B, M
    pair ending  # S, E

# A score per legal arc. Each state has an earlier and a later predecessor, in the order BMES.
cdef struct ArcScores:
    pair earlier_to_inside  # E to B, B to M
    pair later_to_inside    # S to B, M to M
    pair earlier_to_ending  # E to S, B to E
    pair later_to_ending    # S to S, M to E


cdef inline StateScores state_scores(double b, double m, double e, double s) noexcept nogil:
    cdef StateScores scores
    scores.inside, scores.ending = pair_of(b, m), pair_of(s, e)
    return scores


cdef inline ArcScores arc_scores(const double* log_trans) noexcept nogil:
    """The legal arcs of a 4 x 4 transition table."""
    cdef ArcScores arcs
    arcs.earlier_to_inside = pair_of(log_trans[8], log_trans[1])
    arcs.later_to_inside = pair_of(log_trans[12], log_trans[5])
    arcs.earlier_to_ending = pair_of(log_trans[11], log_trans[2])
    arcs.later_to_ending = pair_of(log_trans[15], log_trans[6])
    return arcs


cdef inline uint8_t bmes_step(
    StateScores* best, ArcScores arcs, const StateScores* emit, bint later_wins_ties
) noexcept nogil:
    """Advance `best` by one step, and return the back-pointers as four bits.

    A candidate is (previous + arc) + emission; `emit` is NULL where the arcs include emissions.
    """
    cdef pair earlier = pair_of(pair_second(best.ending), pair_first(best.inside))
    cdef pair later = pair_of(pair_first(best.ending), pair_second(best.inside))
    cdef StateScores via_earlier, via_later
    via_earlier.inside = pair_add(earlier, arcs.earlier_to_inside)
    via_earlier.ending = pair_add(earlier, arcs.earlier_to_ending)
    via_later.inside = pair_add(later, arcs.later_to_inside)
    via_later.ending = pair_add(later, arcs.later_to_ending)
    if emit != NULL:
        add_scores(&via_earlier, emit)
        add_scores(&via_later, emit)
    best.inside = pair_max(via_earlier.inside, via_later.inside)
    best.ending = pair_max(via_earlier.ending, via_later.ending)
    if later_wins_ties:
        return 15 ^ states_greater(via_earlier, via_later)
    return states_greater(via_later, via_earlier)


cdef inline void add_scores(StateScores* scores, const StateScores* more) noexcept nogil:
    scores.inside = pair_add(scores.inside, more.inside)
    scores.ending = pair_add(scores.ending, more.ending)


cdef inline int states_greater(StateScores a, StateScores b) noexcept nogil:
    return pairs_greater(a.inside, b.inside, a.ending, b.ending)


cdef inline ArcScores bmes_cap(ArcScores arcs, double starting, double continuing) noexcept nogil:
    """Cap the arcs that start a word, and those that go on with one.

    Capping the running scores would take fewer instructions, but the next step would wait for them.
    """
    cdef pair caps = pair_of(starting, continuing)
    arcs.earlier_to_inside = pair_min(arcs.earlier_to_inside, caps)
    arcs.later_to_inside = pair_min(arcs.later_to_inside, caps)
    arcs.earlier_to_ending = pair_min(arcs.earlier_to_ending, caps)
    arcs.later_to_ending = pair_min(arcs.later_to_ending, caps)
    return arcs


cdef inline int bmes_last_state(const StateScores* best, bint later_wins_ties) noexcept nogil:
    """The better of the two states that may end a text."""
    cdef double s = pair_first(best.ending), e = pair_second(best.ending)
    return STATE_S if s > e or later_wins_ties and s == e else STATE_E


cdef inline int bmes_previous(uint8_t back_pointers, int state) noexcept nogil:
    """The state before `state`, from what `bmes_step` returned for its step."""
    # The bits are for B, M, S and E, and say that the later predecessor won. For each value, the
    # table has the predecessors of B, M, E and S. Only the shift has to wait for `state`.
    cdef const char* table = (
        b"\x10\x00\x00\x10\x18\x00\x00\x10\x10\x08\x00\x10\x18\x08\x00\x10"
        b"\x10\x00\x00\x18\x18\x00\x00\x18\x10\x08\x00\x18\x18\x08\x00\x18"
        b"\x10\x00\x08\x10\x18\x00\x08\x10\x10\x08\x08\x10\x18\x08\x08\x10"
        b"\x10\x00\x08\x18\x18\x00\x08\x18\x10\x08\x08\x18\x18\x08\x08\x18"
    )
    cdef uint32_t predecessors
    memcpy(&predecessors, table + 4 * <size_t>back_pointers, 4)
    return predecessors >> state & 31


cdef inline bint ends_word(int state) noexcept nogil:
    return state >> 4
