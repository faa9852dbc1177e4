# The words that a tokenizer knows.

from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from hmmfast._native.buffer cimport Buffer
from hmmfast.text.cutting._trie cimport BranchTable, GrowingTrie, Trie, TrieView


cdef enum:
    NO_TAG = -1
    # A character's flags, beside IN_BLOCK.
    IS_SPACE = 2   # and outside the blocks
    IS_RETURN = 4  # likewise
    STANDS_IN = 8  # no word begins with it, so it counts as a word seen once
    FLAG_BITS = 8
    NO_CHILDREN = 0x7FFFFFFF  # past the end of any trie
    HINT_BITS = 20
    N_HINT_WORDS = 1 << (HINT_BITS - 6)

# What the user has said about one word.
cdef struct Edit:
    double log_count  # if `has_count`; minus infinity for a deleted word
    int32_t tag       # an index into the user's tags, or NO_TAG
    bint has_count
    bint is_split     # the HMM may not put this word together

# All that the search for words needs of one character, in one load. Outside the blocks, a character
# begins no word and goes on with none.
cdef struct Initial:
    double log_single  # of the character as a word
    uint32_t base      # its trie node's, or NO_CHILDREN
    uint32_t code      # the trie's code for it, above FLAG_BITS bits of flags

cdef struct WordsView:
    TrieView trie
    const Initial* initials   # by code point; the last stands for all after it too
    uint32_t last_initial
    uint32_t root_base        # a first character's node is this plus its code
    const double* log_counts  # by the trie's value, NO_VALUE included
    const int32_t* tags       # likewise
    BranchTable overlay       # its values index `edits`
    const Edit* edits         # NULL if there are none
    const uint64_t* hints     # a bit per hash of each edited word's first three characters
    double log_total
    bint has_splits


cdef class Dictionary:
    cdef readonly Trie trie
    cdef readonly object total
    cdef readonly tuple tag_names
    cdef const int64_t[::1] counts
    cdef const int32_t[::1] tags
    cdef Buffer log_counts
    cdef dict initials_by_blocks
    cdef object __weakref__

    cdef bytearray initials(self, frozenset blocks)
    cpdef object count(self, str word)
    cpdef object tag(self, str word)


cdef class Overlay:
    cdef GrowingTrie trie
    cdef Buffer edits
    cdef Py_ssize_t n_edits
    cdef uint64_t hints[N_HINT_WORDS]
    cdef Py_ssize_t n_readers
    cdef Edit ignored_edit  # edits of the empty word go here, and are never read

    cdef Edit* edit(self, str word) except NULL
    cdef Overlay copy(self)


cdef class EditedWords:
    cdef readonly Dictionary dictionary
    cdef readonly object total
    cdef readonly dict counts
    cdef readonly dict tags
    cdef readonly dict splits
    cdef dict tag_numbers
    cdef Overlay overlay
    cdef dict cutters

    cdef Edit* _edit(self, str word) except NULL
    cpdef object count(self, str word)
    cpdef set_count(self, str word, count)
    cpdef set_tag(self, str word, tag)
    cpdef split(self, str word)


cdef class Snapshot:
    cdef WordsView view
    cdef Dictionary dictionary
    cdef Overlay overlay
    cdef bytearray initials


cdef const Edit* find_edit(
    const WordsView* words, const uint32_t* chars, Py_ssize_t n_chars
) noexcept nogil

cdef bint is_word(const WordsView* words, const uint32_t* chars, Py_ssize_t n_chars) noexcept nogil


cdef inline const Initial* initial_of(const WordsView* words, uint32_t char_) noexcept nogil:
    return &words.initials[char_ if char_ < words.last_initial else words.last_initial]


cdef inline uint32_t hint_key(uint32_t key, uint32_t next_char) noexcept nogil:
    """The hash of some characters and one more. That of none is 0."""
    return (key ^ key >> 15 ^ next_char) * 0x9E3779B1U


cdef inline bint is_hinted(const uint64_t* hints, uint32_t key) noexcept nogil:
    key >>= 32 - HINT_BITS
    return hints[key >> 6] >> (key & 63) & 1
