"""What every mode shares: finding the blocks, and following the route through them."""

from cpython.exc cimport PyErr_SetObject
from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport int32_t, uint8_t, uint32_t

from hmmfast._kernels.lattice.words cimport IN_BLOCK, WordLattice, viterbi_words
from hmmfast._native.buffer cimport reserve
from hmmfast._native.platform cimport rarely
from hmmfast._support.interrupts cimport must_stop
from hmmfast.compat.jieba._lattice cimport find_words, is_han
from hmmfast.compat.jieba._words cimport (
    IS_RETURN, IS_SPACE, EditedWords, Snapshot, WordsView, initial_of
)
from hmmfast.text.cutting._cutter cimport Cutter, Workspace
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    # A long text is cut in windows that end with a block, so that the lattice stays in the cache.
    WINDOW_LENGTH = 512


cdef class CharacterTable:
    """A model with one row of scores for each character that it knows."""

    def __init__(self, stored, Py_ssize_t n_rows):
        self.char_rows = stored.array("rows", "H")
        cdef Py_ssize_t i, last_row = 0
        for i in range(self.char_rows.shape[0]):
            last_row = max(last_row, self.char_rows[i])
        if last_row >= n_rows:
            raise stored.damaged("a character has no row")


cdef class BlockCutter(Cutter):
    """Finds the blocks of a text and the words in them; a subclass chooses among those."""

    def __init__(self, EditedWords words, scanning, model, bint whitespace):
        self.split_text, self.split_pool = scanning.split_text, scanning.split_pool
        # What a user's function gives as a block may hold any character.
        self.snapshot = Snapshot(words) if self.split_text else Snapshot(words, scanning.blocks)
        self.words_view = &self.snapshot.view
        self.uses_hmm = model is not None
        self.dropped_flags = 0 if whitespace else IS_SPACE
        self.takes_many = not whitespace

    cdef int cut(self, const uint32_t* chars, Py_ssize_t n_chars, Workspace* work) noexcept nogil:
        cdef const WordsView* words = self.words_view
        cdef Py_ssize_t start = 0, end
        cdef WordLattice lattice
        work.n_tokens = 0
        if reserve(&work.spans, n_chars * sizeof(Span)) == NULL:
            return -1
        if self.split_text is not None:
            return self.cut_pieces(chars, 0, n_chars, False, work)
        while start < n_chars:
            end = min(start + WINDOW_LENGTH, n_chars)
            while end < n_chars and (
                in_block(words, chars[end]) or not in_block(words, chars[end - 1])
            ):
                end += 1
            if (
                must_stop(&work.unchecked, 20 * (end - start))
                or find_words(words, chars + start, end - start, &lattice, work) < 0
                or self.read_lattice(chars, start, &lattice, work) < 0
            ):
                return -1
            start = end
        return 0

    cdef int cut_pieces(
        self, const uint32_t* chars, int32_t start, int32_t end, bint is_pool, Workspace* work
    ) noexcept nogil:
        """Cut a text or a pool by the user's patterns."""
        cdef WordLattice lattice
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
                            self.words_view, chars + start, length, &lattice, work
                        ) or self.read_lattice(chars, start, &lattice, work)
                    if status < 0:
                        return -1
                    start += length
            except BaseException as error:
                PyErr_SetObject(type(error), error)  # left for the caller of `cut` to raise
                return -1
        return 0

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, WordLattice* lattice, Workspace* work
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
        self, const uint32_t* chars, int32_t offset, WordLattice* lattice, Workspace* work
    ) noexcept nogil:
        cdef const int32_t* lengths = lattice.lengths
        cdef const uint8_t* flags = lattice.flags
        cdef const uint32_t* window = chars + offset
        cdef Span* spans = <Span*>work.spans.data
        cdef Py_ssize_t n_tokens = work.n_tokens, at = 0, n_chars = lattice.n_chars
        cdef Py_ssize_t length, n_pooled = 0
        cdef bint uses_hmm = self.uses_hmm, joins_pool
        cdef uint8_t dropped_flags = self.dropped_flags
        cdef uint8_t unusual_flags = IS_RETURN if uses_hmm else IS_RETURN | IN_BLOCK
        viterbi_words(lattice, self.words_view.log_total)
        while True:
            length = lengths[at]  # 0 at the end
            joins_pool = (length == 1) & flags[at] & IN_BLOCK
            if rarely(flags[at] & unusual_flags):
                joins_pool &= uses_hmm or is_alphanumeric(window[at])
                if window[at] == c"\r" and is_line_end(window, at, lattice):
                    length = 2
            # `n_pooled > 1 and not joins_pool`, as one branch that is easier to predict.
            if n_pooled & (<Py_ssize_t>joins_pool - 1) > 1:
                # If the pool is itself a word, the route preferred its characters: they stay apart.
                if not (uses_hmm and has_word(lattice, at - n_pooled, n_pooled)):
                    work.n_tokens = n_tokens - n_pooled
                    if self.cut_pool(chars, offset + at - n_pooled, offset + at, work) < 0:
                        return -1
                    n_tokens = work.n_tokens
            if at == n_chars:
                work.n_tokens = n_tokens
                return 0
            spans[n_tokens] = Span(offset + at, offset + at + length)
            n_tokens += not flags[at] & dropped_flags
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


cdef inline bint in_block(const WordsView* words, uint32_t char_) noexcept nogil:
    return initial_of(words, char_).code & IN_BLOCK


cdef inline bint has_word(
    const WordLattice* lattice, Py_ssize_t start, Py_ssize_t length
) noexcept nogil:
    """Whether the lattice holds this word of two or more characters."""
    cdef int32_t link = lattice.positions[start].longest
    while link and lattice.long_words[link].length != length:
        link = lattice.long_words[link].shorter
    return (link != 0) | (length == 2) & (lattice.positions[start].log_double >= 0)
