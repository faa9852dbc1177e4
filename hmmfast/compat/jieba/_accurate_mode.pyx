"""jieba's accurate and search modes, and its four-state model for unknown words."""

cimport cython
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from hmmfast._kernels.lattice.bmes cimport (
    ArcScores, arc_scores, bmes_advance, bmes_last_state, bmes_previous, ends_word, state_scores
)
from hmmfast._native.buffer cimport reserve
from hmmfast._native.small_vectors cimport float_quad
from hmmfast.compat.jieba._cutters cimport (
    ENGLISH, BlockCutter, CharacterTable, RouteCutter, is_alphanumeric, push_span, row_of
)
from hmmfast.compat.jieba._lattice cimport PATH_BUFFER, WORD_BUFFER
from hmmfast.compat.jieba._words cimport Edit, EditedWords, WordsView, find_edit, is_word
from hmmfast.text.cutting._cutter cimport Workspace, cut_text, return_workspace, token_strings
from hmmfast.text.cutting._strings cimport Span


cdef extern from "Python.h":
    bint is_decimal "Py_UNICODE_ISDECIMAL"(Py_UCS4 char_) nogil


@cython.final
cdef class UnknownWordModel(CharacterTable):
    """finalseg's HMM. Stored scores are in the order B, M, E, S."""

    cdef const double[::1] log_start, log_trans, log_emit

    def __init__(self, stored):
        self.log_start = stored.array("log_start", "d")
        self.log_trans = stored.array("log_trans", "d")
        self.log_emit = stored.array("log_emit", "d")
        if self.log_start.shape[0] != 4 or self.log_trans.shape[0] != 16:
            raise stored.damaged("it doesn't have four states")
        super().__init__(stored, self.log_emit.shape[0] // 4)


cdef class AccurateCutter(RouteCutter):
    """jieba's default mode; with no model, its `HMM=False`."""

    cdef UnknownWordModel model

    def __init__(self, EditedWords words, scanning, UnknownWordModel model, bint whitespace):
        BlockCutter.__init__(self, words, scanning, model, whitespace)
        self.model = model

    def tokens(self, text):
        """The (word, start, end) of each token."""
        cdef Workspace* work = cut_text(self, text)
        cdef const Span* spans = <Span*>work.spans.data
        cdef list tokens
        cdef Py_ssize_t i
        try:
            tokens = token_strings(text, work)
            for i in range(work.n_tokens):
                tokens[i] = tokens[i], spans[i].start, spans[i].end
            return tokens
        finally:
            return_workspace(work)

    cdef int32_t scan_token(
        self, const uint32_t* chars, int32_t start, int32_t end, int* kind
    ) noexcept nogil:
        cdef int32_t at = start
        kind[0] = ENGLISH
        while at < end and is_alphanumeric(chars[at]):
            at += 1
        if at == start:
            return at
        if at + 1 < end and chars[at] == c"." and is_decimal(chars[at + 1]):
            at += 2
            while at < end and is_decimal(chars[at]):
                at += 1
        return at + (at < end and chars[at] == c"%")

    cdef int decode(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil:
        cdef uint8_t* path = <uint8_t*>reserve(&work.scratch[PATH_BUFFER], end - start)
        if path == NULL:
            return -1
        cdef const double* first = &self.model.log_start[0]
        cdef const double* emit = &self.model.log_emit[4 * row_of(self.model, chars[start])]
        cdef ArcScores arcs = arc_scores(&self.model.log_trans[0])
        cdef float_quad emissions, best = state_scores(
            first[0] + emit[0], first[1] + emit[1], first[2] + emit[2], first[3] + emit[3]
        )
        cdef Py_ssize_t t, n_steps = end - start, n_tokens = work.n_tokens
        path[0] = 0
        for t in range(1, n_steps):
            emit = &self.model.log_emit[4 * row_of(self.model, chars[start + t])]
            emissions = state_scores(emit[0], emit[1], emit[2], emit[3])
            path[t] = bmes_advance[float_quad](
                &best, arcs.from_earlier, arcs.from_later, &emissions, True
            )

        cdef int state = bmes_last_state(&best, True)
        for t in range(n_steps - 1, -1, -1):
            path[t], state = ends_word(state), bmes_previous(path[t], state)

        cdef Span* spans = <Span*>work.spans.data
        cdef int32_t word_start = start
        for t in range(n_steps):
            spans[n_tokens] = Span(word_start, start + t + 1)
            word_start += (start + t + 1 - word_start) & -<int32_t>path[t]
            n_tokens += path[t]
        if self.words_view.has_splits:
            n_tokens = split_words(self.words_view, chars, work.n_tokens, n_tokens, spans)
        work.n_tokens = n_tokens
        return 0


cdef Py_ssize_t split_words(
    const WordsView* words, const uint32_t* chars, Py_ssize_t first, Py_ssize_t stop, Span* spans
) noexcept nogil:
    """Break up the deleted words among `spans[first:stop]`, and return the new `stop`."""
    cdef Py_ssize_t i, n_new = 0
    cdef int32_t at
    cdef Span word
    for i in range(first, stop):
        if is_split(words, chars, spans[i]):
            n_new += spans[i].end - spans[i].start - 1
    stop += n_new
    i = stop - n_new
    while n_new:
        i -= 1
        word = spans[i]
        if is_split(words, chars, word):
            n_new -= word.end - word.start - 1
            for at in range(word.start, word.end):
                spans[i + n_new + at - word.start] = Span(at, at + 1)
        else:
            spans[i + n_new] = word
    return stop


cdef inline bint is_split(const WordsView* words, const uint32_t* chars, Span word) noexcept nogil:
    cdef const Edit* edit = find_edit(words, chars + word.start, word.end - word.start)
    return edit != NULL and edit.is_split


@cython.final
cdef class UnknownWordCutter(AccurateCutter):
    """finalseg: the whole text is one pool."""

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        work.n_tokens = 0
        if reserve(&work.spans, n_chars * sizeof(Span)) == NULL:
            return -1
        return self.cut_pool(chars, 0, n_chars, work)


@cython.final
cdef class SearchCutter(AccurateCutter):
    """Puts before each word the dictionary words of two, then three characters inside it."""

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        if BlockCutter.cut(self, chars, n_chars, work) < 0:
            return -1
        cdef size_t size = work.n_tokens * sizeof(Span)
        cdef Span* words = <Span*>reserve(&work.scratch[WORD_BUFFER], size)
        if words == NULL or reserve(&work.spans, 2 * n_chars * sizeof(Span)) == NULL:
            return -1
        memcpy(words, work.spans.data, size)
        cdef Py_ssize_t i, n_words = work.n_tokens
        cdef int32_t at, length
        work.n_tokens = 0
        for i in range(n_words):
            for length in range(2, min(4, words[i].end - words[i].start)):
                for at in range(words[i].start, words[i].end - length + 1):
                    push_span(work, at, at + length)
                    work.n_tokens -= not is_word(self.words_view, chars + at, length)
            push_span(work, words[i].start, words[i].end)
        return 0
