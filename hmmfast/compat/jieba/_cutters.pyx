"""jieba's accurate, full and search modes, and its four-state model for unknown words."""

cimport cython
from cpython.exc cimport PyErr_SetObject
from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport memcpy

from hmmfast._kernels.bmes cimport (
    ArcScores,
    StateScores,
    arc_scores,
    bmes_last_state,
    bmes_previous,
    bmes_step,
    ends_word,
    state_scores,
)
from hmmfast._kernels.word_lattice cimport Lattice, Position, viterbi_words
from hmmfast.compat.jieba._lattice cimport PATH_BUFFER, WORD_BUFFER, find_words, in_block, is_han
from hmmfast.compat.jieba._words cimport Edit, Snapshot, Words, WordsView, find_edit, is_word
from hmmfast.text._tokens cimport (
    Cutter,
    Span,
    Workspace,
    cut_text,
    is_space,
    reserve,
    return_workspace,
    token_strings,
)


cdef extern from "Python.h":
    bint is_decimal "Py_UNICODE_ISDECIMAL"(Py_UCS4 char_) nogil

cdef enum:
    # A long text is cut in windows that end with a block, so that the lattice stays in the cache.
    WINDOW_LENGTH = 256


cdef class CharacterTable:
    """A model with one row of scores for each character that it knows."""

    def __init__(self, stored, Py_ssize_t n_rows):
        self.rows = stored.array("rows", "H")
        cdef Py_ssize_t i, last_row = 0
        for i in range(self.rows.shape[0]):
            last_row = max(last_row, self.rows[i])
        if last_row >= n_rows:
            raise stored.damaged("a character has no row")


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


cdef class BlockCutter(Cutter):
    """Finds the blocks of a text and the words in them; a subclass chooses among those."""

    def __init__(self, Words words, scanning):
        self.snapshot = Snapshot(words)
        self.words_view = &self.snapshot.view
        self.block_chars, self.split_text, self.split_pool = scanning
        if len(self.block_chars) != 0x110000 // 8:
            raise ValueError("block_chars must have a bit for every code point")

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        cdef const uint8_t* is_open = &self.block_chars[0]
        cdef Py_ssize_t start = 0, end
        cdef Lattice lattice
        work.n_tokens = 0
        if reserve(&work.spans, n_chars * sizeof(Span)) == NULL:
            return -1
        if self.split_text is not None:
            return self.cut_pieces(chars, 0, n_chars, False, work)
        while start < n_chars:
            end = min(start + WINDOW_LENGTH, n_chars)
            while end < n_chars and (
                in_block(chars[end], is_open) or not in_block(chars[end - 1], is_open)
            ):
                end += 1
            if (
                find_words(self.words_view, chars + start, end - start, is_open, &lattice, work) < 0
                or self.read_lattice(chars, start, &lattice, work) < 0
            ):
                return -1
            start = end
        return 0

    cdef int cut_pieces(
        self, const uint32_t* chars, int32_t start, int32_t end, bint is_pool, Workspace* work
    ) noexcept nogil:
        """Cut a text or a pool by the user's patterns."""
        cdef Lattice lattice
        cdef int32_t length
        cdef int kind, status
        with gil:
            try:
                split = self.split_pool if is_pool else self.split_text
                for length, kind in split(PyUnicode_FromKindAndData(4, chars + start, end - start)):
                    if kind != UNCUT:
                        status = self.add_token(start, start + length, kind, work)
                    elif is_pool:
                        status = self.decode(chars, start, start + length, work)
                    else:
                        status = find_words(
                            self.words_view, chars + start, length, NULL, &lattice, work
                        ) or self.read_lattice(chars, start, &lattice, work)
                    if status < 0:
                        return -1
                    start += length
            except BaseException as error:
                PyErr_SetObject(type(error), error)  # left for the caller of `cut` to raise
                return -1
        return 0

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, Lattice* lattice, Workspace* work
    ) noexcept nogil:
        """Add the tokens of the lattice that begins at `chars[offset]`."""
        return 0

    cdef int decode(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil:
        """Add the tokens that the HMM finds in a run of Han characters."""
        return 0

    cdef int add_token(self, int32_t start, int32_t end, int kind, Workspace* work) noexcept nogil:
        push_span(work, start, end)
        return 0


cdef class RouteCutter(BlockCutter):
    """Follows the route. Its tokens cover the text once, so there is room for them from the start.

    Without the HMM, only ASCII letters and digits are pooled, and a pool is one token.
    """

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, Lattice* lattice, Workspace* work
    ) noexcept nogil:
        cdef const Position* positions = lattice.positions
        cdef const uint8_t* is_open = lattice.is_open
        cdef const uint32_t* window = chars + offset
        cdef Span* spans = <Span*>work.spans.data
        cdef Py_ssize_t n_tokens = work.n_tokens, at = 0, n_chars = lattice.n_chars
        cdef Py_ssize_t length, n_pooled = 0
        cdef bint uses_hmm = self.uses_hmm, joins_pool
        viterbi_words(lattice, self.words_view.log_total)
        while True:
            length, joins_pool = 0, False
            if at < n_chars:
                length = positions[at].best_length
                joins_pool = (length == 1) & is_open[at]
                if not uses_hmm:
                    joins_pool &= is_alphanumeric(window[at])
                if window[at] == c"\r" and is_line_end(window, at, lattice):
                    length = 2
            # One test of both conditions: apart, neither can be predicted.
            if n_pooled & (<Py_ssize_t>joins_pool - 1) > 1:
                # A pool that is a word lost to its own characters, which therefore stay apart.
                if not (uses_hmm and has_word(lattice, at - n_pooled, n_pooled)):
                    work.n_tokens = n_tokens - n_pooled
                    if self.cut_pool(chars, offset + at - n_pooled, offset + at, work) < 0:
                        return -1
                    n_tokens = work.n_tokens
            if at == n_chars:
                work.n_tokens = n_tokens
                return 0
            spans[n_tokens] = Span(offset + at, offset + at + length)
            n_tokens += 1
            n_pooled = (n_pooled + 1) & -<Py_ssize_t>joins_pool
            at += length

    cdef int cut_pool(
        self, const uint32_t* chars, int32_t start, int32_t end, Workspace* work
    ) noexcept nogil:
        cdef int32_t at
        cdef int kind, status = 0
        if not self.uses_hmm:
            return self.add_token(start, end, ENGLISH, work)
        if self.split_pool is not None:
            return self.cut_pieces(chars, start, end, True, work)
        while start < end and status == 0:
            at = start
            while at < end and is_han(chars[at]):
                at += 1
            if at > start:
                status = self.decode(chars, start, at, work)
            else:
                at = self.scan_token(chars, start, end, &kind)
                if at == start:
                    while (
                        at < end
                        and not is_han(chars[at])
                        and self.scan_token(chars, at, at + 1, &kind) == at
                    ):
                        at += 1
                    kind = OTHER
                status = self.add_token(start, at, kind, work)
            start = at
        return status

    cdef int32_t scan_token(
        self, const uint32_t* chars, int32_t start, int32_t end, int* kind
    ) noexcept nogil:
        """The end of the number or Latin word at `start`, or `start` if there is none."""
        return start


cdef inline bint is_line_end(
    const uint32_t* window, Py_ssize_t at, const Lattice* lattice
) noexcept nogil:
    """Whether an LF follows the CR at `at`, and both are outside the blocks."""
    if at + 1 == lattice.n_chars or window[at + 1] != c"\n":
        return False
    return not (lattice.is_open[at] or lattice.is_open[at + 1])


cdef inline bint has_word(
    const Lattice* lattice, Py_ssize_t start, Py_ssize_t length
) noexcept nogil:
    """Whether the lattice holds this word of two or more characters."""
    cdef int32_t link = lattice.positions[start].longest
    while link and lattice.long_words[link].length != length:
        link = lattice.long_words[link].shorter
    return (link != 0) | (length == 2) & (lattice.positions[start].log_double >= 0)


cdef class AccurateCutter(RouteCutter):
    """jieba's default mode; with no model, its `HMM=False`."""

    cdef UnknownWordModel model

    def __init__(self, Words words, scanning, UnknownWordModel model):
        BlockCutter.__init__(self, words, scanning)
        self.model, self.uses_hmm = model, model is not None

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
        cdef StateScores emissions, best = state_scores(
            first[0] + emit[0], first[1] + emit[1], first[2] + emit[2], first[3] + emit[3]
        )
        cdef Py_ssize_t t, n_steps = end - start, n_tokens = work.n_tokens
        path[0] = 0
        for t in range(1, n_steps):
            emit = &self.model.log_emit[4 * row_of(self.model, chars[start + t])]
            emissions = state_scores(emit[0], emit[1], emit[2], emit[3])
            path[t] = bmes_step(&best, arcs, &emissions, True)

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


@cython.final
cdef class FullCutter(BlockCutter):
    """Lists every word of the lattice, with jieba's empty tokens around whitespace."""

    cdef int add_token(self, int32_t start, int32_t end, int kind, Workspace* work) noexcept nogil:
        if reserve(&work.spans, (work.n_tokens + 1) * sizeof(Span)) == NULL:
            return -1
        push_span(work, start, end)
        return 0

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, Lattice* lattice, Workspace* work
    ) noexcept nogil:
        cdef Py_ssize_t most_tokens = 3 * lattice.n_chars + lattice.n_long_words
        cdef int32_t at = 0
        if reserve(&work.spans, (work.n_tokens + most_tokens) * sizeof(Span)) == NULL:
            return -1
        while at < lattice.n_chars:
            if lattice.is_open[at]:
                at = list_block(chars + offset, offset, at, lattice, work)
            else:
                at = list_gap(chars + offset, offset, at, lattice, work)
        return 0


cdef int32_t list_block(
    const uint32_t* window, int32_t offset, int32_t at, const Lattice* lattice, Workspace* work
) noexcept nogil:
    """Add the words of the block at `at`, and return its end."""
    cdef Span* spans = <Span*>work.spans.data
    cdef Span latin = Span(0, 0)  # pieces that start with a letter or digit, held back and joined
    cdef const Position* position
    cdef int32_t link, length, covered = at  # the end of the last word listed
    cdef Py_ssize_t i, n_long
    cdef bint is_latin, has_double
    while lattice.is_open[at]:
        position, is_latin = &lattice.positions[at], is_alphanumeric(window[at])
        has_double, n_long, link = position.log_double >= 0, 0, position.longest
        length = lattice.long_words[link].length if link else 1 + has_double
        while link:
            n_long, link = n_long + 1, lattice.long_words[link].shorter
        if not is_latin:
            flush(&latin, work)

        if at >= covered and n_long + has_double + (position.log_single >= 0) <= 1:
            if not is_latin:
                push_span(work, offset + at, offset + at + length)
            elif latin.end > latin.start and latin.end == offset + at:
                latin.end += length
            else:
                # jieba joins pieces that don't touch too, into a token that is not in the text.
                flush(&latin, work)
                latin = Span(offset + at, offset + at + length)
            covered = at + length
        elif length > 1:
            if has_double:
                push_span(work, offset + at, offset + at + 2)
            link = position.longest
            for i in range(work.n_tokens + n_long - 1, work.n_tokens - 1, -1):
                spans[i] = Span(offset + at, offset + at + lattice.long_words[link].length)
                link = lattice.long_words[link].shorter
            work.n_tokens += n_long
            covered = at + length
        at += 1
    flush(&latin, work)
    return at


cdef inline void flush(Span* held, Workspace* work) noexcept nogil:
    if held.end > held.start:
        push_span(work, held.start, held.end)
        held.start = held.end


cdef int32_t list_gap(
    const uint32_t* window, int32_t offset, int32_t at, const Lattice* lattice, Workspace* work
) noexcept nogil:
    """Add each space between two blocks and the text around it, and return the gap's end."""
    cdef int32_t start = at
    while at < lattice.n_chars and not lattice.is_open[at]:
        if is_space(window[at]):
            push_span(work, offset + start, offset + at)
            start = at + 1 + (window[at] == c"\r" and is_line_end(window, at, lattice))
            push_span(work, offset + at, offset + start)
            at = start
        else:
            at += 1
    push_span(work, offset + start, offset + at)
    return at
