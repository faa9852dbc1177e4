"""Dropping tokens: whitespace, punctuation and stop words."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast.text.cutting._cutter cimport Cutter, Workspace, is_space
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._trie cimport NO_VALUE, Trie, trie_find


@cython.final
cdef class TokenFilter(Cutter):
    """Another cutter's tokens, less the stop words and those made only of unwanted characters.

    Whitespace is unwanted, and so is each code point at which `unwanted` has a nonzero byte.
    """

    cdef Cutter source
    cdef Trie stop_words
    cdef bytes unwanted
    cdef const uint8_t* is_unwanted
    cdef size_t n_flags
    cdef bint is_tagged, has_stop_words

    def __cinit__(self, Cutter source not None, bytes unwanted not None=b"", stop_words=()):
        self.source, self.tag_names = source, source.tag_names
        self.is_tagged = source.tag_names is not None
        self.unwanted = unwanted
        self.is_unwanted, self.n_flags = unwanted, len(unwanted)
        self.stop_words, self.has_stop_words = Trie(stop_words), len(stop_words) > 0

    cdef inline bint keeps(self, const uint32_t* word, Py_ssize_t length) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(length):
            if not (word[i] < self.n_flags and self.is_unwanted[word[i]] or is_space(word[i])):
                break
        else:
            return False
        return not self.has_stop_words or trie_find(&self.stop_words.view, word, length) == NO_VALUE

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        if self.source.cut(chars, n_chars, work) < 0:
            return -1
        cdef Span* spans = <Span*>work.spans.data
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef Py_ssize_t i, n_kept = 0
        cdef Span span
        for i in range(work.n_tokens):
            span = spans[n_kept] = spans[i]
            if self.is_tagged:
                tags[n_kept] = tags[i]
            n_kept += self.keeps(chars + span.start, span.end - span.start)
        work.n_tokens = n_kept
        return 0
