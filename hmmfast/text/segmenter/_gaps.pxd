# What is settled before decoding. `gaps[t]` says whether a token may end between characters t - 1
# and t, and `kinds[t]` what sort of character t is. `kinds` ends with 8 bytes of PLAIN.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from hmmfast._native.platform cimport lowest_bit


cdef enum:
    FREE = 0  # the model decides
    JOIN = 1
    CUT = 2
    IN_RUN = 3  # as FREE, but no user word begins or ends here
    NO_USER_CUT = 1  # the bit that JOIN and IN_RUN share

# The same numbers as `Kind` in characters.py. They are stored in model files.
cdef enum:
    PLAIN = 0
    SPACE = 1
    DIGIT = 2
    LETTER = 4
    UNCASED_LETTER = 8
    PICTOGRAPH = 16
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


cdef inline Py_ssize_t skip_plain(
    const uint8_t* kinds, Py_ssize_t at, Py_ssize_t n_chars
) noexcept nogil:
    """The first position from `at` on that is not PLAIN, or `n_chars`."""
    cdef uint64_t eight
    while at < n_chars:
        memcpy(&eight, kinds + at, 8)
        if eight:
            return at + lowest_bit(eight) // 8
        at += 8
    return n_chars


cdef inline void settle(uint8_t* gaps, Py_ssize_t at, uint8_t gap) noexcept nogil:
    """Set a gap, unless something that takes precedence has."""
    gaps[at] = gap if gaps[at] in (FREE, IN_RUN) else gaps[at]
