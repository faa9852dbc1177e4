"""Marking user words. Of matches that may stand, the leftmost wins, and then the longest.

A forced word is marked before decoding. A preferred one is marked after a first decoding, where
that shows it to break no known word.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memset

from hmmfast._native.bit_sets cimport list_zeros
from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast._native.platform cimport prefetch, rarely
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._trie cimport GrowingTrie
from hmmfast.text.cutting._word_index cimport (
    CODES_PADDING, NO_WORD, IndexView, Match, Search, WordIndex, find_words, home_slot,
    opening_key, word_value,
)
from hmmfast.text.segmenter.decoding._steps cimport (
    BLOCK_STEPS, CUT, DIGIT, FORCED, FREE, IN_RUN, JOIN, LETTER, LINK, NO_USER_CUT, Steps
)


cdef enum:
    # A word's value in the index says what it is.
    WHOLE_WORD = 1
    OPENS_LONG_WORD = 2  # the index holds only the opening of a word that is too long for it

cdef enum:
    # What `edges[t]` says of the place before character t.
    MAY_END = 1
    MAY_START = 2
    MAY_CUT = MAY_END | MAY_START
    LENGTH_SHIFT = 2  # above those bits: the length of the first decoding's token there, up to 63

# A node of the long words' automaton stands for the last `depth` characters of some word.
cdef struct LongNode:
    int32_t depth
    int32_t fallback  # the node of the longest beginning of those characters that has one
    int32_t word      # the node of the longest word that they begin with, or 0


@cython.final
cdef class UserWords:
    cdef WordIndex index  # the words of two characters or more
    cdef const uint8_t[::1] singles  # by code, up to one past the last: 1 if it is a word
    cdef const uint32_t[::1] fold_table
    cdef const uint32_t* folds  # by code point, what to XOR it with; NULL if words match exactly
    cdef uint32_t n_folds
    cdef GrowingTrie long_words  # written backwards
    cdef Buffer long_nodes

    cdef int link_long_words(self, list words) except -1
    cdef int32_t read_backwards(self, int32_t node, uint32_t code) noexcept nogil
    cdef const int32_t* find_long_words(
        self, const uint32_t* codes, Py_ssize_t n_chars, Buffer* memory
    ) noexcept nogil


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


cdef inline void protect_known_words(
    const IndexView* vocabulary,
    Steps steps,
    const Span* spans,
    Py_ssize_t n_spans,
    Search* search,  # only its memory is used
    uint8_t* edges,
) noexcept nogil:
    """Let a user word begin and end only between tokens, and inside those that aren't known.

    None may take the unit from a number, as 万元 would from 5万.
    """
    cdef Py_ssize_t first = 0, i, t, n_long
    cdef const uint32_t* word
    cdef Span span
    cdef uint8_t allowed
    memset(edges, 0, steps.n_chars + 1)
    while first < n_spans:
        n_long = 0
        for i in range(first, min(first + BLOCK_STEPS // 2, n_spans)):
            span, search.starts[n_long] = spans[i], i
            edges[span.end] = MAY_CUT
            edges[span.start] = MAY_CUT | min(span.end - span.start, 63) << LENGTH_SHIFT
            n_long += span.end - span.start > 1
        for i in range(n_long):
            span = spans[search.starts[i]]
            word = steps.symbols + span.start
            prefetch(
                vocabulary.nodes + home_slot(vocabulary, opening_key(word, span.end - span.start))
            )
        for i in range(n_long):
            span = spans[search.starts[i]]
            if word_value(vocabulary, steps.symbols + span.start, span.end - span.start) == NO_WORD:
                allowed = MAY_END if steps.kinds[span.start] & DIGIT else MAY_CUT
                for t in range(span.start + 1, span.end):
                    edges[t] = allowed * (~steps.gaps[t] & NO_USER_CUT)
        first += BLOCK_STEPS // 2


cdef inline void fill(uint8_t* data, uint8_t value, size_t size) noexcept nogil:
    """As memset, but the commonest sizes, from 1 to 4, all take the same branch."""
    data[0] = data[(size - 1) >> 1] = data[size >> 1] = data[size - 1] = value
    if size > 4:
        memset(data, value, size)


cdef inline const uint32_t* read_codes(
    UserWords words, const uint32_t* chars, Py_ssize_t n_chars, Buffer* memory
) noexcept nogil:
    """The text as the index reads it."""
    cdef uint32_t* codes = <uint32_t*>reserve(memory, (n_chars + CODES_PADDING + 1) * 4)
    cdef const uint32_t* folds = words.folds
    cdef uint32_t last_fold = words.n_folds - 1  # that entry is 0
    cdef Py_ssize_t t
    if codes == NULL:
        return NULL
    for t in range(n_chars):
        codes[t] = chars[t] if folds == NULL else chars[t] ^ folds[min(chars[t], last_fold)]
    for t in range(CODES_PADDING + 1):
        codes[n_chars + t] = c"\n"
    return codes


cdef inline Py_ssize_t longest_long_word(
    const LongNode* nodes, int32_t node, const uint8_t* edges
) noexcept nogil:
    """The length of the longest word of `node` that may end where it does, or 0."""
    node = nodes[node].word
    while node and not edges[nodes[node].depth] & MAY_END:
        node = nodes[nodes[node].fallback].word
    return nodes[node].depth


cdef inline int mark_words(
    UserWords words,
    bint is_forced,
    const uint32_t* chars,
    const uint8_t* edges,
    Steps steps,
    Search* search,
    Workspace* work,  # scratch buffers 3 and 4 are used
) noexcept nogil:
    """Fix each winning match as a token. Returns whether any wasn't one yet, or -1 on failure."""
    cdef const uint32_t* codes = read_codes(words, chars, steps.n_chars, &work.scratch[3])
    cdef const int32_t* long_words = NULL
    cdef uint32_t* lengths = search.slots  # of the longest word that may stand at each place
    cdef uint32_t* starts = search.starts
    cdef Py_ssize_t first = 0, end = 0, start, length, size, i
    cdef const uint8_t* singles = &words.singles[0]
    cdef uint32_t last_single = words.singles.shape[0] - 1
    cdef bint has_changed = False
    cdef Match match
    if codes == NULL:
        return -1
    while first < steps.n_chars:
        size = min(steps.n_chars - first, <Py_ssize_t>BLOCK_STEPS)
        find_words(&words.index.view, codes + first, size, search)
        for i in range(size):
            lengths[i] = singles[min(codes[first + i], last_single)] & edges[first + i + 1]
        for i in range(<Py_ssize_t>search.n_matches):
            match = search.matches[i]
            start = first + match.start
            length = match.length & -(match.value & edges[start + match.length] & MAY_END)
            if rarely(match.value & OPENS_LONG_WORD):
                if long_words == NULL:
                    long_words = words.find_long_words(codes, steps.n_chars, &work.scratch[4])
                if long_words == NULL:
                    return -1
                length = max(length, longest_long_word(
                    <LongNode*>words.long_nodes.data, long_words[start], edges + start
                ))
            lengths[match.start] = max(lengths[match.start], <uint32_t>length)
        for i in range(size):
            search.lacking[i] = (lengths[i] == 0) | (edges[first + i] & MAY_START == 0)
        for i in range(<Py_ssize_t>list_zeros(search.lacking, size, starts)):
            start, length = first + starts[i], lengths[starts[i]]
            if start < end:
                continue
            end = start + length
            has_changed |= (length != edges[start] >> LENGTH_SHIFT) | (length == 63)
            fill(steps.gaps + start, JOIN, length)
            if rarely(steps.gaps[end] == LINK):  # cut on one side, it must be on the other too
                steps.gaps[end + 1] = CUT
            steps.gaps[start] = steps.gaps[end] = CUT
            if is_forced:
                fill(steps.classes + start, FORCED, length)
        first = max(first + size, end)
        if must_stop(&work.unchecked, 10 * size):
            return -1
    return has_changed
