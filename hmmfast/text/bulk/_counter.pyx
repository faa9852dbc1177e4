"""Word frequencies, in a hash table that is filled without the GIL."""

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memcmp, memcpy, memset

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast._native.platform cimport prefetch
from hmmfast.text.bulk._columns cimport Column
from hmmfast.text.bulk._scanner cimport Scanner, Tokens
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    KEY_SIZE = 16
    # So many words are hashed before any is counted, so that their cache misses overlap.
    GROUP_SIZE = 32

cdef struct WordKey:
    # The word, padded with zeros. In the table, `head[1]` of a longer word says where it is kept.
    uint64_t head[2]
    uint32_t size  # 0 in a free slot
    uint32_t hash_

cdef struct WordCount:
    WordKey key
    int64_t count

# By size: ones in a word's bytes, and zeros after them. Written only at import.
cdef uint64_t MASKS[KEY_SIZE + 1][2]
for n_bytes in range(KEY_SIZE + 1):
    memset(MASKS[n_bytes], 0xFF, n_bytes)


cdef inline uint64_t mix(uint64_t state, uint64_t eight) noexcept nogil:
    state ^= eight
    return (state ^ state >> 32) * 0x9E3779B97F4A7C15ULL


cdef inline void make_key(
    const uint8_t* word, uint32_t size, uint64_t seed, WordKey* key
) noexcept nogil:
    """Reads `KEY_SIZE` bytes, however short the word."""
    cdef uint64_t state, eight, first, second
    cdef uint32_t at = KEY_SIZE, kept = min(size, <uint32_t>KEY_SIZE)
    memcpy(&first, word, 8)
    memcpy(&second, word + 8, 8)
    key.head[0], key.head[1] = first & MASKS[kept][0], second & MASKS[kept][1]
    state = mix(mix(seed, key.head[0]), key.head[1])
    while at < size:
        memcpy(&eight, word + min(at, size - 8), 8)
        state = mix(state, eight)
        at += 8
    key.size, key.hash_ = size, state >> 32


@cython.final
cdef class WordCounter(Scanner):
    """Counts the tokens of every column that it is given."""

    cdef WordCount* entries
    cdef size_t n_slots  # a power of two, at least twice `n_words`
    cdef size_t n_words
    cdef Buffer long_words
    cdef size_t long_size
    cdef uint64_t seed

    def __cinit__(self, cutter):
        self.seed = <int64_t>hash("seed")  # differs between processes, as dict's does
        if self.resize(1024) < 0:
            raise MemoryError

    def __dealloc__(self):
        free(self.entries)
        free(self.long_words.data)

    def add(self, Column texts not None):
        self.scan(texts)

    def counts(self, bint lowercase):
        """Each word so far, with its count."""
        cdef dict counts = {}
        cdef WordCount entry
        for entry in self.entries[:self.n_slots]:
            if entry.key.size:
                word = self.word_of(&entry.key)[:entry.key.size].decode()
                word = word.lower() if lowercase else word
                counts[word] = counts.get(word, 0) + entry.count
        return counts

    cdef inline const char* word_of(self, const WordKey* key) noexcept nogil:
        return self.long_words.data + key.head[1] if key.size > KEY_SIZE else <char*>key.head

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        cdef WordKey keys[GROUP_SIZE]
        cdef const uint8_t* words[GROUP_SIZE]
        cdef const Span* spans
        cdef Py_ssize_t first = 0, i, n_keys
        cdef uint32_t start
        while first < tokens.n_tokens:
            spans, n_keys = tokens.spans + first, min(tokens.n_tokens - first, <int>GROUP_SIZE)
            for i in range(n_keys):
                start = tokens.offsets[spans[i].start]
                words[i] = tokens.text + start
                make_key(words[i], tokens.offsets[spans[i].end] - start, self.seed, keys + i)
                prefetch(self.entries + (keys[i].hash_ & (self.n_slots - 1)))
            for i in range(n_keys):
                if self.count(keys + i, words[i]) < 0:
                    return -1
            first += n_keys
        return 0

    cdef inline int count(self, const WordKey* key, const uint8_t* word) noexcept nogil:
        cdef size_t slot = key.hash_
        cdef WordCount* entry
        while True:
            entry = self.entries + (slot & (self.n_slots - 1))
            if entry.key.size == 0:
                return self.insert(entry, key, word)
            if entry.key.head[0] == key.head[0] and entry.key.size == key.size and (
                entry.key.head[1] == key.head[1]
                if key.size <= KEY_SIZE
                else not memcmp(self.word_of(&entry.key), word, key.size)
            ):
                entry.count += 1
                return 0
            slot += 1

    cdef int insert(self, WordCount* entry, const WordKey* key, const uint8_t* word) noexcept nogil:
        if key.size > KEY_SIZE and reserve(&self.long_words, self.long_size + key.size) == NULL:
            return -1
        entry.key, entry.count = key[0], 1
        if key.size > KEY_SIZE:
            memcpy(self.long_words.data + self.long_size, word, key.size)
            entry.key.head[1] = self.long_size
            self.long_size += key.size
        self.n_words += 1
        return self.resize(2 * self.n_slots) if 2 * self.n_words > self.n_slots else 0

    cdef int resize(self, size_t n_slots) noexcept nogil:
        cdef WordCount* entries = <WordCount*>calloc(n_slots, sizeof(WordCount))
        cdef size_t old, slot
        if entries == NULL:
            return -1
        for old in range(self.n_slots):
            if self.entries[old].key.size:
                slot = self.entries[old].key.hash_ & (n_slots - 1)
                while entries[slot].key.size:
                    slot = (slot + 1) & (n_slots - 1)
                entries[slot] = self.entries[old]
        free(self.entries)
        self.entries, self.n_slots = entries, n_slots
        return 0
