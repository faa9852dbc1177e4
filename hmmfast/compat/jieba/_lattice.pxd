from libc.stdint cimport uint32_t

from hmmfast._kernels.lattice.words cimport WordLattice
from hmmfast.compat.jieba._words cimport WordsView
from hmmfast.text.cutting._cutter cimport Workspace


# Who uses which of a workspace's scratch buffers.
cdef enum:
    LATTICE_BUFFER
    LONG_WORD_BUFFER
    PATH_BUFFER
    STATE_BUFFER
    SCORE_BUFFER
    WORD_BUFFER


# Fill `lattice` with the words in `chars`, and a barrier at each character outside the blocks.
# Returns -1 when out of memory.
cdef int find_words(
    const WordsView* words,
    const uint32_t* chars,
    Py_ssize_t n_chars,
    WordLattice* lattice,
    Workspace* work,
) noexcept nogil


cdef inline bint is_han(uint32_t char_) noexcept nogil:
    return char_ - 0x4E00U <= 0x9FD5U - 0x4E00U
