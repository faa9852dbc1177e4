"""A segmenter's stored tables, checked and indexed for decoding."""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint32_t
from libc.stdlib cimport calloc, free

from hmmfast._support.huge_pages import zeroed_memory
from hmmfast.errors import InputError


cdef enum:
    # Real keys stay within a few buckets of home; a hostile file could make the search quadratic.
    MAX_PROBES = 256


cdef inline bint is_new_pair(const Bucket* home, uint32_t key, uint32_t n_symbols) noexcept:
    return key != 0 and key >> 16 < n_symbols and find_row(home, key) < n_symbols


@cython.final
cdef class ScoreTables:
    """Scores are integers, in units of 2**-24 nats for int32 and 2**-8 for int16.

    Their float64 sums are exact, so a word's cut never depends on how far into a text it lies.
    """

    def __cinit__(self, range_starts, range_values, arc_scores, pairs):
        cdef const int32_t[:, ::1] classic
        cdef const int16_t[:, ::1] bigram
        cdef Py_ssize_t n_rows = len(arc_scores)
        cdef Py_ssize_t n_symbols = n_rows // 2 if pairs is None else n_rows - len(pairs)
        if not BOUNDARY < n_symbols <= 0x10000 or arc_scores.shape[1] != N_ARCS:
            raise InputError("its arc scores have the wrong shape")
        self.n_symbols = n_symbols
        self.owners = [arc_scores]
        self.map_characters(range_starts, range_values)
        if pairs is None:
            classic = arc_scores
            self.classic_rows = &classic[0, 0]
        else:
            bigram = arc_scores
            self.bigram_rows = &bigram[0, 0]
            self.index_pairs(pairs)

    def __dealloc__(self):
        free(self.characters)

    cdef int map_characters(self, const uint32_t[::1] starts, const uint32_t[::1] values) except -1:
        cdef Py_ssize_t i, n_ranges = starts.shape[0]
        cdef uint32_t char_, end
        if values.shape[0] != n_ranges:
            raise InputError("its character ranges and their values differ in number")
        # Most of the table is never touched, and so never takes memory.
        self.characters = <uint32_t*>calloc(N_CODE_POINTS, sizeof(uint32_t))
        if self.characters == NULL:
            raise MemoryError
        for i in range(n_ranges):
            end = starts[i + 1] if i + 1 < n_ranges else N_CODE_POINTS
            if not starts[i] < end <= N_CODE_POINTS or values[i] & 0xFFFF >= self.n_symbols:
                raise InputError(f"its character range {i} is out of order or has no symbol")
            if values[i]:
                for char_ in range(starts[i], end):
                    self.characters[char_] = values[i]
        return 0

    cdef int index_pairs(self, const uint32_t[::1] pairs) except -1:
        """Pairs come commonest first, so those are the ones that get their home bucket."""
        cdef Py_ssize_t i, n_pairs = pairs.shape[0]
        self.n_buckets = n_pairs + 1
        cdef unsigned char[::1] memory = zeroed_memory(
            (<Py_ssize_t>self.n_buckets + MAX_PROBES + 1) * sizeof(Bucket)
        )
        self.owners.append(memory)
        self.buckets = <Bucket*>&memory[0]

        cdef Bucket* home
        cdef Bucket* bucket
        cdef int slot
        for i in range(n_pairs):
            if i + 16 < n_pairs:
                __builtin_prefetch(self.buckets + home_bucket(pairs[i + 16], self.n_buckets))
            bucket = home = self.buckets + home_bucket(pairs[i], self.n_buckets)
            while bucket.keys[1]:
                bucket += 1
            if not is_new_pair(home, pairs[i], self.n_symbols) or bucket - home >= MAX_PROBES:
                raise InputError(f"its character pair {i} is repeated or can't be indexed")
            slot = bucket.keys[0] != 0
            bucket.keys[slot], bucket.rows[slot] = pairs[i], self.n_symbols + i
        return 0
