"""Each step's eight arc scores.

    arcs[t] = pair[symbol t - 1, symbol t], or else single[symbol t]
              + previous[symbol t - 1]
              + a row for each listed word that covers characters t - 1 and t

The last two terms are only in a `crf` model. Rows are in the order of `bmes.pxd`'s two vectors.
"""

cimport cython
from libc.stdint cimport int16_t, uint16_t, uint32_t, uint64_t

from hmmfast._kernels.lattice.bmes cimport ArcScores
from hmmfast._native.platform cimport lowest_bit, prefetch, rarely, specialised
from hmmfast._native.small_vectors cimport add_eight, find_among_four
from hmmfast.text.cutting._word_index cimport (
    MAX_INDEXED_LENGTH, IndexView, Match, Search, WordIndex, find_words
)
from hmmfast.text.segmenter._rules cimport Automaton


cdef enum:
    UNKNOWN = 0
    BOUNDARY = 1  # whitespace, and the edges of a text
    N_ARCS = 8
    N_CODE_POINTS = 0x110000
    PAIRS_PER_BUCKET = 3
    OVERFLOWED = 1 << PAIRS_PER_BUCKET
    PAIRS_AHEAD = 32  # a bucket is fetched so many steps before it is read

cdef struct ArcRow:
    int16_t scores[N_ARCS]

# One cache line, so that a pair costs one miss. A key that finds it full goes to the next one.
cdef struct Bucket:
    uint32_t keys[PAIRS_PER_BUCKET]  # 0 where there is no pair
    uint32_t overflowed              # 0 or OVERFLOWED, which are not keys
    ArcRow rows[PAIRS_PER_BUCKET]

# What a word adds at its first pair of characters, at each inner pair, and at its last.
cdef struct WordArcs:
    ArcRow first
    ArcRow inner
    ArcRow last

cdef struct ArcTables:
    ArcScores* classic  # by symbol, then by symbol after the boundary; NULL in the other kinds
    ArcRow* single
    ArcRow* previous    # NULL but in a `crf` model
    WordArcs* words     # the same; by a word's value in the vocabulary's index
    Bucket* buckets
    uint32_t n_buckets
    uint32_t n_symbols


@cython.final
cdef class CompiledTables:
    cdef uint32_t* characters  # by code point: rule class << 24 | kind << 16 | symbol
    cdef ArcTables arcs
    cdef Automaton rules
    cdef bint has_format1_rules
    cdef object tables
    cdef WordIndex indexed_vocabulary
    cdef list owners

    cdef void* allocate(self, Py_ssize_t size) except NULL
    cdef ArcRow* copy_rows(self, const int16_t[:, ::1] stored) except NULL
    cdef int map_characters(self, const uint32_t[::1] starts, const uint32_t[::1] values) except -1
    cdef int index_pairs(self, const uint32_t[::1] pairs, const int16_t[:, ::1] rows) except -1
    cdef int check_rules(self, const uint16_t[:, ::1] moves, acceptances) except -1
    cpdef WordIndex vocabulary(self)


cdef inline uint32_t pair_key(uint32_t before, uint32_t symbol) noexcept nogil:
    """Inverted, which makes every key larger than OVERFLOWED."""
    return ~(before << 16 | symbol)


cdef inline uint32_t home_bucket(uint32_t key, uint32_t n_buckets) noexcept nogil:
    return <uint64_t><uint32_t>((key ^ key >> 13) * 0x9E3779B1U) * n_buckets >> 32


cdef inline const ArcRow* find_pair(
    const Bucket* bucket, uint32_t key, const ArcRow* otherwise
) noexcept nogil:
    """A pair's row, searching from its home. No branch depends on whether there is one."""
    cdef unsigned found = find_among_four(bucket.keys, key) | bucket.overflowed ^ OVERFLOWED
    while rarely(found == 0):
        bucket += 1
        found = find_among_four(bucket.keys, key) | bucket.overflowed ^ OVERFLOWED
    cdef size_t place = lowest_bit(found), is_absent = -<size_t>(place == PAIRS_PER_BUCKET)
    cdef size_t row = <size_t>bucket.rows + place * sizeof(ArcRow)
    return <ArcRow*>(row ^ (row ^ <size_t>otherwise) & is_absent)


cdef inline specialised look_up_pairs(
    bint has_previous,
    ArcTables tables,
    const uint32_t* symbols,
    size_t n_steps,
    Search* search,  # only its memory is used
    ArcRow* rows,
) noexcept nogil:
    cdef uint32_t* keys = search.slots
    cdef uint32_t* homes = <uint32_t*>search.keys
    cdef const uint32_t* before = symbols - 1
    cdef const ArcRow* row
    cdef size_t t, last = n_steps - 1
    for t in range(n_steps):
        keys[t] = pair_key(before[t], symbols[t])
        homes[t] = home_bucket(keys[t], tables.n_buckets)
    for t in range(min(n_steps, <size_t>PAIRS_AHEAD)):
        prefetch(tables.buckets + homes[t])
        homes[n_steps + t] = homes[last]
    for t in range(n_steps):
        if n_steps > PAIRS_AHEAD:
            prefetch(tables.buckets + homes[t + PAIRS_AHEAD])
        row = find_pair(tables.buckets + homes[t], keys[t], tables.single + symbols[t])
        if has_previous:
            add_eight(rows[t].scores, row.scores, tables.previous[before[t]].scores)
        else:
            rows[t] = row[0]


cdef inline void add_row(ArcRow* row, const ArcRow* more) noexcept nogil:
    add_eight(row.scores, row.scores, more.scores)


cdef inline void score_block(
    const ArcTables* tables,
    const IndexView* vocabulary,  # read only for a `crf` model
    const uint32_t* symbols,      # of the whole text
    size_t first,
    size_t n_steps,
    Search* search,               # for n_steps + MAX_INDEXED_LENGTH starts
    ArcRow* rows,                 # with room for MAX_INDEXED_LENGTH more on each side
) noexcept nogil:
    """Write the rows of `n_steps` steps, from `first` on."""
    if tables.words == NULL:
        look_up_pairs(False, tables[0], symbols + first, n_steps, search, rows)
        return
    look_up_pairs(True, tables[0], symbols + first, n_steps, search, rows)
    # A word that starts before the block may reach into it. Pairs include two-character words.
    cdef size_t i, inner, reach = min(first, <size_t>MAX_INDEXED_LENGTH)
    cdef const WordArcs* word
    cdef ArcRow* start
    cdef Match match
    find_words(vocabulary, symbols + first - reach, reach + n_steps - 1, 3, search)
    for i in range(search.n_matches):
        match = search.matches[i]
        word, start = tables.words + match.value, rows - reach + match.start
        add_row(start + 1, &word.first)
        for inner in range(2, match.length - 1):
            add_row(start + inner, &word.inner)
        add_row(start + match.length - 1, &word.last)
