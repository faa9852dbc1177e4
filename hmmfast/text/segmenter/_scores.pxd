cimport cython
from libc.stdint cimport int16_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    UNKNOWN = 0
    BOUNDARY = 1  # whitespace, and the edges of a text
    N_ARCS = 8
    N_CODE_POINTS = 0x110000
    NOT_FOUND = 1 << 29  # above every row
    OVERFLOWED = 1 << 30

# A slot is key << 32 | row, or 0 when free. A key that finds its bucket full goes to the next
# one, and leaves OVERFLOWED set in the second slot.
cdef struct Bucket:
    uint64_t slots[2]

# Rows of N_ARCS scores, in the kernel's order. Either `classic` or `bigram` is NULL.
cdef struct Rows:
    double* classic  # a row per symbol, then the same for the start of a text
    int16_t* bigram  # a row per symbol, then a row per known pair
    Bucket* buckets
    uint32_t n_buckets
    uint32_t n_symbols


@cython.final
cdef class ScoreTables:
    cdef uint32_t* characters  # by code point: kind << 16 | symbol
    cdef Rows rows
    cdef list owners

    cdef void* allocate(self, Py_ssize_t size) except NULL
    cdef int map_characters(self, const uint32_t[::1] starts, const uint32_t[::1] values) except -1
    cdef int index_pairs(self, const uint32_t[::1] pairs) except -1
    cdef inline Bucket* home_of(self, uint32_t pair, uint16_t* symbols) noexcept


cdef inline uint32_t classic_row(Rows rows, const uint16_t* symbol) noexcept nogil:
    return symbol[0] + (rows.n_symbols if (symbol - 1)[0] == BOUNDARY else 0)


cdef inline uint32_t pair_key(const uint16_t* symbol) noexcept nogil:
    """A symbol and the one before it, inverted so that two unknown ones are not a free slot."""
    cdef uint32_t key
    memcpy(&key, symbol - 1, 4)
    return ~key


cdef inline Bucket* home_bucket(Rows rows, uint32_t key) noexcept nogil:
    return rows.buckets + (<uint64_t><uint32_t>(key * 0x9E3779B1U) * rows.n_buckets >> 32)


cdef inline size_t bigram_row(const Bucket* bucket, const uint16_t* symbol) noexcept nogil:
    """The row of a pair, searching from its home bucket, or else that of its second symbol."""
    cdef uint64_t key = <uint64_t>pair_key(symbol) << 32, overflowed, best
    while True:
        # A matching slot leaves the smallest number, so no branch depends on hit or miss.
        overflowed = bucket.slots[1] & OVERFLOWED
        best = min(bucket.slots[0] ^ key, bucket.slots[1] ^ overflowed ^ key)
        best = min(best, symbol[0] + overflowed + NOT_FOUND)
        if best < <uint64_t>OVERFLOWED + NOT_FOUND:
            return best & NOT_FOUND - 1
        bucket += 1
