from libc.stdint cimport uint32_t

from hmmfast._kernels.word_lattice cimport Lattice
from hmmfast.compat.jieba._words cimport WordsView
from hmmfast.text._tokens cimport Workspace


# Who uses which of a workspace's scratch buffers.
cdef enum:
    LATTICE_BUFFER
    LONG_WORD_BUFFER
    PATH_BUFFER
    CANDIDATE_BUFFER
    SCORE_BUFFER
    WORD_BUFFER


# Fill `lattice` with the words in `chars`. Unless `ascii_is_open` is NULL, barriers stand at all
# but the Han characters and the ASCII ones that it marks. Returns -1 when out of memory.
cdef int find_words(
    const WordsView* words,
    const uint32_t* chars,
    Py_ssize_t n_chars,
    const unsigned char* ascii_is_open,
    Lattice* lattice,
    Workspace* work,
) noexcept nogil


cdef inline bint is_han(uint32_t char_) noexcept nogil:
    return char_ - 0x4E00U <= 0x9FD5U - 0x4E00U


cdef inline bint in_block(uint32_t char_, const unsigned char* ascii_is_open) noexcept nogil:
    return is_han(char_) | ascii_is_open[char_ & -<uint32_t>(char_ < 128)]
