from libc.stdint cimport uint8_t, uint32_t

from hmmfast._kernels.lattice.words cimport Lattice
from hmmfast.compat.jieba._words cimport WordsView
from hmmfast.text.cutting._cutter cimport Workspace


# Who uses which of a workspace's scratch buffers.
cdef enum:
    LATTICE_BUFFER
    LONG_WORD_BUFFER
    PATH_BUFFER
    CANDIDATE_BUFFER
    SCORE_BUFFER
    WORD_BUFFER


# Fill `lattice` with the words in `chars`. Unless `block_chars` is NULL, a barrier stands at each
# character that is not among them. Returns -1 when out of memory.
cdef int find_words(
    const WordsView* words,
    const uint32_t* chars,
    Py_ssize_t n_chars,
    const uint8_t* block_chars,
    Lattice* lattice,
    Workspace* work,
) noexcept nogil


cdef inline bint is_han(uint32_t char_) noexcept nogil:
    return char_ - 0x4E00U <= 0x9FD5U - 0x4E00U


cdef inline bint in_block(uint32_t char_, const uint8_t* block_chars) noexcept nogil:
    """`block_chars` has a bit for every code point."""
    return block_chars[char_ >> 3] >> (char_ & 7) & 1
