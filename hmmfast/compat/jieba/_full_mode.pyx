"""jieba's full mode."""

cimport cython
from libc.stdint cimport int32_t, uint32_t

from hmmfast._kernels.lattice.words cimport IN_BLOCK, WordLattice, WordsAt
from hmmfast._native.buffer cimport reserve
from hmmfast.compat.jieba._cutters cimport BlockCutter, is_alphanumeric, is_line_end, push_span
from hmmfast.text.cutting._cutter cimport Workspace, is_space
from hmmfast.text.cutting._strings cimport Span


@cython.final
cdef class FullCutter(BlockCutter):
    """Lists every word of the lattice, with jieba's empty tokens around whitespace."""

    cdef int add_token(self, int32_t start, int32_t end, int kind, Workspace* work) noexcept nogil:
        if reserve(&work.spans, (work.n_tokens + 1) * sizeof(Span)) == NULL:
            return -1
        push_span(work, start, end)
        return 0

    cdef int read_lattice(
        self, const uint32_t* chars, int32_t offset, WordLattice* lattice, Workspace* work
    ) noexcept nogil:
        cdef Py_ssize_t most_tokens = 3 * lattice.n_chars + lattice.n_long_words
        cdef int32_t at = 0
        if reserve(&work.spans, (work.n_tokens + most_tokens) * sizeof(Span)) == NULL:
            return -1
        while at < lattice.n_chars:
            if lattice.flags[at] & IN_BLOCK:
                at = list_block(chars + offset, offset, at, lattice, work)
            else:
                at = list_gap(chars + offset, offset, at, lattice, work)
        return 0


cdef int32_t list_block(
    const uint32_t* window, int32_t offset, int32_t at, const WordLattice* lattice, Workspace* work
) noexcept nogil:
    """Add the words of the block at `at`, and return its end."""
    cdef Span* spans = <Span*>work.spans.data
    cdef Span latin = Span(0, 0)  # pieces that start with a letter or digit, held back and joined
    cdef const WordsAt* position
    cdef int32_t link, length, covered = at  # the end of the last word listed
    cdef Py_ssize_t i, n_long
    cdef bint is_latin, has_double
    while lattice.flags[at] & IN_BLOCK:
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
    const uint32_t* window, int32_t offset, int32_t at, const WordLattice* lattice, Workspace* work
) noexcept nogil:
    """Add each space between two blocks and the text around it, and return the gap's end."""
    cdef int32_t start = at
    while at < lattice.n_chars and not lattice.flags[at] & IN_BLOCK:
        if is_space(window[at]):
            push_span(work, offset + start, offset + at)
            start = at + 1 + (window[at] == c"\r" and is_line_end(window, at, lattice))
            push_span(work, offset + at, offset + start)
            at = start
        else:
            at += 1
    push_span(work, offset + start, offset + at)
    return at
