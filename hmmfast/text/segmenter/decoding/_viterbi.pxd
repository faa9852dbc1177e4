"""The passes that every text goes through: characters, gaps, the recursion and the trace."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.bmes cimport (
    STATE_E, STATE_S, ArcScores, bmes_advance, bmes_previous
)
from hmmfast._native.bit_sets cimport LIST_PADDING, list_bits
from hmmfast._native.small_vectors cimport (
    find_among_64, float_quad, float_quad_add, float_quad_of, int_quad, int_quad_add, int_quad_lane,
    int_quad_min, int_quad_of, int_quad_widen,
)
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.segmenter.decoding._scores cimport BOUNDARY, ArcRow, ArcTables
from hmmfast.text.segmenter.decoding._steps cimport CUT, JOIN, N_GAPS, SPACE, STEPS_PADDING, Steps


cdef enum:
    # Stands for minus infinity. Two steps lead from any state to any other, so possible paths
    # differ by under 2**18, and a block of steps moves them all by at most 2**27.
    FORBIDDEN = -(1 << 26)
    LISTED_STEPS = 512  # tokens are listed for so many steps at a time


cdef inline Py_ssize_t in_whole_vectors(Py_ssize_t count) noexcept nogil:
    """A loop of this length has no slow remainder. It may reach into the padding."""
    return (count + STEPS_PADDING - 1) // STEPS_PADDING * STEPS_PADDING


cdef inline uint8_t read_characters(
    const uint32_t* table, const uint32_t* chars, Steps steps
) noexcept nogil:
    """Fill in the symbols, kinds and classes, leave the gaps free, and return all kinds' bits."""
    cdef uint32_t* symbols = steps.symbols
    cdef uint32_t entry, seen = 0
    cdef Py_ssize_t i
    cdef Py_ssize_t t
    for t in range(steps.n_chars // 4):
        for i in range(4):
            symbols[4 * t + i] = table[chars[4 * t + i]]
    for t in range(steps.n_chars & ~3, steps.n_chars):
        symbols[t] = table[chars[t]]
    for t in range(STEPS_PADDING + 1):
        symbols[steps.n_chars + t] = BOUNDARY
    for t in range(in_whole_vectors(steps.n_chars + 8)):
        entry = symbols[t]
        seen |= entry
        symbols[t], steps.kinds[t], steps.classes[t] = entry & 0xFFFF, entry >> 16, entry >> 24
        steps.gaps[t] = 0
    (symbols - 1)[0], (steps.classes - 1)[0] = BOUNDARY, 0
    steps.gaps[0] = steps.gaps[steps.n_chars] = CUT
    return seen >> 16


cdef inline void cut_around(uint8_t wanted, Steps steps) noexcept nogil:
    """Cut on both sides of each character whose kind has a bit of `wanted`, unless it is joined."""
    cdef const uint8_t* kinds = steps.kinds
    cdef uint8_t* gaps = steps.gaps + 1
    cdef uint8_t is_cut
    cdef Py_ssize_t t
    for t in range(in_whole_vectors(steps.n_chars)):
        is_cut = -(((kinds[t] | kinds[t + 1]) & wanted != 0) & (gaps[t] != JOIN))
        gaps[t] = gaps[t] & ~is_cut | CUT & is_cut


cdef inline bint is_forbidden(int gap, int lane) noexcept nogil:
    """Whether a gap rules out a state, in the lanes' order B, M, S, E, for the character after."""
    return b"\x00\x05\x0a\x00\x09"[gap] >> lane & 1


cdef inline int_quad first_int_scores() noexcept nogil:
    return int_quad_of(FORBIDDEN, FORBIDDEN, 0, FORBIDDEN)


cdef inline float_quad first_float_scores() noexcept nogil:
    return float_quad_of(-INFINITY, -INFINITY, 0, -INFINITY)


cdef inline int32_t cap_of(int gap, int lane) noexcept nogil:
    return <int32_t>FORBIDDEN if is_forbidden(gap, lane) else INT32_MAX


cdef inline int_quad advance_rows(
    int_quad best, const ArcRow* rows, Steps steps, size_t first, size_t n_steps
) noexcept nogil:
    """Run the recursion over one block, and bring the scores back near 0."""
    cdef const uint8_t* gaps = steps.gaps + first
    cdef uint8_t* back_pointers = steps.back_pointers + first
    cdef int_quad cap
    cdef int_quad[N_GAPS] caps
    cdef size_t t
    for t in range(N_GAPS):
        caps[t] = int_quad_of(cap_of(t, 0), cap_of(t, 1), cap_of(t, 2), cap_of(t, 3))
    for t in range(n_steps):
        # The arcs are capped and not the running scores, which the next step would wait for.
        cap = caps[gaps[t]]
        back_pointers[t] = bmes_advance[int_quad](
            &best,
            int_quad_min(int_quad_widen(rows[t].scores), cap),
            int_quad_min(int_quad_widen(rows[t].scores + 4), cap),
            NULL,
            False,
        )
    cdef int32_t top = -max(
        int_quad_lane(best, 0), int_quad_lane(best, 1),
        int_quad_lane(best, 2), int_quad_lane(best, 3),
    )
    return int_quad_add(best, int_quad_of(top, top, top, top))


cdef inline size_t classic_row(const ArcTables* tables, const uint32_t* symbol) noexcept nogil:
    return symbol[0] + (tables.n_symbols & -<uint32_t>((symbol - 1)[0] == BOUNDARY))


cdef inline double penalty_of(int gap, int lane) noexcept nogil:
    return -INFINITY if is_forbidden(gap, lane) else 0


cdef inline float_quad advance_classic(
    float_quad best, ArcTables tables, Steps steps, size_t first, size_t n_steps
) noexcept nogil:
    """The same for a classic model, whose finer scores need float64."""
    cdef const ArcScores* arcs
    cdef float_quad penalty
    cdef float_quad[N_GAPS] penalties
    cdef size_t t
    for t in range(N_GAPS):
        penalties[t] = float_quad_of(
            penalty_of(t, 0), penalty_of(t, 1), penalty_of(t, 2), penalty_of(t, 3)
        )
    for t in range(first, first + n_steps):
        arcs = tables.classic + classic_row(&tables, steps.symbols + t)
        penalty = penalties[steps.gaps[t]]
        steps.back_pointers[t] = bmes_advance[float_quad](
            &best,
            float_quad_add(arcs.from_earlier, penalty),
            float_quad_add(arcs.from_later, penalty),
            NULL,
            False,
        )
    return best


cdef inline void trace_states(Steps steps) noexcept nogil:
    """Replace each step's back-pointers with the state before it on the best path."""
    cdef uint8_t* at = steps.back_pointers + steps.n_chars
    cdef int state = STATE_S, i
    memset(at + 1, 0, 65)
    while at >= steps.back_pointers + 8:
        for i in range(0, -8, -1):
            at[i] = state = bmes_previous(at[i], state)
        at -= 8
    for i in range(at - steps.back_pointers, -1, -1):
        steps.back_pointers[i] = state = bmes_previous(steps.back_pointers[i], state)


cdef inline Py_ssize_t list_words(Steps steps, Span* spans) noexcept nogil:
    """Write the traced path's words, less whitespace, and return their number."""
    cdef uint32_t[LISTED_STEPS + LIST_PADDING] starts, ends
    cdef uint64_t cuts, spaces, after_space = 1
    cdef Py_ssize_t first = 0, stop, i, n_starts = 0, n_ends, n_words = 0
    while first <= steps.n_chars:
        stop, n_ends = min(first + LISTED_STEPS, steps.n_chars + 1), 0
        while first < stop:
            # The bit of E is that of the states that end a word.
            cuts = find_among_64(steps.back_pointers + first, STATE_E, STATE_E)
            # The spaces that are tokens by themselves. Others are inside user words.
            spaces = find_among_64(steps.kinds + first, 0xFF, SPACE) & cuts
            spaces &= find_among_64(steps.back_pointers + first + 1, STATE_E, STATE_E)
            n_starts += list_bits(cuts & ~spaces, first, starts + n_starts)
            n_ends += list_bits(cuts & ~(spaces << 1 | after_space), first, ends + n_ends)
            after_space, first = spaces >> 63, first + 64
        for i in range(n_ends):
            spans[n_words + i] = Span(starts[i], ends[i])
        n_words, n_starts = n_words + n_ends, n_starts - n_ends
        if n_starts:  # that word goes on
            starts[0] = starts[n_ends]
    return n_words
