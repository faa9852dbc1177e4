# jieba's ways of cutting, in three stages. These terms are used throughout the folder:
#
#   block  a run of the characters that dictionary words are looked for in
#   route  the likeliest words of a block
#   pool   two or more one-character words in a row on the route, which an HMM may regroup

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t

from hmmfast._kernels.lattice.words cimport IN_BLOCK, WordLattice
from hmmfast.compat.jieba._words cimport Snapshot, WordsView
from hmmfast.text.cutting._cutter cimport Cutter, Workspace
from hmmfast.text.cutting._strings cimport Span


# What a piece of text is. `_patterns.py` has the same numbers.
cdef enum:
    UNCUT = -1
    OTHER = 0
    NUMBER = 1
    ENGLISH = 2


cdef class CharacterTable:
    cdef const uint16_t[::1] char_rows  # by code point; row 0 is for the characters not listed
    cdef object __weakref__


cdef class BlockCutter(Cutter):
    cdef Snapshot snapshot
    cdef const WordsView* words_view
    cdef uint8_t dropped_flags  # IS_SPACE to leave whitespace out, else 0
    # Python functions in place of the built-in scanning, for patterns that it can't follow.
    cdef object split_text, split_pool
    cdef bint uses_hmm

    cdef int cut_pieces(
        self, const uint32_t* chars, int32_t start, int32_t end, bint is_pool, Workspace* work
    ) noexcept nogil
    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, WordLattice* lattice, Workspace* work
    ) noexcept nogil
    cdef int decode(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil
    cdef int add_token(self, int32_t start, int32_t end, int kind, Workspace* work) noexcept nogil


cdef class RouteCutter(BlockCutter):
    cdef int cut_pool(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil
    cdef int32_t scan_token(
        self, const uint32_t* chars, int32_t start, int32_t end, int* kind
    ) noexcept nogil


cdef inline Py_ssize_t row_of(CharacterTable table, uint32_t char_) noexcept nogil:
    return table.char_rows[char_] if char_ < table.char_rows.shape[0] else 0


cdef inline bint is_digit(uint32_t char_) noexcept nogil:
    return char_ - <uint32_t>c"0" < 10


cdef inline bint is_alphanumeric(uint32_t char_) noexcept nogil:
    return is_digit(char_) | ((char_ | 0x20U) - <uint32_t>c"a" < 26)


cdef inline void push_span(Workspace* work, int32_t start, int32_t end) noexcept nogil:
    """Add a token for which there is room."""
    (<Span*>work.spans.data)[work.n_tokens] = Span(start, end)
    work.n_tokens += 1


cdef inline bint is_line_end(
    const uint32_t* window, Py_ssize_t at, const WordLattice* lattice
) noexcept nogil:
    """Whether an LF follows the CR at `at`, and both are outside the blocks."""
    if at + 1 == lattice.n_chars or window[at + 1] != c"\n":
        return False
    return not (lattice.flags[at] | lattice.flags[at + 1]) & IN_BLOCK
