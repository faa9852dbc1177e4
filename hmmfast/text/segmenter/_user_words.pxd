from libc.stdint cimport uint8_t, uint32_t

from hmmfast.text.cutting._trie cimport Trie


cdef class UserWords:
    cdef Trie trie  # the words of two characters or more
    # Two sets of bits, which stay in the cache and spare most positions the trie.
    cdef uint8_t* single_characters  # by code point
    cdef uint8_t* opening_pairs      # by a hash of a word's first two characters

    cdef void mark(
        self, const uint32_t* chars, uint8_t* kinds, Py_ssize_t n_chars, uint8_t* gaps
    ) noexcept nogil
    cdef size_t find_matches(
        self,
        const uint32_t* chars,
        const uint8_t* gaps,
        size_t n_chars,
        uint32_t* matches,
        uint32_t* lengths,
    ) noexcept nogil
