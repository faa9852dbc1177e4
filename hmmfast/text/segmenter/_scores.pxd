from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t, uint64_t


cdef enum:
    UNKNOWN = 0
    BOUNDARY = 1  # whitespace, and the edges of a text
    N_ARCS = 8
    N_CODE_POINTS = 0x110000

# A bucket is searched without branches; a key that finds it full goes to the next one.
cdef struct Bucket:
    uint32_t keys[2]  # previous symbol << 16 | symbol; 0 in a free slot
    uint32_t rows[2]


cdef class ScoreTables:
    cdef uint32_t* characters  # by code point: kind << 16 | symbol
    cdef uint32_t n_symbols
    # One of these holds rows of N_ARCS scores, and the other is NULL.
    cdef const int32_t* classic_rows  # a row per symbol, then the same for the start of a text
    cdef const int16_t* bigram_rows   # a row per symbol, then a row per known pair
    cdef Bucket* buckets
    cdef uint32_t n_buckets
    cdef object owners

    cdef int map_characters(self, const uint32_t[::1] starts, const uint32_t[::1] values) except -1
    cdef int index_pairs(self, const uint32_t[::1] pairs) except -1


cdef inline uint32_t home_bucket(uint32_t key, uint32_t n_buckets) noexcept nogil:
    return <uint64_t><uint32_t>(key * 0x9E3779B1U) * n_buckets >> 32


cdef inline uint32_t pair_key(const uint16_t* symbols) noexcept nogil:
    return <uint32_t>(symbols - 1)[0] << 16 | symbols[0]


cdef inline uint32_t find_row(const Bucket* bucket, uint32_t key) noexcept nogil:
    """The row of a pair, searching from its home bucket, or else that of its second symbol."""
    cdef uint32_t row
    while True:
        row = bucket.rows[0] & -<uint32_t>(bucket.keys[0] == key)
        row |= bucket.rows[1] & -<uint32_t>(bucket.keys[1] == key)
        if (row != 0) | (bucket.keys[1] == 0):
            return row | key & 0xFFFF & -<uint32_t>(row == 0)
        bucket += 1


cdef extern from * nogil:
    void __builtin_prefetch(const void* address)
