"""Building a `WordIndex`. `_word_index.pxd` has the layout and the search."""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from hmmfast._native.platform cimport prefetch

from hmmfast._native.system import zeroed_memory
from hmmfast.errors import InputError


cdef enum:
    # Real keys stay near their home slots. Made-up ones could make the searches quadratic.
    MAX_PROBES = 1024
    MAX_CODES = 1 << 29
    FETCHED_AHEAD = 64  # in codes
    FILTER_BITS_PER_WORD = 8


@cython.final
cdef class WordIndex:
    """The words in `codes`, each followed by `separator`, with their `values` or their numbers.

    Of equal words the first counts. Those that come first are also the quickest to find. A word
    of more than MAX_INDEXED_LENGTH characters, or of fewer than two, is left out.
    """

    def __cinit__(
        self,
        const uint32_t[::1] codes,
        uint32_t separator,
        const int32_t[::1] values=None,
    ):
        cdef Py_ssize_t n_codes = codes.shape[0], end, start = 0, number = 0, ahead = 0
        cdef size_t length, n_words = 0, n_nodes = 0
        if n_codes > MAX_CODES:
            raise InputError(f"a word list can hold at most {<int>MAX_CODES:,} characters")
        for end in range(n_codes):
            if codes[end] >= NO_CODE:
                raise ValueError("a code is out of range")
            if codes[end] == separator:
                length, start, number = end - start, end + 1, number + 1
                if 2 <= length <= MAX_INDEXED_LENGTH:
                    n_words, n_nodes = n_words + 1, n_nodes + max(length, 3) - 2
        if values is not None and values.shape[0] != number:
            raise InputError("the words and their values differ in number")

        self.view.n_nodes = n_nodes + n_nodes // 2 + 16
        n_filter_bits = max(6, (n_words * FILTER_BITS_PER_WORD // 32).bit_length())
        self.view.filter_shift = 32 - min(n_filter_bits, 22)
        cdef unsigned char[::1] nodes = zeroed_memory(
            (self.view.n_nodes + MAX_PROBES + 1) * sizeof(IndexNode)
        )
        cdef unsigned char[::1] filter_ = zeroed_memory(4ULL << 32 - self.view.filter_shift)
        self.owners = [nodes, filter_]
        self.view.nodes, self.view.filter_ = <IndexNode*>&nodes[0], <uint32_t*>&filter_[0]

        cdef uint32_t[MAX_INDEXED_LENGTH] word
        word[1] = word[2] = start = number = 0
        for end in range(n_codes):
            ahead = min(end + FETCHED_AHEAD, n_codes - 4)
            if ahead >= 0 and codes[ahead] == separator:
                length = 2 + (codes[ahead + 3] != separator)
                prefetch(
                    self.view.nodes + home_slot(&self.view, opening_key(&codes[ahead + 1], length))
                )
            length = end - start
            if codes[end] != separator:
                word[length % MAX_INDEXED_LENGTH] = codes[end]
                continue
            if 2 <= length <= MAX_INDEXED_LENGTH:
                self.add(word, length, number if values is None else values[number])
            start, number = end + 1, number + 1

    cdef int add(self, const uint32_t* codes, size_t length, int32_t value) except -1:
        cdef uint32_t hash_ = opening_hash(codes, min(length, 3))
        cdef IndexNode* node = self.add_node(opening_key(codes, length))
        cdef size_t i
        self.view.filter_[hash_ >> self.view.filter_shift] |= filter_bits(hash_)
        self.view.lengths |= 1 << length
        for i in range(3, length):
            node.next_codes |= 1U << (codes[i] & 31)
            node = self.add_node(next_key(node - self.view.nodes, codes[i]))
        if node.value == NO_WORD:
            node.value = value
        return 0

    cdef IndexNode* add_node(self, uint64_t key) except NULL:
        cdef uint32_t home = home_slot(&self.view, key), slot = find_slot(&self.view, home, key)
        if slot - home >= MAX_PROBES:
            raise InputError("the words can't be indexed")
        if not self.view.nodes[slot].key:
            self.view.nodes[slot] = IndexNode(key, NO_WORD, 0)
        return self.view.nodes + slot

    def matches(self, const uint32_t[::1] codes):
        """The start, length and value of each word in a padded text, as int32 end to end."""
        cdef size_t n_starts = max(codes.shape[0] - CODES_PADDING - 1, 0), first, i, size = 4096
        cdef bytearray memory = bytearray(search_size(size)), found = bytearray()
        cdef Search search = lay_out_search(memory, size)
        for first in range(0, n_starts, size):
            find_words(&self.view, &codes[first], min(size, n_starts - first), &search)
            for i in range(search.n_matches):
                search.matches[i].start += first
            found += (<char*>search.matches)[:search.n_matches * sizeof(Match)]
        return found
