"""Tokens for a search index: a text's own, the known words inside and across them, and numbers."""

from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memset

from hmmfast._native.bit_sets cimport list_zeros
from hmmfast._native.buffer cimport reserve
from hmmfast._native.platform cimport lowest_bit
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._word_index cimport (
    MAX_INDEXED_LENGTH, IndexView, Match, Search, find_words
)
from hmmfast.text.segmenter.decoding._steps cimport (
    BLOCK_STEPS, CUT, DIGIT, IN_CLUSTER, NO_USER_CUT, STARTS_RULE, Steps, next_of_kind
)


cdef enum:
    MAX_TOKENS_ACROSS = 3


cdef inline bint may_part(Steps steps, size_t t) noexcept nogil:
    """Not inside a Latin word, a number or a cluster; but between a user word's Han characters."""
    cdef uint8_t kinds = (steps.kinds[t - (t > 0)] | steps.kinds[t]) & ~STARTS_RULE
    return ~steps.gaps[t] & NO_USER_CUT | (kinds == 0) & (steps.classes[t] != IN_CLUSTER)


cdef inline void add_numbers(
    Steps steps, const uint32_t* lengths, Py_ssize_t first, Py_ssize_t size, uint32_t* found
) noexcept nogil:
    """Want the number that a token opens with, so that 2024 finds 2024年."""
    cdef Py_ssize_t start = next_of_kind(steps.kinds, DIGIT, first, first + size), length
    while start < first + size:
        length = 1
        while length < min(lengths[start], <uint32_t>MAX_INDEXED_LENGTH):
            if not steps.gaps[start + length] & NO_USER_CUT:
                found[start - first] |= 1U << length
                break
            length += 1
        start = next_of_kind(steps.kinds, DIGIT, start + length, first + size)


cdef inline int add_known_words(
    const IndexView* vocabulary,
    Steps steps,
    Search* search,
    Workspace* work,  # scratch buffers 3 and 4 are used
) noexcept nogil:
    """Add to the tokens in `work`. All are then in order of their starts, then of their ends."""
    cdef Py_ssize_t n_chars = steps.n_chars, first = 0, n_spans = 0, size, i, t
    # For each character: the length of the token that starts there, and how many have started.
    cdef uint32_t* lengths = <uint32_t*>reserve(&work.scratch[3], 4 * (n_chars + 1))
    cdef uint8_t* numbers = <uint8_t*>reserve(&work.scratch[4], n_chars + 1)
    cdef uint32_t* found = search.slots  # for each character, bit n for a word of n that is wanted
    cdef Span* spans = <Span*>work.spans.data
    cdef uint32_t bits, start, end, is_wanted, is_aligned
    cdef uint8_t number = 0, n_crossed
    cdef Match match
    if lengths == NULL or numbers == NULL:
        return -1
    memset(lengths, 0, 4 * (n_chars + 1))
    for i in range(work.n_tokens):
        lengths[spans[i].start] = spans[i].end - spans[i].start
    for t in range(n_chars + 1):
        numbers[t] = number = number + (lengths[t] != 0)

    while first < n_chars:
        size = min(n_chars - first, <Py_ssize_t>BLOCK_STEPS)
        find_words(vocabulary, steps.symbols + first, size, search)
        memset(found, 0, 4 * size)
        for i in range(<Py_ssize_t>search.n_matches):
            match = search.matches[i]
            start = first + match.start
            end = start + match.length
            n_crossed = numbers[end - 1] - numbers[start]
            is_aligned = (lengths[start] != 0) & ((lengths[end] != 0) | (steps.gaps[end] == CUT))
            is_wanted = (n_crossed == 0) | is_aligned & (n_crossed < MAX_TOKENS_ACROSS)
            is_wanted &= may_part(steps, start) & may_part(steps, end)
            found[match.start] |= is_wanted << match.length
        add_numbers(steps, lengths, first, size, found)
        spans = <Span*>reserve(&work.spans, (n_spans + 2 * size + search.n_matches) * sizeof(Span))
        if spans == NULL or must_stop(&work.unchecked, 10 * size):
            return -1
        for t in range(size):
            # A token that is longer than any known word comes last among those that start with it.
            found[t] |= 1U << min(lengths[first + t], <uint32_t>MAX_INDEXED_LENGTH + 1) & ~1U
            search.lacking[t] = found[t] == 0
        for i in range(<Py_ssize_t>list_zeros(search.lacking, size, search.starts)):
            start, bits = first + search.starts[i], found[search.starts[i]]
            while bits:
                end = lowest_bit(bits)
                spans[n_spans] = Span(
                    start, start + (lengths[start] if end > MAX_INDEXED_LENGTH else end)
                )
                bits, n_spans = bits & bits - 1, n_spans + 1
        first += size
    work.n_tokens = n_spans
    return 0
