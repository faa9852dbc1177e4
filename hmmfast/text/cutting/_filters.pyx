"""Cutters that work on other cutters' tokens: dropping some, and tagging overlapping ones."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc

from hmmfast._native.buffer cimport reserve
from hmmfast.text.cutting._case cimport lower_char
from hmmfast.text.cutting._cutter cimport Cutter, Workspace, is_space
from hmmfast.text.cutting._strings cimport Span
from hmmfast.text.cutting._trie cimport (
    NO_VALUE,
    NOWHERE,
    ROOT,
    Trie,
    trie_find,
    trie_step,
    trie_value,
)


@cython.final
cdef class TokenFilter(Cutter):
    """Another cutter's tokens, less the stop words and those made only of unwanted characters.

    Whitespace is unwanted, and so is each code point at which `unwanted` has a nonzero byte.
    With `keep_tags`, so is every token that has another tag.
    """

    cdef Cutter source
    cdef Trie stop_words
    cdef bytes unwanted, kept_tags
    cdef const uint8_t* is_unwanted
    cdef const uint8_t* is_kept  # by tag
    cdef size_t n_flags
    cdef bint is_tagged, has_stop_words, ignores_case

    def __cinit__(
        self, Cutter source not None, bytes unwanted not None=b"", stop_words=(),
        bint ignore_case=False, keep_tags=(),
    ):
        self.source, self.tag_names, self.takes_many = source, source.tag_names, source.takes_many
        self.is_tagged, self.ignores_case = source.tag_names is not None, ignore_case
        self.unwanted = unwanted
        self.is_unwanted, self.n_flags = unwanted, len(unwanted)
        self.kept_tags = bytes([not keep_tags or tag in keep_tags for tag in self.tag_names or ()])
        self.is_kept = self.kept_tags
        if ignore_case:
            stop_words = sorted({word.lower() for word in stop_words})
        self.stop_words, self.has_stop_words = Trie(stop_words), len(stop_words) > 0

    cdef inline bint keeps(self, const uint32_t* word, Py_ssize_t length) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(length):
            if not (word[i] < self.n_flags and self.is_unwanted[word[i]] or is_space(word[i])):
                return not (self.has_stop_words and self.is_stop_word(word, length))
        return False

    cdef inline bint is_stop_word(self, const uint32_t* word, Py_ssize_t length) noexcept nogil:
        cdef uint32_t lower[2]
        cdef int32_t node = ROOT
        cdef Py_ssize_t i, j
        if not self.ignores_case:
            return trie_find(&self.stop_words.view, word, length) != NO_VALUE
        for i in range(length):
            for j in range(lower_char(word, i, length, lower)):
                node = trie_step(&self.stop_words.view, node, lower[j])
            if node == NOWHERE:
                return False
        return trie_value(&self.stop_words.view, node) != NO_VALUE

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        if self.source.cut(chars, n_chars, work) < 0:
            return -1
        cdef Span* spans = <Span*>work.spans.data
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef Py_ssize_t i, n_kept = 0
        cdef bint has_kept_tag = True
        cdef Span span
        for i in range(work.n_tokens):
            span = spans[n_kept] = spans[i]
            if self.is_tagged:
                tags[n_kept], has_kept_tag = tags[i], self.is_kept[tags[i]]
            n_kept += has_kept_tag & self.keeps(chars + span.start, span.end - span.start)
        work.n_tokens = n_kept
        return 0


@cython.final
cdef class BorrowedTags(Cutter):
    """The tokens of `source`, which may overlap and so can't be tagged as a sentence.

    Each gets the tag of the token of `tagged` in which it ends: the last part of a Chinese
    compound decides what kind of word it is.
    """

    cdef Cutter source, tagged

    def __cinit__(self, Cutter source not None, Cutter tagged not None):
        if not tagged.tag_names:
            raise ValueError("the second cutter must give tags")
        self.source, self.tagged, self.tag_names = source, tagged, tagged.tag_names
        self.takes_many = source.takes_many and tagged.takes_many

    cdef int cut(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work
    ) noexcept nogil:
        # Not in `work`, all of which both cutters may use.
        cdef int32_t* tag_at = <int32_t*>malloc((n_chars + 1) * sizeof(int32_t))
        cdef int status = -1 if tag_at == NULL else self.cut_with(chars, n_chars, work, tag_at)
        free(tag_at)
        return status

    cdef int cut_with(
        self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work, int32_t* tag_at
    ) noexcept nogil:
        if self.tagged.cut(chars, n_chars, work) < 0:
            return -1
        cdef const Span* spans = <Span*>work.spans.data
        cdef int32_t* tags = <int32_t*>work.tags.data
        cdef Py_ssize_t i = 0, at
        for at in range(n_chars):
            i += i + 1 < work.n_tokens and at >= spans[i + 1].start
            tag_at[at] = tags[i] if work.n_tokens else 0

        if self.source.cut(chars, n_chars, work) < 0:
            return -1
        spans = <Span*>work.spans.data
        tags = <int32_t*>reserve(&work.tags, work.n_tokens * sizeof(int32_t))
        if tags == NULL:
            return -1
        for i in range(work.n_tokens):
            tags[i] = tag_at[spans[i].end - 1]
        return 0
