"""Indexing user words. `_user_words.pxd` marks them in a text."""

cimport cython
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport int32_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memset

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast.text.cutting._strings cimport widen
from hmmfast.text.cutting._trie cimport NOWHERE, ROOT, GrowingTrie, find_branch
from hmmfast.text.cutting._word_index cimport MAX_INDEXED_LENGTH, WordIndex

from array import array


@cython.final
cdef class UserWords:
    """`words` hold no line feeds. `folds` maps code points to those that they match as."""

    def __cinit__(self, words, dict folds not None):
        cdef Py_ssize_t at
        cdef str word
        cdef uint32_t[::1] table
        if folds:
            self.n_folds = max(folds) + 2
            self.fold_table = table = memoryview(bytearray(4 * self.n_folds)).cast("I")
            for code, folded in folds.items():
                table[code] = code ^ folded
            self.folds = &self.fold_table[0]

        # Of equal entries the first counts, so the openings of long words come first.
        cdef list long_words = [
            word.translate(folds) for word in words if len(word) > MAX_INDEXED_LENGTH
        ]
        cdef list openings = [word[:MAX_INDEXED_LENGTH] for word in long_words]
        whole = {word.translate(folds) for word in words if len(word) == MAX_INDEXED_LENGTH}
        values = array("i", [<int>OPENS_LONG_WORD + int(word in whole) for word in openings])
        values += array("i", [WHOLE_WORD]) * len(words)
        cdef str lines = "\n".join([*openings, *words, ""])
        cdef uint32_t[::1] codes = memoryview(bytearray(4 * len(lines))).cast("I")
        widen(PyUnicode_DATA(lines), PyUnicode_KIND(lines), len(lines), &codes[0])
        for at in range(codes.shape[0] if folds else 0):
            codes[at] ^= self.folds[min(codes[at], self.n_folds - 1)]
        self.index = WordIndex(codes, c"\n", values)
        single_codes = [ord(word.translate(folds)) for word in words if len(word) == 1]
        singles = bytearray(max(single_codes, default=0) + 2)
        for code in single_codes:
            singles[code] = 1
        self.singles = singles
        self.link_long_words([word[::-1] for word in long_words])

    def __dealloc__(self):
        free(self.long_nodes.data)

    cdef int link_long_words(self, list words) except -1:
        """Make an Aho-Corasick automaton of them, so that no character is read more than twice."""
        cdef Py_ssize_t depth
        cdef int32_t parent, node
        cdef uint32_t code
        cdef str word
        self.long_words = GrowingTrie()
        for word in words:
            self.long_words.insert(word)
        cdef size_t size = self.long_words.n_nodes * sizeof(LongNode)
        cdef LongNode* nodes = <LongNode*>reserve(&self.long_nodes, size)
        if nodes == NULL:
            raise MemoryError
        memset(nodes, 0, size)
        # A node's fallback is less deep, so all words advance together.
        cdef list walks = [(word, <int32_t>ROOT) for word in words], longer
        depth = 0
        while walks:
            longer = []
            for word, parent in walks:
                code = <Py_UCS4>word[depth]
                node = find_branch(&self.long_words.table, parent, code).child
                nodes[node].depth = depth + 1
                nodes[node].fallback = (
                    self.read_backwards(nodes[parent].fallback, code) if depth else ROOT
                )
                if len(word) == depth + 1:
                    nodes[node].word = node
                else:
                    nodes[node].word = nodes[node].word or nodes[nodes[node].fallback].word
                    longer.append((word, node))
            walks, depth = longer, depth + 1
        return 0

    cdef int32_t read_backwards(self, int32_t node, uint32_t code) noexcept nogil:
        cdef int32_t child
        while True:
            child = find_branch(&self.long_words.table, node, code).child
            if child != NOWHERE or node == ROOT:
                return child or ROOT
            node = (<LongNode*>self.long_nodes.data)[node].fallback

    cdef const int32_t* find_long_words(
        self, const uint32_t* codes, Py_ssize_t n_chars, Buffer* memory
    ) noexcept nogil:
        """The automaton's node at each character, reading from the end; NULL if out of memory."""
        cdef int32_t* found = <int32_t*>reserve(memory, n_chars * sizeof(int32_t))
        cdef int32_t node = ROOT
        cdef Py_ssize_t at
        for at in reversed(range(n_chars if found != NULL else 0)):
            found[at] = node = self.read_backwards(node, codes[at])
        return found
