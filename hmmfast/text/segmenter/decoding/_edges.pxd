"""Where a user word may begin and end.

A forced word may do so anywhere but inside a Latin word, a number or a cluster. A preferred one
may between the tokens of a first decoding, and inside those that aren't known words.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from hmmfast._native.bit_sets cimport list_zeros
from hmmfast._native.platform cimport prefetch
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._word_index cimport (
    MAX_INDEXED_LENGTH, NO_WORD, IndexView, Match, Search, home_slot, opening_key, word_value
)
from hmmfast.text.segmenter.decoding._steps cimport DIGIT, FREE, IN_RUN, LETTER, NO_USER_CUT, Steps


cdef enum:
    # What `edges[t]` says of the place before character t.
    MAY_END = 1
    MAY_START = 2
    MAY_CUT = MAY_END | MAY_START
    LENGTH_SHIFT = 2  # above those bits: the length of the first decoding's token there, up to 63
    UNSETTLED = 4  # inside a token of the first decoding that hasn't been looked up yet


cdef inline void mark_runs(Steps steps) noexcept nogil:
    """Mark the free gaps inside Latin words and runs of digits."""
    cdef uint8_t is_inside
    cdef Py_ssize_t t
    for t in range(steps.n_chars):
        is_inside = steps.kinds[t] & steps.kinds[t + 1] & (LETTER | DIGIT) != 0
        steps.gaps[t + 1] |= IN_RUN & -(is_inside & (steps.gaps[t + 1] == FREE))


cdef inline void find_open_edges(Steps steps, uint8_t* edges) noexcept nogil:
    cdef Py_ssize_t t
    for t in range(steps.n_chars + 1):
        edges[t] = MAY_CUT * (~steps.gaps[t] & NO_USER_CUT)


cdef inline void mark_token_edges(
    Steps steps, const Span* spans, Py_ssize_t n_spans, uint8_t* edges
) noexcept nogil:
    cdef Py_ssize_t i
    cdef Span span
    memset(edges, UNSETTLED, steps.n_chars)
    edges[0] = edges[steps.n_chars] = MAY_CUT
    for i in range(n_spans):
        span = spans[i]
        edges[span.end] = MAY_CUT
        edges[span.start] = MAY_CUT | min(span.end - span.start, 63) << LENGTH_SHIFT


cdef inline void settle_tokens(
    const IndexView* vocabulary,
    Steps steps,
    uint8_t* edges,
    const uint32_t* places,  # in order; those in tokens that are settled already are passed over
    size_t n_places,
    Span* tokens,            # room for as many
) noexcept nogil:
    """Let a user word begin and end inside the tokens at `places`, unless they are known words.

    None may take the unit from a number, as 万元 would from 5万.
    """
    cdef size_t i, n_tokens = 0
    cdef int32_t start, end, t
    cdef uint8_t allowed
    for i in range(n_places):
        if edges[places[i]] != UNSETTLED:
            continue
        start, end = places[i] - 1, places[i] + 1
        while edges[start] == UNSETTLED:
            start -= 1
        while edges[end] == UNSETTLED:
            end += 1
        fill(edges + start + 1, 0, end - start - 1)
        tokens[n_tokens], n_tokens = Span(start, end), n_tokens + 1
        prefetch(
            vocabulary.nodes
            + home_slot(vocabulary, opening_key(steps.symbols + start, end - start))
        )
    for i in range(n_tokens):
        start, end = tokens[i].start, tokens[i].end
        if word_value(vocabulary, steps.symbols + start, end - start) == NO_WORD:
            allowed = MAY_END if steps.kinds[start] & DIGIT else MAY_CUT
            for t in range(start + 1, end):
                edges[t] = allowed * (~steps.gaps[t] & NO_USER_CUT)


cdef inline void settle_edges_of_matches(
    const IndexView* vocabulary,
    Steps steps,
    uint8_t* edges,
    Py_ssize_t first,
    Py_ssize_t size,
    const uint32_t* is_single,  # by place from `first`: 1 where a word of one character matches
    Search* search,
) noexcept nogil:
    """Most tokens hold no end of a match, and so are never looked up."""
    cdef uint32_t* is_idle = search.lacking
    cdef Py_ssize_t i, reach = min(size + MAX_INDEXED_LENGTH, steps.n_chars - first)
    cdef Match match
    for i in range(size):
        is_idle[i] = is_single[i] ^ 1
    for i in range(size, reach + 1):
        is_idle[i] = 1
    for i in range(size):
        is_idle[i + 1] &= is_single[i] ^ 1
    for i in range(<Py_ssize_t>search.n_matches):
        match = search.matches[i]
        is_idle[match.start] = is_idle[match.start + match.length] = 0
    for i in range(reach):
        is_idle[i] |= edges[first + i] != UNSETTLED
    size = list_zeros(is_idle, reach, search.starts)
    for i in range(size):
        search.starts[i] += first
    settle_tokens(vocabulary, steps, edges, search.starts, size, <Span*>search.keys)


cdef inline void fill(uint8_t* data, uint8_t value, size_t size) noexcept nogil:
    """As memset, but the commonest sizes, from 1 to 4, all take the same branch."""
    data[0] = data[(size - 1) >> 1] = data[size >> 1] = data[size - 1] = value
    if size > 4:
        memset(data, value, size)
