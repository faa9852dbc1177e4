# The words that a tagger knows, and the features by which it guesses the tags of others.

from libc.stdint cimport uint16_t, uint32_t, uint64_t

from hmmfast.text.tagger._key_table cimport KeyTable, mix


cdef enum:
    MAX_FEATURES = 20
    N_FOLDED = 0x10000

# How words are made into keys.
cdef struct Spelling:
    bint has_long_words
    uint16_t folding[N_FOLDED]  # the character to look up in each one's place


cdef class Vocabulary:
    # A word's slot holds the range of its candidates and, as the label, its commonest tag.
    cdef KeyTable table
    cdef list memory
    cdef Spelling spelling

    # Write the keys of a word's features and return their number.
    cdef int features(
        self, const uint32_t* chars, Py_ssize_t n_chars, uint64_t* keys
    ) noexcept nogil


cdef inline uint32_t fold(const uint16_t* folding, uint32_t char_) noexcept nogil:
    return folding[char_] if char_ < N_FOLDED else char_


cdef inline uint64_t pack(
    const uint16_t* folding, uint32_t a, uint32_t b, uint32_t c
) noexcept nogil:
    return <uint64_t>fold(folding, a) << 42 | <uint64_t>fold(folding, b) << 21 | fold(folding, c)


cdef inline uint64_t three_from(
    const uint16_t* folding, const uint32_t* chars, Py_ssize_t at, Py_ssize_t last
) noexcept nogil:
    """The last character stands in for any beyond it."""
    return pack(folding, chars[min(at, last)], chars[min(at + 1, last)], chars[min(at + 2, last)])


cdef inline uint64_t word_key(
    const Spelling* spelling, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    """Lengths are hard to predict, so most words take the same branches whatever theirs is."""
    cdef const uint16_t* folding = &spelling.folding[0]
    cdef uint64_t key = mix(1, n_chars)
    cdef Py_ssize_t at = 0, last = n_chars - 1
    if not spelling.has_long_words and 1 <= n_chars <= 3:
        return mix(key, pack(folding, chars[0], chars[last >> 1], chars[last]))
    while at < n_chars:
        key = mix(key, three_from(folding, chars, at, last))
        key = mix(key, three_from(folding, chars, at + 3, last))
        at += 6
    return key
