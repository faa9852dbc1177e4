"""A text as the passes of the segmenter see it.

A text of n characters is n + 1 steps. The last one reads the boundary symbol, as whitespace does.
`gaps[t]` is what has been settled, before decoding, about the place between characters t - 1 and t.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from hmmfast._native.platform cimport lowest_bit


cdef enum:
    # Gaps. arcs.py has the same numbers.
    FREE = 0  # the model decides
    JOIN = 1
    CUT = 2
    IN_RUN = 3  # as FREE, but no user word begins or ends here
    NO_USER_CUT = 1  # the bit that JOIN and IN_RUN share
    LINK = 4  # as FREE, but character t is joined to both of its neighbours or to neither
    N_GAPS = 5

cdef enum:
    # Kinds of character, as `Kind` in characters.py has them. Model files store them.
    PLAIN = 0
    SPACE = 1
    DIGIT = 2
    LETTER = 4
    UNCASED_LETTER = 8
    PICTOGRAPH = 16
    ALONE = 32  # a token by itself, unless a rule says otherwise
    STARTS_RULE = 64
    # Kinds with this bit matter to grapheme clusters, and `join_clusters` replaces them.
    CLUSTERING = 128
    MARK = 130
    ZERO_WIDTH_JOINER = 132
    LINKER = 134
    CONSONANT = 136
    PREPEND = 138
    REGIONAL_INDICATOR = 140
    HANGUL_L = 142
    HANGUL_V = 144
    HANGUL_T = 146
    HANGUL_LV = 148
    HANGUL_LVT = 150

cdef enum:
    # The rules' classes of character, as automaton.py numbers them.
    ENDS_MATCH = 0  # whitespace, and what lies beyond the text
    IN_CLUSTER = 1  # the rest of a grapheme cluster, which a rule reads as its first character
    FORCED = 255  # part of a forced user word, which no rule reads

cdef enum:
    STEPS_PADDING = 32  # loops may run over by a vector
    BLOCK_STEPS = 4096  # the passes that need much memory per step take so many at a time
    LISTED_STEPS = 512  # and those that list places on the stack, so many

# What the passes know of a text: an entry per step, and padding.
# One entry before `symbols` and `classes` can be read too.
cdef struct Steps:
    Py_ssize_t n_chars
    uint32_t* symbols
    uint8_t* kinds
    uint8_t* classes
    uint8_t* gaps
    uint8_t* back_pointers


cdef inline size_t padded_length(Py_ssize_t n_chars) noexcept nogil:
    return (n_chars + 3 * STEPS_PADDING) & ~7


cdef inline size_t steps_size(Py_ssize_t n_chars) noexcept nogil:
    return 8 * padded_length(n_chars)


cdef inline Steps lay_out_steps(char* memory, Py_ssize_t n_chars) noexcept nogil:
    cdef Py_ssize_t size = padded_length(n_chars)
    cdef uint8_t* kinds = <uint8_t*>memory + 4 * size
    return Steps(
        n_chars, <uint32_t*>memory + 1, kinds, kinds + size, kinds + 2 * size, kinds + 3 * size
    )


cdef inline Py_ssize_t next_of_kind(
    const uint8_t* kinds, uint8_t wanted, Py_ssize_t at, Py_ssize_t n_chars
) noexcept nogil:
    """The first position from `at` on whose kind has a bit of `wanted`, or `n_chars`."""
    cdef uint64_t eight
    while at < n_chars:
        memcpy(&eight, kinds + at, 8)
        eight &= wanted * 0x0101010101010101ULL
        if eight:
            return min(at + lowest_bit(eight) // 8, n_chars)
        at += 8
    return n_chars


cdef inline void join_inside(uint8_t* gaps, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    """Join the characters from `start` to `end`. All the common lengths take the same branch."""
    cdef uint64_t eight, inside
    if end - start > 8:
        memset(gaps + start + 1, JOIN, end - start - 1)
        return
    inside = (1ULL << 8 * (end - start - 1)) - 1
    memcpy(&eight, gaps + start + 1, 8)
    eight = eight & ~inside | JOIN * 0x0101010101010101ULL & inside
    memcpy(gaps + start + 1, &eight, 8)
