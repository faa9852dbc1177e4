"""Finding a text's listed words of two characters or more, in passes whose misses overlap.

The index is a trie in a hash table, whose first step takes up to three characters at once. Few
places in a text begin a word of three or more, and a small Bloom filter tells which may. Only
those reach the table, and they then advance together, a character a round.

A text is given as codes: what each character reads as, below 2**21 - 1.
"""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from hmmfast._native.bit_sets cimport LIST_PADDING, list_zeros
from hmmfast._native.platform cimport prefetch, specialised


cdef enum:
    MAX_INDEXED_LENGTH = 16
    # Real keys stay near their home slots. Made-up ones could make the searches quadratic.
    MAX_INDEX_PROBES = 1024
    NO_WORD = -1
    NO_CODE = 0x1FFFFF  # fills the key of a word of two characters
    CODES_PADDING = 16  # so many codes past the end of a text may be read

cdef struct IndexNode:
    uint64_t key          # 0 in a free slot
    int32_t value         # of the word that ends here, or NO_WORD
    uint32_t next_codes   # bit `code % 32` of each code that can follow

cdef struct IndexView:
    IndexNode* nodes
    uint32_t* filter_     # a word's opening sets two bits of one entry
    uint32_t n_nodes
    uint32_t filter_shift
    uint32_t lengths      # bit n is set if there is a word of n characters

cdef struct Match:
    uint32_t start
    uint32_t length
    int32_t value

# Memory for one search. `lay_out_search` shares out `search_size` bytes.
cdef struct Search:
    uint64_t* keys
    uint32_t* starts
    uint32_t* slots
    uint32_t* lacking  # by start: the bits that a filter should have and doesn't
    uint32_t* hashes
    Match* matches
    size_t n_matches


@cython.final
cdef class WordIndex:
    cdef IndexView view
    cdef list owners

    cdef int allocate(self, size_t n_words, size_t n_nodes) except -1
    cdef IndexNode* add_node(self, uint64_t key) except NULL
    cdef int add(self, const uint32_t* codes, size_t length, int32_t value) except -1


cdef inline size_t search_size(size_t n_starts) noexcept nogil:
    return (n_starts + LIST_PADDING) * (24 + MAX_INDEXED_LENGTH * sizeof(Match))


cdef inline Search lay_out_search(char* memory, size_t n_starts) noexcept nogil:
    cdef size_t size = n_starts + LIST_PADDING
    cdef uint32_t* starts = <uint32_t*>(memory + 8 * size)
    return Search(
        <uint64_t*>memory, starts, starts + size, starts + 2 * size, starts + 3 * size,
        <Match*>(starts + 4 * size), 0,
    )


cdef inline uint64_t opening_key(const uint32_t* codes, size_t length) noexcept nogil:
    """The key of a word's first three characters, or of all of a shorter word."""
    cdef uint64_t third = codes[2] | NO_CODE & -<uint32_t>(length < 3)
    return 1ULL << 63 | <uint64_t>codes[0] << 42 | <uint64_t>codes[1] << 21 | third


cdef inline uint64_t next_key(uint32_t slot, uint32_t code) noexcept nogil:
    return <uint64_t>(slot + 1) << 21 | code


cdef inline uint32_t opening_hash(const uint32_t* codes, size_t length) noexcept nogil:
    """In 32 bits, so that compilers make vectors of it."""
    cdef uint32_t mixed = codes[0] * 0x9E3779B1U + codes[1] * 0x85EBCA77U + length
    if length > 2:
        mixed += codes[2] * 0xC2B2AE3DU
    return (mixed ^ mixed >> 15) * 0x27D4EB2FU


cdef inline uint32_t filter_bits(uint32_t hash_) noexcept nogil:
    return 1U << (hash_ & 31) | 1U << (hash_ >> 5 & 31)


cdef inline uint32_t home_slot(const IndexView* index, uint64_t key) noexcept nogil:
    return ((key ^ key >> 31) * 0x9E3779B97F4A7C15ULL >> 32) * index.n_nodes >> 32


cdef inline uint32_t find_slot(const IndexView* index, uint32_t slot, uint64_t key) noexcept nogil:
    """The slot of `key`, searching from its home, or else the free slot where it belongs."""
    cdef uint64_t held = index.nodes[slot].key
    while min(held ^ key, held):
        slot += 1
        held = index.nodes[slot].key
    return slot


cdef inline int32_t word_value(
    const IndexView* index, const uint32_t* codes, size_t length
) noexcept nogil:
    """The value of a whole word, or NO_WORD."""
    cdef uint64_t key = opening_key(codes, length)
    cdef uint32_t slot = find_slot(index, home_slot(index, key), key)
    cdef size_t i = 3
    while i < length and index.nodes[slot].key:
        key = next_key(slot, codes[i])
        slot = find_slot(index, home_slot(index, key), key)
        i += 1
    return index.nodes[slot].value if index.nodes[slot].key else NO_WORD


cdef inline void find_words(
    const IndexView* index,
    const uint32_t* codes,  # ends with a code that no word holds, and CODES_PADDING more
    size_t n_starts,
    Search* search,
) noexcept nogil:
    """List the words that start in the first `n_starts` places.

    Shorter words come first, and words of one length come from left to right.
    """
    search.n_matches = 0
    if index.lengths & 4:
        find_by_opening(2, index[0], codes, n_starts, search)
    if index.lengths >= 8:
        find_by_opening(3, index[0], codes, n_starts, search)


cdef inline specialised find_by_opening(
    size_t length, IndexView index, const uint32_t* codes, size_t n_starts, Search* search
) noexcept nogil:
    cdef uint32_t* slots = search.slots
    cdef uint32_t* lacking = search.lacking
    cdef uint32_t hash_
    cdef size_t i
    for i in range(n_starts):
        hash_ = opening_hash(codes + i, length)
        slots[i], lacking[i] = hash_ >> index.filter_shift, filter_bits(hash_)
    for i in range(n_starts):
        lacking[i] &= ~index.filter_[slots[i]]
    walk_together(length, index, codes, list_zeros(lacking, n_starts, search.starts), search)


cdef inline void find_long_words_among(
    IndexView index, const uint32_t* codes, size_t n_starts, Search* search
) noexcept nogil:
    """`find_words` for three characters or more, at only the places in `search.starts`."""
    cdef uint32_t* starts = search.starts
    cdef uint32_t* hashes = search.hashes
    cdef uint32_t hash_
    cdef size_t i, n_walks = 0
    for i in range(n_starts):
        hashes[i] = hash_ = opening_hash(codes + starts[i], 3)
        prefetch(index.filter_ + (hash_ >> index.filter_shift))
    for i in range(n_starts):
        hash_, starts[n_walks] = hashes[i], starts[i]
        n_walks += filter_bits(hash_) & ~index.filter_[hash_ >> index.filter_shift] == 0
    search.n_matches = 0
    walk_together(3, index, codes, n_walks, search)


cdef inline specialised walk_together(
    size_t length, IndexView index, const uint32_t* codes, size_t n_walks, Search* search
) noexcept nogil:
    """Add the words that open with `length` characters at `search.starts`."""
    cdef uint64_t* keys = search.keys
    cdef uint32_t* starts = search.starts
    cdef uint32_t* slots = search.slots
    cdef Match* match = search.matches + search.n_matches
    cdef const IndexNode* node
    cdef size_t i, n_tried
    cdef uint32_t start, code
    for i in range(n_walks):
        keys[i] = opening_key(codes + starts[i], length)
        slots[i] = home_slot(&index, keys[i])
        prefetch(index.nodes + slots[i])
    while n_walks:
        n_tried, n_walks = n_walks, 0
        for i in range(n_tried):
            slots[i] = find_slot(&index, slots[i], keys[i])
        # Every item is written and only a wanted one is kept, which spares a branch.
        for i in range(n_tried):
            start, node = starts[i], index.nodes + slots[i]
            match[0] = Match(start, length, node.value)
            match += (node.key != 0) & (node.value != NO_WORD)
            if length > 2:
                code = codes[start + length]
                starts[n_walks], keys[n_walks] = start, next_key(slots[i], code)
                n_walks += node.next_codes >> (code & 31) & 1
        for i in range(n_walks):
            slots[i] = home_slot(&index, keys[i])
            prefetch(index.nodes + slots[i])
        length += 1
    search.n_matches = match - search.matches
