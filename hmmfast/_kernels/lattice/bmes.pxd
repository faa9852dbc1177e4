"""Viterbi over the four places of a character in its word: Begin, Middle, End and Single.

    best[t][j] = max over the two states i that may precede j of (best[t - 1][i] + arc[t][i, j])

A word starts (B, S) after one has ended (E, S), and goes on (M, E) after B or M. So each state has
an earlier and a later predecessor, in the order BMES, and only eight arcs are legal.

The trick is that the four scores are the lanes of one small vector, in the order B, M, S, E, and
a step is two shuffles, two additions and a maximum. The caller drives the steps, so that it can
look each step's arcs up in its own way. Scores are float64, or int32 where the sums are exact.
"""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from hmmfast._native.small_vectors cimport (
    float_quad, float_quad_lane, float_quad_of, quad, quad_2121, quad_3030, quad_add, quad_greater,
    quad_max,
)


# A state's number is the place of its byte in an entry of `bmes_previous`'s table.
cdef enum:
    # B is 0 and M is 8.
    STATE_E = 16
    STATE_S = 24

cdef struct ArcScores:
    float_quad from_earlier  # E to B, B to M, E to S, B to E
    float_quad from_later    # S to B, M to M, S to S, M to E


cdef inline uint8_t bmes_advance(
    quad* best, quad from_earlier, quad from_later, const quad* emit, bint later_wins_ties
) noexcept nogil:
    """Advance `best` by one step, and return the lanes in which the later predecessor won.

    A candidate is (previous + arc) + emission; `emit` is NULL where the arcs include emissions.
    """
    cdef quad earlier = quad_add(quad_3030(best[0]), from_earlier)
    cdef quad later = quad_add(quad_2121(best[0]), from_later)
    if emit != NULL:
        earlier, later = quad_add(earlier, emit[0]), quad_add(later, emit[0])
    best[0] = quad_max(earlier, later)
    return 15 ^ quad_greater(earlier, later) if later_wins_ties else quad_greater(later, earlier)


cdef inline float_quad state_scores(double b, double m, double e, double s) noexcept nogil:
    return float_quad_of(b, m, s, e)


cdef inline ArcScores arc_scores(const double* log_trans) noexcept nogil:
    """The legal arcs of a 4 x 4 transition table."""
    cdef ArcScores arcs
    arcs.from_earlier = float_quad_of(log_trans[8], log_trans[1], log_trans[11], log_trans[2])
    arcs.from_later = float_quad_of(log_trans[12], log_trans[5], log_trans[15], log_trans[6])
    return arcs


cdef inline int bmes_last_state(const float_quad* best, bint later_wins_ties) noexcept nogil:
    """The better of the two states that may end a text."""
    cdef double s = float_quad_lane(best[0], 2), e = float_quad_lane(best[0], 3)
    return STATE_S if s > e or later_wins_ties and s == e else STATE_E


cdef inline int bmes_previous(uint8_t back_pointers, int state) noexcept nogil:
    """The state before `state`, in the low five bits, from what `bmes_advance` returned there."""
    # For each value of `back_pointers`, the predecessors of B, M, E and S. Looking all four up at
    # once leaves only a shift that has to wait for `state`.
    cdef const char* table = (
        b"\x10\x00\x00\x10\x18\x00\x00\x10\x10\x08\x00\x10\x18\x08\x00\x10"
        b"\x10\x00\x00\x18\x18\x00\x00\x18\x10\x08\x00\x18\x18\x08\x00\x18"
        b"\x10\x00\x08\x10\x18\x00\x08\x10\x10\x08\x08\x10\x18\x08\x08\x10"
        b"\x10\x00\x08\x18\x18\x00\x08\x18\x10\x08\x08\x18\x18\x08\x08\x18"
    )
    cdef uint32_t predecessors
    memcpy(&predecessors, table + 4 * <size_t>back_pointers, 4)
    return predecessors >> (state & 31)


cdef inline bint ends_word(int state) noexcept nogil:
    return state >> 4 & 1
