# The words that a tagger knows, and the features by which it guesses the tags of others.

from libc.stdint cimport uint16_t, uint32_t, uint64_t

from hmmfast.text.tagger._key_table cimport KeyTable, mix


cdef enum:
    MAX_FEATURES = 21
    N_FOLDED = 0x10000


cdef class Vocabulary:
    # A word's slot holds the range of its candidates and, as the label, its commonest tag.
    cdef KeyTable table
    cdef list memory
    cdef uint16_t folding[N_FOLDED]

    # Write the keys of a word's features and return their number.
    cdef int features(
        self, const uint32_t* chars, Py_ssize_t n_chars, uint64_t* keys
    ) noexcept nogil


cdef inline uint32_t fold(const uint16_t* folding, uint32_t char_) noexcept nogil:
    return folding[char_] if char_ < N_FOLDED else char_


cdef inline uint64_t word_key(
    const uint16_t* folding, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil:
    """Both ends come first, so that words of one and two characters take the same branches."""
    cdef uint64_t key = mix(1, n_chars)
    cdef Py_ssize_t i
    if n_chars:
        key = mix(key, <uint64_t>fold(folding, chars[0]) << 21 | fold(folding, chars[n_chars - 1]))
    for i in range(1, n_chars - 1):
        key = mix(key, fold(folding, chars[i]))
    return key
