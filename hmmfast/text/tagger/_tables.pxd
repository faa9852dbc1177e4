# A tagger's tables, arranged for look-up. State `n_tags` is the sentence boundary.

from libc.stdint cimport int8_t, int16_t, int32_t, uint16_t, uint64_t

from hmmfast._kernels.lattice.candidates cimport Adjustment
from hmmfast.text.tagger._key_table cimport KeyTable, mix
from hmmfast.text.tagger._vocabulary cimport Spelling, Vocabulary


cdef enum:
    # Per nat. Scores are whole numbers, so their sums are exact however they are grouped.
    SCORE_UNITS = 16
    TAG_LIMIT = 4096

# A tag that a known word may have.
cdef struct Entry:
    int32_t score  # of emitting the word
    uint16_t tag
    uint16_t row   # of `adjustments`

cdef struct Tables:
    const KeyTable* words  # a word -> its entries
    const Spelling* spelling
    int n_tags
    double* log_trans        # from row to column
    Adjustment* adjustments  # rows by state
    Entry* entries           # the boundary's, then word by word
    bint has_pairs
    KeyTable pairs           # two words -> their boosts
    int8_t* boosts           # per entry of the first word, then of the second; zeros come first
    KeyTable features        # a feature -> its row of `weights`
    int8_t* weights          # rows by tag; the first is zeros
    size_t weights_width     # whole vectors
    int16_t* log_priors      # by tag
    int guess_margin
    int free_tag


cdef class TagTables:
    cdef Tables view
    cdef readonly Vocabulary vocabulary
    cdef list memory


cdef inline uint64_t pair_key(uint64_t left_entry, uint64_t right_entry) noexcept nogil:
    """The key of two words, given the first entry of each."""
    return mix(1, left_entry << 32 | right_entry)
