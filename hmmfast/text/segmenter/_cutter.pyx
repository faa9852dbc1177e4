"""Segmentation: settle what the rules can, look up each step's arcs, and decode the rest.

A text of n characters is n + 1 steps. The last one reads the boundary symbol, as whitespace does.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memmove, memset

from hmmfast._kernels.lattice.bmes cimport (
    STATE_S, ArcScores, StateScores, bmes_cap, bmes_previous, bmes_step, ends_word, state_scores
)
from hmmfast._native.buffer cimport reserve
from hmmfast._native.pair cimport pair, pairs_from_int16
from hmmfast._native.platform cimport prefetch
from hmmfast.text.cutting._cutter cimport Cutter, Workspace, cut_text, return_workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.segmenter._clusters cimport join_clusters
from hmmfast.text.segmenter._gaps cimport CLUSTERING, CUT, SPACE
from hmmfast.text.segmenter._rules cimport apply_rules
from hmmfast.text.segmenter._scores cimport (
    BOUNDARY, N_ARCS, Bucket, Rows, ScoreTables, bigram_row, classic_row, home_bucket, pair_key
)
from hmmfast.text.segmenter._user_words cimport UserWords


cdef enum:
    # Pairs are looked up a block at a time: their cache misses overlap, and their rows are still
    # in the cache when the recursion reaches them.
    BLOCK = 128
    # Rows are found these many steps ahead of the recursion, while it waits on its own results.
    LEAD = 12
    PADDING = 16

# An entry per step, in one scratch buffer.
cdef struct Steps:
    uint16_t* symbols  # symbols[-1] is the boundary too
    uint8_t* kinds
    uint8_t* gaps
    uint8_t* back_pointers


cdef inline Steps lay_out(char* scratch, Py_ssize_t n_chars) noexcept nogil:
    cdef Py_ssize_t size = n_chars + PADDING
    cdef uint8_t* kinds = <uint8_t*>scratch + 2 * size
    return Steps(<uint16_t*>scratch + 1, kinds, kinds + size, kinds + 2 * size)


# By gap: the caps on starting a word, and on going on with one.
cdef double[8] GAP_CAPS = [
    INFINITY, INFINITY,   # FREE
    -INFINITY, INFINITY,  # JOIN
    INFINITY, -INFINITY,  # CUT
    INFINITY, INFINITY,   # IN_RUN
]


cdef inline void advance(StateScores* best, ArcScores arcs, Steps steps, size_t t) noexcept nogil:
    cdef const double* caps = GAP_CAPS + 2 * steps.gaps[t]
    steps.back_pointers[t] = bmes_step(best, bmes_cap(arcs, caps[0], caps[1]), NULL, False)


cdef inline StateScores after_boundary() noexcept nogil:
    return state_scores(-INFINITY, -INFINITY, -INFINITY, 0)


cdef void decode_classic(Rows rows, Steps steps, size_t n_steps) noexcept nogil:
    cdef StateScores best = after_boundary()
    cdef const ArcScores* table = <ArcScores*>rows.classic
    cdef size_t t = 0
    while t < n_steps:
        advance(&best, table[classic_row(rows, steps.symbols + t)], steps, t)
        t += 1
        # Up to the next boundary a symbol is its own row. The last symbol is a boundary.
        while steps.symbols[t - 1] != BOUNDARY:
            advance(&best, table[steps.symbols[t]], steps, t)
            t += 1


cdef inline const int16_t* find_arcs(
    Rows rows, const Bucket* home, const uint16_t* symbol
) noexcept nogil:
    cdef const int16_t* found = rows.bigram + bigram_row(home, symbol) * N_ARCS
    prefetch(found)
    return found


cdef void decode_bigram(Rows rows, Steps steps, size_t n_steps) noexcept nogil:
    cdef StateScores best = after_boundary()
    cdef const Bucket* homes[BLOCK]
    cdef const int16_t* found[BLOCK]
    cdef ArcScores arcs
    cdef size_t first = 0, size, lead, i
    while first < n_steps:
        size = min(n_steps - first, <size_t>BLOCK)
        lead = min(size, <size_t>LEAD)
        for i in range(size):
            homes[i] = home_bucket(rows, pair_key(steps.symbols + first + i))
            prefetch(homes[i])
        for i in range(lead):
            found[i] = find_arcs(rows, homes[i], steps.symbols + first + i)
        for i in range(size):
            if i + LEAD < size:
                found[i + LEAD] = find_arcs(rows, homes[i + LEAD], steps.symbols + first + i + LEAD)
            pairs_from_int16(found[i], <pair*>&arcs)
            advance(&best, arcs, steps, first + i)
        first += size


cdef inline Py_ssize_t trace_words(
    const uint8_t* back_pointers, Py_ssize_t n_chars, Span* spans
) noexcept nogil:
    """Write the best path's words, and return their number. `spans` has room for n_chars + 1."""
    cdef Span* word = spans + n_chars
    cdef int state = STATE_S
    cdef Py_ssize_t t
    # Every step writes, and only the end of a word moves on: there is no branch to mispredict.
    for t in range(n_chars, 0, -1):
        state = bmes_previous(back_pointers[t], state)
        word.start = (word - 1).end = t
        word -= ends_word(state)
    word.start = 0
    memmove(spans, word, (spans + n_chars - word) * sizeof(Span))
    return spans + n_chars - word


cdef inline void cut_around_spaces(Steps steps, Py_ssize_t n_chars) noexcept nogil:
    cdef const uint8_t* kinds = steps.kinds
    cdef uint8_t* gaps = steps.gaps
    cdef uint8_t by_space
    cdef Py_ssize_t at
    # Whole vectors, which may reach into the padding.
    for at in range((n_chars + PADDING - 1) // PADDING * PADDING):
        by_space = -((kinds[at] == SPACE) | (kinds[at + 1] == SPACE))
        gaps[at + 1] = gaps[at + 1] & ~by_space | CUT & by_space


cdef inline Py_ssize_t drop_spaces(
    const uint8_t* kinds, Span* spans, Py_ssize_t n_spans
) noexcept nogil:
    cdef Py_ssize_t i, n_kept = 0
    cdef Span span
    for i in range(n_spans):
        span = spans[n_kept] = spans[i]
        n_kept += kinds[span.start] != SPACE
    return n_kept


@cython.final
cdef class BmesCutter(Cutter):
    cdef ScoreTables tables
    cdef bint has_rules
    cdef UserWords user_words

    def __cinit__(self, ScoreTables tables not None, bint has_rules, UserWords user_words):
        self.tables = tables
        self.has_rules = has_rules
        self.user_words = user_words

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        cdef char* scratch = <char*>reserve(&work.scratch[0], 5 * (n_chars + PADDING))
        cdef Span* spans = <Span*>reserve(&work.spans, (n_chars + 1) * sizeof(Span))
        if scratch == NULL or spans == NULL:
            return -1
        cdef Steps steps = lay_out(scratch, n_chars)
        cdef bint has_spaces = self.prepare(chars, n_chars, steps)
        if self.tables.rows.bigram == NULL:
            decode_classic(self.tables.rows, steps, n_chars + 1)
        else:
            decode_bigram(self.tables.rows, steps, n_chars + 1)
        work.n_tokens = trace_words(steps.back_pointers, n_chars, spans)
        if has_spaces:
            work.n_tokens = drop_spaces(steps.kinds, spans, work.n_tokens)
        return 0

    cdef bint prepare(self, const uint32_t* chars, Py_ssize_t n_chars, Steps steps) noexcept nogil:
        """Fill in the symbols, kinds and gaps, and say whether there is whitespace."""
        cdef const uint32_t* characters = self.tables.characters
        cdef uint32_t entry, seen = 0
        cdef Py_ssize_t t
        for t in range(n_chars):
            entry = characters[chars[t]]
            steps.symbols[t], steps.kinds[t] = entry & 0xFFFF, entry >> 16
            seen |= entry
        seen >>= 16
        (steps.symbols - 1)[0] = steps.symbols[n_chars] = BOUNDARY
        memset(steps.kinds + n_chars, 0, n_chars + 2 * PADDING)  # the padding, and every gap
        steps.gaps[0] = steps.gaps[n_chars] = CUT

        # In order of precedence.
        if seen & CLUSTERING:
            join_clusters(steps.kinds, n_chars, steps.gaps)
        if self.user_words is not None:
            self.user_words.mark(chars, steps.kinds, n_chars, steps.gaps)
        if seen & SPACE:
            cut_around_spaces(steps, n_chars)
        if self.has_rules and seen > SPACE:
            apply_rules(chars, steps.kinds, n_chars, steps.gaps)
        return seen & SPACE

    def steps(self, text):
        """What decoding `text` reads: lists of each step's symbol, row of arc scores and gap."""
        cdef Workspace* work = cut_text(self, text)
        cdef Py_ssize_t t, n_steps = str.__len__(text) + 1
        cdef Steps steps = lay_out(work.scratch[0].data, n_steps - 1)
        cdef Rows rows = self.tables.rows
        try:
            found = [
                classic_row(rows, steps.symbols + t)
                if rows.bigram == NULL
                else bigram_row(home_bucket(rows, pair_key(steps.symbols + t)), steps.symbols + t)
                for t in range(n_steps)
            ]
            return [steps.symbols[t] for t in range(n_steps)], found, list(steps.gaps[:n_steps])
        finally:
            return_workspace(work)
