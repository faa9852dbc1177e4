"""Building a `WordIndex`. `_word_index.pxd` has the layout and the search."""

cimport cython
from libc.stdint cimport int32_t, uint32_t, uint64_t

from hmmfast._native.platform cimport prefetch

from hmmfast._native.system import zeroed_memory
from hmmfast.errors import InputError


cdef enum:
    MAX_CODES = 1 << 29
    FETCHED_AHEAD = 16  # in words
    FILTER_BITS_PER_WORD = 8


@cython.final
cdef class WordIndex:
    """The words in `codes`, each followed by `separator`, with their `values` or their numbers.

    Of equal words the first counts. Those that come first are also the quickest to find. A word
    of more than MAX_INDEXED_LENGTH characters, or of fewer than `shortest` (2 or 3), is left out.
    """

    def __cinit__(
        self,
        const uint32_t[::1] codes,
        uint32_t separator,
        const int32_t[::1] values=None,
        uint32_t shortest=2,
    ):
        if codes.shape[0] > MAX_CODES:
            raise InputError(f"a word list can hold at most {<int>MAX_CODES:,} characters")
        cdef Py_ssize_t at, n_words = 0, n_kept = 0, n_nodes = 0
        cdef uint32_t length, highest = 0
        for at in range(codes.shape[0]):
            n_words, highest = n_words + (codes[at] == separator), max(highest, codes[at])
        if highest >= NO_CODE or shortest < 2:
            raise ValueError("a code or a length is out of range")
        if values is not None and values.shape[0] != n_words:
            raise InputError("the words and their values differ in number")

        # Where each word starts, and the numbers of those that are kept. Their lengths can't be
        # predicted, so these loops write every item and move on only past a wanted one.
        cdef uint32_t[::1] starts = memoryview(bytearray(4 * n_words + 8)).cast("I")
        cdef uint32_t[::1] kept = memoryview(bytearray(4 * n_words + 4)).cast("I")
        n_words = 0
        for at in range(codes.shape[0]):
            starts[n_words + 1] = at + 1
            n_words += codes[at] == separator
        cdef bint is_kept
        for at in range(n_words):
            length, kept[n_kept] = starts[at + 1] - starts[at] - 1, at
            is_kept = length - shortest <= <uint32_t>MAX_INDEXED_LENGTH - shortest
            n_kept, n_nodes = n_kept + is_kept, n_nodes + is_kept * (max(length, 3U) - 2)

        self.allocate(n_kept, n_nodes)
        cdef uint32_t word
        cdef int32_t value
        cdef uint64_t key
        for at in range(n_kept):
            word = kept[min(at + FETCHED_AHEAD, n_kept - 1)]
            key = opening_key(&codes[starts[word]], starts[word + 1] - starts[word] - 1)
            prefetch(self.view.nodes + home_slot(&self.view, key))
            # Half-way, that slot has arrived, and tells where a fourth character will go.
            word = kept[min(at + FETCHED_AHEAD // 2, n_kept - 1)]
            length = starts[word + 1] - starts[word] - 1
            key = opening_key(&codes[starts[word]], length)
            key = next_key(
                find_slot(&self.view, home_slot(&self.view, key), key),
                codes[starts[word] + min(length, 3)],
            )
            prefetch(self.view.nodes + home_slot(&self.view, key) * (length > 3))
            word = kept[at]
            length = starts[word + 1] - starts[word] - 1
            value = <int32_t>word if values is None else values[word]
            self.add(&codes[starts[word]], length, value)

    cdef int allocate(self, size_t n_words, size_t n_nodes) except -1:
        self.view.n_nodes = n_nodes + 3 * n_nodes // 4 + 16
        n_filter_bits = max(6, (n_words * FILTER_BITS_PER_WORD // 32).bit_length())
        self.view.filter_shift = 32 - min(n_filter_bits, 22)
        cdef unsigned char[::1] nodes = zeroed_memory(
            (self.view.n_nodes + MAX_INDEX_PROBES + 1) * sizeof(IndexNode)
        )
        cdef unsigned char[::1] filter_ = zeroed_memory(4ULL << 32 - self.view.filter_shift)
        self.owners = [nodes, filter_]
        self.view.nodes, self.view.filter_ = <IndexNode*>&nodes[0], <uint32_t*>&filter_[0]
        return 0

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
        if slot - home >= MAX_INDEX_PROBES:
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
