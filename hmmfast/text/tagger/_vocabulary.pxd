"""The words that a tagger knows, and what it reads from the spelling of any word."""

from libc.stdint cimport uint16_t, uint32_t, uint64_t

from hmmfast.text.tagger._key_table cimport KeyTable, mix


cdef enum:
    MAX_FEATURES = 20
    N_FOLDED = 0x10000

# How words are made into keys.
cdef struct Spelling:
    bint has_long_words
    uint16_t folding[N_FOLDED]  # the character to look up in each one's place

# Keys for what a CRF's features say of one word.
cdef struct WordTraits:
    uint64_t form    # in lower case
    uint64_t shape   # its runs of capitals, small letters, digits and so on; for Han, its length
    uint64_t first   # character
    uint64_t last    # character
    uint64_t ending  # three characters; two in a script without case
    uint64_t label


cdef class Vocabulary:
    # A word's slot holds the range of its options and a label: its commonest tag, or, past the
    # tags, its class in a word list.
    cdef KeyTable table
    cdef list memory
    cdef Spelling spelling

    # Write the keys of a word's features and return their number.
    cdef int features(
        self, const uint32_t* chars, Py_ssize_t n_chars, uint64_t* keys
    ) noexcept nogil

    # Write all traits but the label.
    cdef void describe(
        self, const uint32_t* chars, Py_ssize_t n_chars, WordTraits* traits
    ) noexcept nogil


cdef inline uint32_t fold(const uint16_t* folding, uint32_t char_) noexcept nogil:
    return folding[char_] if char_ < N_FOLDED else char_


cdef inline uint64_t three_from(
    const uint16_t* folding, const uint32_t* chars, Py_ssize_t at, Py_ssize_t last
) noexcept nogil:
    """Three characters in one number. The last one stands in for any beyond it."""
    return (
        <uint64_t>fold(folding, chars[min(at, last)]) << 42
        | <uint64_t>fold(folding, chars[min(at + 1, last)]) << 21
        | fold(folding, chars[min(at + 2, last)])
    )


cdef inline uint64_t word_key(
    const Spelling* spelling, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    """Lengths are hard to predict, so most words take the same branches whatever theirs is."""
    cdef const uint16_t* folding = &spelling.folding[0]
    cdef uint64_t key = mix(1, n_chars)
    cdef Py_ssize_t at = 0, last = n_chars - 1
    cdef uint32_t a, b, c, d
    if not spelling.has_long_words and 1 <= n_chars <= 4:
        a, b, c, d = chars[0], chars[last > 0], chars[last - (last > 0)], chars[last]
        if a | b | c | d < N_FOLDED:
            return mix(
                key, (<uint64_t>folding[a] << 16 | folding[b]) << 32
                | <uint64_t>folding[c] << 16 | folding[d]
            )
    while at < n_chars:
        key = mix(key, three_from(folding, chars, at, last))
        key = mix(key, three_from(folding, chars, at + 3, last))
        at += 6
    return key
