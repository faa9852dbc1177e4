"""A tagger's tables, arranged for look-up. State `n_tags` is the sentence boundary."""

from libc.stdint cimport int8_t, int16_t, uint64_t

from hmmfast._kernels.lattice.tags cimport TagArcs, TagOption
from hmmfast.text.tagger._key_table cimport KeyTable, mix
from hmmfast.text.tagger._vocabulary cimport Vocabulary


cdef enum:
    # Of the tags that a word wasn't seen with. Decoding takes the square of this.
    MAX_GUESSES = 64
    # Options and boosts are copied this many at a time, so their arrays have as many to spare.
    OPTIONS_PER_ROUND = 4
    TAGS_PER_VECTOR = 16


cdef class TagTables:
    cdef readonly Vocabulary vocabulary  # a word -> its range of `options`
    cdef list memory
    cdef int n_tags
    cdef TagArcs arcs
    cdef TagOption* options   # the boundary's, then word by word

    cdef bint has_pairs
    cdef KeyTable pairs       # two words -> their range of `boosts`
    cdef int8_t* boosts       # per option of the first word, then of the second; zeros come first

    cdef KeyTable features    # a feature of spelling -> its row of `weights`
    cdef int8_t* weights      # rows by tag; the first is zeros
    cdef size_t weights_width
    cdef int16_t* log_priors  # by tag
    cdef int guess_margin
    cdef int free_tag

    cdef int8_t* context_weights  # see _context.pxd; NULL unless the model is a CRF
    cdef int context_shift


cdef inline uint64_t pair_key(uint64_t left_option, uint64_t right_option) noexcept nogil:
    """The key of two words, given the first option of each."""
    return mix(1, left_option << 32 | right_option)
