"""Marking user words. Of matches that may stand, the leftmost wins, and then the longest.

A forced word is marked before decoding. A preferred one is marked after a first decoding, where
that shows it to break no known word.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._native.bit_sets cimport list_zeros
from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast._native.platform cimport rarely
from hmmfast._support.interrupts cimport must_stop
from hmmfast.text.cutting._cutter cimport Workspace
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._trie cimport GrowingTrie
from hmmfast.text.cutting._word_index cimport (
    CODES_PADDING, IndexView, Match, Search, WordIndex, find_words
)
from hmmfast.text.segmenter.decoding._edges cimport (
    LENGTH_SHIFT, MAY_END, MAY_START, fill, settle_edges_of_matches, settle_tokens
)
from hmmfast.text.segmenter.decoding._steps cimport BLOCK_STEPS, CUT, FORCED, JOIN, LINK, Steps


cdef enum:
    # A word's value in the index says what it is.
    WHOLE_WORD = 1
    OPENS_LONG_WORD = 2  # the index holds only the opening of a word that is too long for it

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
    const LongNode* nodes,
    int32_t node,
    const IndexView* vocabulary,
    Steps steps,
    uint8_t* edges,
    uint32_t start,
) noexcept nogil:
    """The length of the longest word of `node` that may end where it does, or 0."""
    cdef uint32_t end
    cdef Span token
    node = nodes[node].word
    while node:
        end = start + nodes[node].depth
        settle_tokens(vocabulary, steps, edges, &end, 1, &token)
        if edges[end] & MAY_END:
            break
        node = nodes[nodes[node].fallback].word
    return nodes[node].depth


cdef inline int mark_words(
    UserWords words,
    const IndexView* vocabulary,  # the words that they yield to; NULL if they are forced
    const uint32_t* chars,
    uint8_t* edges,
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
            lengths[i] = singles[min(codes[first + i], last_single)]
        if vocabulary != NULL:
            settle_edges_of_matches(vocabulary, steps, edges, first, size, lengths, search)
        for i in range(size):
            lengths[i] &= edges[first + i + 1]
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
                    <LongNode*>words.long_nodes.data, long_words[start],
                    vocabulary, steps, edges, start,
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
            if vocabulary == NULL:
                fill(steps.classes + start, FORCED, length)
        first = max(first + size, end)
        if must_stop(&work.unchecked, 10 * size):
            return -1
    return has_changed
