"""Tokens out as the buffers of Arrow lists."""

cimport cython
from libc.stdint cimport INT32_MAX, int32_t, uint8_t

from hmmfast.text.bulk._columns cimport LIST_END, LIST_START, NEXT_TEXT, Cell, Column
from hmmfast.text.bulk._lowercase cimport Lowercaser
from hmmfast.text.bulk._output cimport Literal, Output, append, end_at, put, room
from hmmfast.text.bulk._scanner cimport PADDING, Scanner, Tokens
from hmmfast.text.cutting._cutter cimport Cutter
from hmmfast.text.cutting._strings cimport Span

from hmmfast.errors import InputError


cdef inline int append_bit(Output bits, size_t n_bits, bint bit) noexcept nogil:
    cdef uint8_t no_bits = 0
    if n_bits % 8 == 0 and append(bits, &no_bits, 1) < 0:
        return -1
    cdef char* data = bits.buffer.data
    data[n_bits // 8] |= bit << n_bits % 8
    return 0


def outer_lists(Column texts not None):
    """Arrow's validity and offsets for a column whose texts all stand in lists, one deep."""
    cdef Output validity = Output(), ends = Output()
    cdef int32_t n_lists = 0, n_texts = 0
    cdef int status = append(ends, &n_texts, sizeof(int32_t))
    cdef uint8_t mark
    for mark in (<uint8_t*>texts.outline.data)[:texts.n_marks]:
        if mark == NEXT_TEXT:
            n_texts += 1
        elif mark != LIST_START:
            status |= append_bit(validity, n_lists, mark == LIST_END)
            status |= append(ends, &n_texts, sizeof(int32_t))
            n_lists += 1
    if status < 0:
        raise MemoryError
    return validity, ends


@cython.final
cdef class ListWriter(Scanner):
    """Writes the tokens of each text in Arrow's layout for a list of strings."""

    cdef Output validity, list_ends, word_ends, words, tags, spans
    cdef bint keeps_tags, keeps_spans
    cdef Lowercaser lowercaser
    cdef const Cell* cells
    cdef int32_t n_lists, n_tokens

    def __cinit__(self, Cutter cutter, bint keeps_spans, bint lowercase):
        self.lowercaser = Lowercaser() if lowercase else None
        self.keeps_tags, self.keeps_spans = cutter.tag_names is not None, keeps_spans
        self.validity, self.list_ends, self.word_ends = Output(), Output(), Output()
        self.words, self.tags, self.spans = Output(), Output(), Output()

    def write(self, Column texts not None):
        """The lists' validity and offsets; the words' offsets and bytes; tags; spans."""
        self.validity, self.list_ends = self.validity.emptied(), self.list_ends.emptied()
        self.word_ends, self.words = self.word_ends.emptied(), self.words.emptied()
        self.tags, self.spans = self.tags.emptied(), self.spans.emptied()
        self.cells, self.n_lists, self.n_tokens = <Cell*>texts.cells.data, 0, 0
        if append(self.list_ends, &self.n_tokens, 4) or append(self.word_ends, &self.n_tokens, 4):
            raise MemoryError
        self.scan(texts)
        if self.words.size > INT32_MAX:
            raise InputError("the tokens of one batch are over Arrow's limit of 2 GiB")
        return self.validity, self.list_ends, self.word_ends, self.words, self.tags, self.spans

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        if self.lowercaser is not None:
            tokens = self.lowercaser.lowered(tokens)
        if tokens == NULL or append_bit(self.validity, self.n_lists, tokens.text != NULL) < 0:
            return -1
        cdef Py_ssize_t n_tokens = tokens.n_tokens
        if n_tokens and (
            self.append_words(tokens[0]) < 0
            or self.keeps_tags and append(self.tags, tokens.tags, n_tokens * sizeof(int32_t)) < 0
            or self.keeps_spans and self.append_spans(tokens) < 0
        ):
            return -1
        self.n_lists += 1
        self.n_tokens += n_tokens
        return append(self.list_ends, &self.n_tokens, sizeof(int32_t))

    cdef int append_spans(self, const Tokens* tokens) noexcept nogil:
        cdef Span* spans = <Span*>room(self.spans, tokens.n_tokens * sizeof(Span))
        cdef int32_t first_char = self.cells[tokens.row].first_char
        cdef Py_ssize_t i
        if spans == NULL:
            return -1
        for i in range(tokens.n_tokens):
            spans[i] = Span(first_char + tokens.spans[i].start, first_char + tokens.spans[i].end)
        end_at(self.spans, <char*>(spans + tokens.n_tokens))
        return 0

    cdef int append_words(self, Tokens tokens) noexcept nogil:
        cdef int32_t* ends = <int32_t*>room(self.word_ends, tokens.n_tokens * sizeof(int32_t))
        cdef char* at = room(self.words, tokens.n_tokens * PADDING)
        cdef char* words = self.words.buffer.data
        cdef size_t start, size
        cdef Py_ssize_t i
        if ends == NULL or at == NULL:
            return -1
        for i in range(tokens.n_tokens):
            start = tokens.offsets[tokens.spans[i].start]
            size = tokens.offsets[tokens.spans[i].end] - start
            if size > PADDING:
                end_at(self.words, at)
                at = room(self.words, size + (tokens.n_tokens - i) * PADDING)
                words = self.words.buffer.data
                if at == NULL:
                    return -1
            at = put(at, Literal(<const char*>tokens.text + start, size))
            ends[i] = at - words
        end_at(self.words, at)
        end_at(self.word_ends, <char*>(ends + tokens.n_tokens))
        return 0
