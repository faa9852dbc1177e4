"""User words: the leftmost match, and of those the longest, becomes a token.

Where words begin and end can't be predicted, so these loops keep lists and masks in place of
branches.
"""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from hmmfast._native.platform cimport prefetch
from hmmfast.text.cutting._trie cimport (
    NO_VALUE, ROOT, Trie, TrieView, trie_code, trie_probe, trie_step, trie_value
)
from hmmfast.text.segmenter._gaps cimport (
    CUT, DIGIT, FREE, IN_RUN, JOIN, LETTER, NO_USER_CUT, PLAIN, skip_plain
)
from hmmfast.text.segmenter._scores cimport N_CODE_POINTS


cdef enum:
    BLOCK = 256
    PAIR_BITS = 20


cdef inline uint32_t pair_hash(uint32_t first, uint32_t second) noexcept nogil:
    return <uint32_t>(((first << 16) + second) * 0x9E3779B1U) >> 32 - PAIR_BITS


cdef inline uint32_t has_bit(const uint8_t* bits, uint32_t index) noexcept nogil:
    return bits[index >> 3] >> (index & 7) & 1


cdef inline void set_bit(uint8_t* bits, uint32_t index) noexcept nogil:
    bits[index >> 3] |= 1 << (index & 7)


cdef inline uint32_t may_cut(uint8_t gap) noexcept nogil:
    return ~gap & NO_USER_CUT


cdef void mark_runs(const uint8_t* kinds, Py_ssize_t n_chars, uint8_t* gaps) noexcept nogil:
    """Mark the gaps inside Latin words and runs of digits."""
    cdef Py_ssize_t at = skip_plain(kinds, 0, n_chars)
    while at < n_chars:
        if kinds[at] & kinds[at + 1] & (LETTER | DIGIT) and gaps[at + 1] == FREE:
            gaps[at + 1] = IN_RUN
        at = skip_plain(kinds, at + 1, n_chars)


cdef inline void walk_together(
    TrieView trie,
    const uint32_t* chars,
    const uint8_t* gaps,
    size_t n_chars,
    uint32_t* starts,
    size_t n_walks,
    uint32_t* lengths,
) noexcept nogil:
    """Raise `lengths` at each of `starts` to that of the longest word there.

    The walks advance a character a round, so that their cache misses overlap.
    """
    cdef int32_t nodes[BLOCK]
    cdef uint32_t slots[BLOCK]
    cdef size_t i, start, n_tried, length = 1
    cdef uint32_t slot, is_child, is_word
    for i in range(n_walks):
        nodes[i] = trie_step(&trie, ROOT, chars[starts[i]])
    while n_walks:
        # Only the last walk can have reached the end of the text.
        n_tried = n_walks - (starts[n_walks - 1] + length == n_chars)
        for i in range(n_tried):
            slots[i] = trie_probe(&trie, nodes[i], trie_code(&trie, chars[starts[i] + length]))
            prefetch(trie.nodes + slots[i])
        n_walks, length = 0, length + 1
        for i in range(n_tried):
            start, slot = starts[i], slots[i]
            is_child = trie.nodes[slot].parent == nodes[i]
            is_word = is_child & (trie_value(&trie, slot) != NO_VALUE)
            lengths[start] += (length - lengths[start]) & -(is_word & may_cut(gaps[start + length]))
            starts[n_walks], nodes[n_walks] = start, slot
            n_walks += is_child


cdef inline void fill(uint8_t* data, uint8_t value, size_t size) noexcept nogil:
    """As memset, but the commonest sizes, from 1 to 4, all take the same branch."""
    data[0] = data[(size - 1) >> 1] = data[size >> 1] = data[size - 1] = value
    if size > 4:
        memset(data, value, size)


@cython.final
cdef class UserWords:
    def __cinit__(self, words):
        self.single_characters = <uint8_t*>calloc(N_CODE_POINTS // 8, 1)
        self.opening_pairs = <uint8_t*>calloc((1 << PAIR_BITS) // 8, 1)
        if self.single_characters == NULL or self.opening_pairs == NULL:
            raise MemoryError
        cdef list longer = []
        cdef str word
        for word in words:
            if len(word) == 1:
                set_bit(self.single_characters, <Py_UCS4>word[0])
            elif word:
                set_bit(self.opening_pairs, pair_hash(<Py_UCS4>word[0], <Py_UCS4>word[1]))
                longer.append(word)
        self.trie = Trie(longer)

    def __dealloc__(self):
        free(self.single_characters)
        free(self.opening_pairs)

    cdef void mark(
        self, const uint32_t* chars, uint8_t* kinds, Py_ssize_t n_chars, uint8_t* gaps
    ) noexcept nogil:
        """Fix each match as a token, and make it PLAIN so that no later rule looks into it."""
        cdef uint32_t matches[BLOCK]
        cdef uint32_t lengths[BLOCK]
        cdef Py_ssize_t first = 0, end = 0, start
        cdef size_t i
        mark_runs(kinds, n_chars, gaps)
        while first < n_chars:
            for i in range(
                self.find_matches(chars + first, gaps + first, n_chars - first, matches, lengths)
            ):
                start = first + matches[i]
                if start >= end:
                    end = start + lengths[matches[i]]
                    fill(kinds + start, PLAIN, end - start)
                    fill(gaps + start, JOIN, end - start)
                    gaps[start] = gaps[end] = CUT
            first = max(first + BLOCK, end)

    cdef size_t find_matches(
        self,
        const uint32_t* chars,
        const uint8_t* gaps,
        size_t n_chars,
        uint32_t* matches,
        uint32_t* lengths,
    ) noexcept nogil:
        """List where in the first block words begin, with the longest at each; return how many."""
        cdef const uint8_t* singles = self.single_characters
        cdef const uint8_t* pairs = self.opening_pairs
        cdef size_t i, n_starts = min(n_chars, <size_t>BLOCK), n_found = 0
        for i in range(n_starts):
            lengths[i] = has_bit(singles, chars[i]) & may_cut(gaps[i + 1])
        for i in range(min(n_starts, n_chars - 1)):
            matches[n_found] = i
            n_found += has_bit(pairs, pair_hash(chars[i], chars[i + 1]))
        walk_together(self.trie.view, chars, gaps, n_chars, matches, n_found, lengths)
        n_found = 0
        for i in range(n_starts):
            matches[n_found] = i
            n_found += (lengths[i] != 0) & may_cut(gaps[i])
        return n_found
