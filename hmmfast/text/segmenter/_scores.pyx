"""A segmenter's stored tables, checked and indexed for decoding."""

cimport cython
from libc.stdint cimport int16_t, int32_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free

from hmmfast._native.platform cimport prefetch

from hmmfast._native.system import zeroed_memory
from hmmfast.errors import InputError


cdef enum:
    # Real keys stay within a few buckets of home; a hostile file could make the search quadratic.
    MAX_PROBES = 256
    MAX_SYMBOLS = 0xFFFF
    CACHE_LINE = 64

# The stored columns that fill an `ArcScores`: directly, and through `pairs_from_int16`.
cdef int[8] CLASSIC_ORDER = [0, 4, 2, 6, 1, 5, 3, 7]
cdef int[8] BIGRAM_ORDER = [0, 2, 4, 6, 1, 3, 5, 7]


@cython.final
cdef class ScoreTables:
    """Scores are integers, in units of 2**-24 nats for int32 and 2**-8 for int16.

    Their float64 sums are exact, so a word's cut never depends on how far into a text it lies.
    """

    def __cinit__(self, range_starts, range_values, arc_scores, pairs):
        cdef const int32_t[:, ::1] classic
        cdef const int16_t[:, ::1] bigram
        cdef Py_ssize_t row, arc, n_rows = len(arc_scores)
        cdef Py_ssize_t n_symbols = n_rows // 2 if pairs is None else n_rows - len(pairs)
        if not BOUNDARY < n_symbols <= MAX_SYMBOLS or arc_scores.shape[1] != N_ARCS:
            raise InputError("its arc scores have the wrong shape")
        self.rows.n_symbols = n_symbols
        self.owners = []
        self.map_characters(range_starts, range_values)
        if pairs is None:
            classic = arc_scores
            self.rows.classic = <double*>self.allocate(n_rows * N_ARCS * sizeof(double))
            for row in range(n_rows):
                for arc in range(N_ARCS):
                    self.rows.classic[row * N_ARCS + arc] = classic[row, CLASSIC_ORDER[arc]]
        else:
            bigram = arc_scores
            self.rows.bigram = <int16_t*>self.allocate(n_rows * N_ARCS * sizeof(int16_t))
            for row in range(n_rows):
                for arc in range(N_ARCS):
                    self.rows.bigram[row * N_ARCS + arc] = bigram[row, BIGRAM_ORDER[arc]]
            self.index_pairs(pairs)

    def __dealloc__(self):
        free(self.characters)

    cdef void* allocate(self, Py_ssize_t size) except NULL:
        """Zeroed memory that starts on a cache line and lives as long as these tables."""
        self.owners.append(zeroed_memory(size + CACHE_LINE))
        cdef unsigned char[::1] memory = self.owners[len(self.owners) - 1]
        return &memory[-<size_t>&memory[0] % CACHE_LINE]

    cdef int map_characters(self, const uint32_t[::1] starts, const uint32_t[::1] values) except -1:
        cdef Py_ssize_t i, n_ranges = starts.shape[0]
        cdef uint32_t char_, end
        if values.shape[0] != n_ranges or not n_ranges or starts[0]:
            raise InputError("its character ranges don't give every character a value")
        # Most of the table is never touched, and so never takes memory.
        self.characters = <uint32_t*>calloc(N_CODE_POINTS, sizeof(uint32_t))
        if self.characters == NULL:
            raise MemoryError
        for i in range(n_ranges):
            end = starts[i + 1] if i + 1 < n_ranges else N_CODE_POINTS
            if not starts[i] < end <= N_CODE_POINTS or values[i] & 0xFFFF >= self.rows.n_symbols:
                raise InputError(f"its character range {i} is out of order or has no symbol")
            if values[i]:
                for char_ in range(starts[i], end):
                    self.characters[char_] = values[i]
        return 0

    cdef int index_pairs(self, const uint32_t[::1] pairs) except -1:
        """Pairs come commonest first, so those are the ones that get their home bucket."""
        cdef Py_ssize_t i, n_pairs = pairs.shape[0]
        self.rows.n_buckets = n_pairs + 1
        self.rows.buckets = <Bucket*>self.allocate((n_pairs + MAX_PROBES + 2) * sizeof(Bucket))

        cdef Bucket* home
        cdef Bucket* bucket
        cdef uint16_t symbols[2]
        for i in range(n_pairs):
            prefetch(self.home_of(pairs[min(i + 16, n_pairs - 1)], symbols))
            bucket = home = self.home_of(pairs[i], symbols)
            while bucket.slots[1]:
                bucket.slots[1] |= OVERFLOWED
                bucket += 1
            is_repeated = bigram_row(home, symbols + 1) != symbols[1]
            if is_repeated or max(symbols[0], symbols[1]) >= self.rows.n_symbols:
                raise InputError(f"its character pair {i} is repeated or has no symbol")
            if bucket - home >= MAX_PROBES:
                raise InputError("its character pairs can't be indexed")
            bucket.slots[bucket.slots[0] != 0] = (
                <uint64_t>pair_key(symbols + 1) << 32 | self.rows.n_symbols + i
            )
        return 0

    cdef inline Bucket* home_of(self, uint32_t pair, uint16_t* symbols) noexcept:
        symbols[0], symbols[1] = pair >> 16, pair & 0xFFFF
        return home_bucket(self.rows, pair_key(symbols + 1))
