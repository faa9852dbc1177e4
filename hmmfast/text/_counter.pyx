"""Word frequencies, in a hash table that is filled without the GIL."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy

from hmmfast.text._columns cimport Column, Scanner, Tokens
from hmmfast.text._tokens cimport Buffer, reserve


cdef struct Entry:
    uint64_t head   # the word's first 8 bytes, padded with zeros
    uint32_t size   # 0 in a free slot
    uint32_t hash_
    size_t start    # of the whole word in `WordCounter.words`
    int64_t count


cdef inline uint64_t first_bytes(const uint8_t* data, size_t size) noexcept nogil:
    """Up to 8 bytes, of at least one, as a little-endian number. Reads all 8."""
    cdef uint64_t eight
    memcpy(&eight, data, 8)
    return eight & 0xFFFFFFFFFFFFFFFFULL >> 8 * (8 - min(size, <size_t>8))


cdef inline uint64_t mix(uint64_t state, uint64_t eight) noexcept nogil:
    state ^= eight
    return (state ^ state >> 32) * 0x9E3779B97F4A7C15ULL


@cython.final
cdef class WordCounter(Scanner):
    """Counts the tokens of every column that it is given."""

    cdef Entry* entries
    cdef size_t n_slots  # a power of two, at least twice `n_words`
    cdef size_t n_words
    cdef Buffer words
    cdef size_t words_size
    cdef uint64_t seed

    def __cinit__(self, cutter):
        self.seed = <int64_t>hash("seed")  # differs between processes, as dict's does
        if self.resize(1024) < 0:
            raise MemoryError

    def __dealloc__(self):
        free(self.entries)
        free(self.words.data)

    def add(self, Column texts not None):
        self.scan(texts)

    def counts(self):
        """Each word so far, with its count."""
        cdef dict counts = {}
        cdef Entry entry
        for entry in self.entries[:self.n_slots]:
            if entry.size:
                counts[(self.words.data + entry.start)[:entry.size].decode()] = entry.count
        return counts

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t i
        cdef uint32_t start, end
        for i in range(tokens.n_tokens):
            start, end = tokens.offsets[tokens.spans[i].start], tokens.offsets[tokens.spans[i].end]
            if end > start and self.count(tokens.text + start, end - start) < 0:
                return -1
        return 0

    cdef inline int count(self, const uint8_t* word, uint32_t size) noexcept nogil:
        cdef uint64_t head = first_bytes(word, size), state = mix(self.seed, head)
        cdef uint32_t at = 8
        while at < size:
            state = mix(state, first_bytes(word + at, size - at))
            at += 8
        cdef uint32_t hash_ = state >> 32
        cdef size_t slot = hash_
        cdef Entry* entry
        while True:
            entry = self.entries + (slot & (self.n_slots - 1))
            if entry.head == head and entry.size == size and (
                size <= 8 or not memcmp(self.words.data + entry.start, word, size)
            ):
                entry.count += 1
                return 0
            if entry.size == 0:
                break
            slot += 1

        if reserve(&self.words, self.words_size + size) == NULL:
            return -1
        memcpy(self.words.data + self.words_size, word, size)
        entry[0] = Entry(head, size, hash_, self.words_size, 1)
        self.words_size += size
        self.n_words += 1
        return self.resize(2 * self.n_slots) if 2 * self.n_words > self.n_slots else 0

    cdef int resize(self, size_t n_slots) noexcept nogil:
        cdef Entry* entries = <Entry*>calloc(n_slots, sizeof(Entry))
        cdef size_t old, slot
        if entries == NULL:
            return -1
        for old in range(self.n_slots):
            if self.entries[old].size:
                slot = self.entries[old].hash_ & (n_slots - 1)
                while entries[slot].size:
                    slot = (slot + 1) & (n_slots - 1)
                entries[slot] = self.entries[old]
        free(self.entries)
        self.entries, self.n_slots = entries, n_slots
        return 0
