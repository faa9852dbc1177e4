"""Each step's eight arc scores.

    arcs[t] = pair[symbol t - 1, symbol t], or else single[symbol t]
              + previous[symbol t - 1]
              + a row for each listed word that covers characters t - 1 and t

The last two terms are only in a `crf` model. The trick is that a step reads just one cache line of
the large tables: its pair's bucket, which also tells whether a long word may start there. Rows are
in the order of `bmes.pxd`'s two vectors.
"""

cimport cython
from libc.stdint cimport int16_t, uint16_t, uint32_t, uint64_t

from hmmfast._kernels.lattice.bmes cimport ArcScores
from hmmfast._native.bit_sets cimport LIST_PADDING, list_zeros
from hmmfast._native.platform cimport lowest_bit, prefetch, specialised
from hmmfast._native.small_vectors cimport N_UINTS, add_eight, find_among_four
from hmmfast.text.cutting._word_index cimport (
    MAX_INDEXED_LENGTH, IndexView, Match, Search, WordIndex, filter_bits, find_long_words_among
)
from hmmfast.text.segmenter.decoding._rules cimport Automaton


cdef enum:
    UNKNOWN = 0
    BOUNDARY = 1  # whitespace, and the edges of a text
    N_ARCS = 8
    N_CODE_POINTS = 0x110000
    PAIRS_PER_BUCKET = 3
    OVERFLOWED = 8
    PAIRS_AHEAD = LIST_PADDING  # a bucket is fetched so many steps before it is read

cdef struct ArcRow:
    int16_t scores[N_ARCS]

# One cache line, so that a pair costs one miss. A key that finds it full goes to the next one.
cdef struct Bucket:
    uint32_t keys[PAIRS_PER_BUCKET]  # 0 where there is no pair
    # OVERFLOWED, and a Bloom filter of the third symbols of words whose first pair is at home here.
    uint32_t flags
    ArcRow rows[PAIRS_PER_BUCKET]    # with the previous symbol's row already added

# What a word adds at its first pair of characters, at each inner pair, and at its last.
cdef struct WordArcs:
    ArcRow first
    ArcRow inner
    ArcRow last

cdef struct ArcTables:
    ArcScores* classic  # by symbol, then by symbol after the boundary; NULL in the other kinds
    ArcRow* single
    ArcRow* previous    # NULL but in a `crf` model
    WordArcs* words     # NULL but in a `crf` model; by a word's value in `long_words`
    IndexView long_words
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
    cdef int index_long_words(self) except -1
    cdef int check_rules(self, const uint16_t[:, ::1] moves, acceptances) except -1
    cpdef WordIndex vocabulary(self)


cdef inline uint32_t pair_key(uint32_t before, uint32_t symbol) noexcept nogil:
    """Inverted, so that no key is 0."""
    return ~(before << 16 | symbol)


cdef inline uint32_t home_bucket(uint32_t key, uint32_t n_buckets) noexcept nogil:
    return <uint64_t><uint32_t>((key ^ key >> 13) * 0x9E3779B1U) * n_buckets >> 32


cdef inline uint32_t third_symbol_bits(uint32_t key, uint32_t third) noexcept nogil:
    cdef uint32_t mixed = (key + third * 0x85EBCA77U) * 0x9E3779B1U
    return filter_bits(mixed >> 22) & ~<uint32_t>OVERFLOWED


cdef inline size_t find_pair(const Bucket** bucket, uint32_t key) noexcept nogil:
    """Move from a pair's home to its bucket, and return its place there, or PAIRS_PER_BUCKET."""
    cdef unsigned found = find_among_four(bucket[0].keys, key) & 7
    while not found and bucket[0].flags & OVERFLOWED:
        bucket[0] += 1
        found = find_among_four(bucket[0].keys, key) & 7
    return lowest_bit(found | 1 << PAIRS_PER_BUCKET)


cdef inline specialised look_up_pairs(
    bint has_words,
    ArcTables tables,
    const uint32_t* symbols,
    size_t n_steps,
    Search* search,  # `lacking` is left 0 at each step that may be the second of a long word
    ArcRow* rows,
) noexcept nogil:
    cdef uint32_t* keys = search.hashes
    cdef uint32_t* homes = search.slots
    cdef uint32_t* lacking = search.lacking
    cdef uint32_t* found = <uint32_t*>search.keys
    cdef const uint32_t* before = symbols - 1
    cdef const Bucket* bucket
    cdef size_t i, t, place, is_displaced, n_displaced = 0
    cdef size_t n_padded = (n_steps + N_UINTS - 1) // N_UINTS * N_UINTS
    cdef uint32_t key
    for t in range(n_padded):
        keys[t] = key = pair_key(before[t], symbols[t])
        homes[t] = home_bucket(key, tables.n_buckets) * (sizeof(Bucket) // 8)
    for t in range(PAIRS_AHEAD):
        homes[n_steps + t] = 0
    for t in range(min(n_steps, <size_t>PAIRS_AHEAD)):
        prefetch(<uint64_t*>tables.buckets + homes[t])

    # Most pairs are at home. This loop is kept short, so that many misses can be under way.
    for t in range(n_steps):
        prefetch(<uint64_t*>tables.buckets + homes[t + PAIRS_AHEAD])
        bucket = <Bucket*>(<uint64_t*>tables.buckets + homes[t])
        found[t] = place = find_among_four(bucket.keys, keys[t]) & 7
        lacking[t] = bucket.flags
        rows[t] = (<ArcRow*>(<uint64_t*>bucket.rows + (place & 6)))[0]  # row place >> 1
    # The others get the row of their symbols, unless a later bucket turns out to hold them.
    for i in range(list_zeros(found, n_steps, search.starts)):
        t = search.starts[n_displaced] = search.starts[i]
        is_displaced = lacking[t] // OVERFLOWED & 1
        prefetch(<Bucket*>(<uint64_t*>tables.buckets + homes[t]) + is_displaced)
        n_displaced += is_displaced
        if has_words:
            add_eight(
                rows[t].scores, tables.single[symbols[t]].scores, tables.previous[before[t]].scores
            )
        else:
            rows[t] = tables.single[symbols[t]]
    for t in range(n_padded if has_words else 0):
        lacking[t] = third_symbol_bits(keys[t], symbols[t + 1]) & ~lacking[t]
    for i in range(n_displaced):
        t = search.starts[i]
        bucket = <Bucket*>(<uint64_t*>tables.buckets + homes[t]) + 1
        place = find_pair(&bucket, keys[t])
        rows[t] = (&bucket.rows[place] if place < PAIRS_PER_BUCKET else &rows[t])[0]


cdef inline void add_row(ArcRow* row, const ArcRow* more) noexcept nogil:
    add_eight(row.scores, row.scores, more.scores)


cdef inline void score_block(
    const ArcTables* tables,
    const uint32_t* symbols,  # of the whole text
    size_t first,
    size_t n_steps,
    Search* search,           # for n_steps + MAX_INDEXED_LENGTH starts
    ArcRow* rows,             # with room for MAX_INDEXED_LENGTH more on each side
) noexcept nogil:
    """Write the rows of `n_steps` steps, from `first` on."""
    if tables.words == NULL:
        look_up_pairs(False, tables[0], symbols + first, n_steps, search, rows)
        return
    # A word that starts before the block may reach into it, so that stretch is scored again. The
    # pairs' own rows include the words of two characters.
    cdef size_t i, inner, reach = min(first, <size_t>MAX_INDEXED_LENGTH)
    cdef const WordArcs* word
    cdef ArcRow* start
    cdef Match match
    symbols, rows, n_steps = symbols + first - reach, rows - reach, n_steps + reach
    look_up_pairs(True, tables[0], symbols, n_steps, search, rows)
    n_steps = list_zeros(search.lacking + 1, n_steps - 1, search.starts)
    find_long_words_among(tables.long_words, symbols, n_steps, search)
    for i in range(search.n_matches):
        match = search.matches[i]
        word, start = tables.words + match.value, rows + match.start
        add_row(start + 1, &word.first)
        for inner in range(2, match.length - 1):
            add_row(start + inner, &word.inner)
        add_row(start + match.length - 1, &word.last)
