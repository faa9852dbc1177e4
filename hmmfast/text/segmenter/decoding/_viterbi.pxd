"""The passes that every text goes through: characters, gaps, the recursion and the trace."""

from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from hmmfast._kernels.lattice.bmes cimport (
    STATE_E, STATE_S, ArcScores, bmes_advance, bmes_previous
)
from hmmfast._native.bit_sets cimport LIST_PADDING, list_bits
from hmmfast._native.platform cimport specialised
from hmmfast._native.small_vectors cimport (
    find_among_64, float_quad, float_quad_add, float_quad_of, int_quad, int_quad_add, int_quad_lane,
    int_quad_min, int_quad_of, int_quad_widen, quad,
)
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.segmenter.decoding._scores cimport BOUNDARY, ArcRow, ArcTables
from hmmfast.text.segmenter.decoding._steps cimport (
    CUT, JOIN, LISTED_STEPS, N_GAPS, SPACE, STEPS_PADDING, Steps
)


cdef enum:
    # Stands for minus infinity. Two steps lead from any state to any other, so possible paths
    # differ by under 2**18, and a block of steps moves them all by at most 2**27.
    FORBIDDEN = -(1 << 26)
    SHORTEST_HALVED = 96  # in steps; halving costs two mispredicted branches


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


cdef inline size_t classic_row(const ArcTables* tables, const uint32_t* symbol) noexcept nogil:
    return symbol[0] + (tables.n_symbols & -<uint32_t>((symbol - 1)[0] == BOUNDARY))


cdef inline void set_barrier(quad* barrier, int gap) noexcept nogil:
    """What rules a gap's states out: a cap on whole scores, or a term to add to float ones."""
    cdef int b = is_forbidden(gap, 0), m = is_forbidden(gap, 1)
    cdef int s = is_forbidden(gap, 2), e = is_forbidden(gap, 3)
    cdef int32_t[2] caps = [INT32_MAX, FORBIDDEN]
    cdef double[2] terms = [0, -INFINITY]
    if quad is int_quad:
        barrier[0] = int_quad_of(caps[b], caps[m], caps[s], caps[e])
    else:
        barrier[0] = float_quad_of(terms[b], terms[m], terms[s], terms[e])


cdef inline void start_after_single(quad* best) noexcept nogil:
    """The scores where only S is possible, as before a text."""
    if quad is int_quad:
        best[0] = int_quad_of(FORBIDDEN, FORBIDDEN, 0, FORBIDDEN)
    else:
        best[0] = float_quad_of(-INFINITY, -INFINITY, 0, -INFINITY)


cdef inline specialised advance_step(
    quad* best,
    const quad* barriers,
    const ArcRow* row,
    const ArcTables* tables,
    Steps steps,
    size_t t,
) noexcept nogil:
    """With whole scores from `row`, or with a classic model's finer ones, which need float64."""
    cdef quad earlier, later, barrier = barriers[steps.gaps[t]]
    cdef const ArcScores* arcs
    # The arcs are barred and not the running scores, which the next step would wait for.
    if quad is int_quad:
        earlier = int_quad_min(int_quad_widen(row.scores), barrier)
        later = int_quad_min(int_quad_widen(row.scores + 4), barrier)
    else:
        arcs = tables.classic + classic_row(tables, steps.symbols + t)
        earlier = float_quad_add(arcs.from_earlier, barrier)
        later = float_quad_add(arcs.from_later, barrier)
    steps.back_pointers[t] = bmes_advance[quad](best, earlier, later, NULL, False)


cdef inline void advance_block(
    quad* best, const ArcRow* rows, ArcTables tables, Steps steps, size_t first, size_t size
) noexcept nogil:
    """Run the recursion over `size` steps, as two halves side by side.

    Each step waits for the one before it. But a character that is cut on both sides, as
    punctuation and whitespace are, can only be S, so the steps after it need none before it.
    """
    cdef quad[N_GAPS] barriers
    cdef quad front = best[0], back
    cdef size_t t, middle = (size + 1) // 2 if size >= SHORTEST_HALVED else size
    for t in range(N_GAPS):
        set_barrier(&barriers[t], t)
    while middle < size and (steps.gaps[first + middle - 1] != CUT) | (
        steps.gaps[first + middle] != CUT
    ):
        middle += 1
    start_after_single(&back)
    for t in range(size - middle):
        advance_step(&front, barriers, rows + t, &tables, steps, first + t)
        advance_step(&back, barriers, rows + middle + t, &tables, steps, first + middle + t)
    for t in range(size - middle, middle):
        advance_step(&front, barriers, rows + t, &tables, steps, first + t)
    best[0] = back if middle < size else front
    if quad is int_quad:
        best[0] = lowered_to_zero(best[0])


cdef inline int_quad lowered_to_zero(int_quad scores) noexcept nogil:
    cdef int32_t top = -max(
        int_quad_lane(scores, 0), int_quad_lane(scores, 1),
        int_quad_lane(scores, 2), int_quad_lane(scores, 3),
    )
    return int_quad_add(scores, int_quad_of(top, top, top, top))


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
