"""Tokens as bytes. Each `Part` writes one piece of an output record, such as its words or tags."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy

from hmmfast.text.bulk._bytes cimport find_ascii
from hmmfast.text.bulk._output cimport (
    Literal,
    Literals,
    Output,
    append,
    append_literal,
    end_at,
    put,
    room,
)
from hmmfast.text.bulk._scanner cimport PADDING, Tokens
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    MAX_DIGITS = 10


cdef inline char* put_number(char* at, uint32_t number) noexcept nogil:
    cdef uint64_t power = 10
    cdef int i, n_digits = 1
    if number < 100:  # most are, and which of them have two digits is hard to predict
        at[0] = c"0" + number // 10
        at += number >= 10
        at[0] = c"0" + number % 10
        return at + 1
    while power <= number:
        power *= 10
        n_digits += 1
    for i in range(n_digits - 1, -1, -1):
        at[i] = c"0" + number % 10
        number //= 10
    return at + n_digits


@cython.final
cdef class Escapes:
    """Characters that must be written as something else, from a dict of their UTF-8."""

    def __cinit__(self, dict replacements not None):
        self.characters = Literals(replacements)
        self.replacements = Literals(replacements.values())
        starts = sorted([character[0] for character in replacements])
        for start in starts:
            self.may_start[start] = True
        controls = [start for start in starts if start < c" "]
        others = starts[len(controls):]
        self.suits_find_ascii = len(others) <= 2 and max(others, default=0) < 0x80
        self.one, self.other = min(others, default=0), max(others, default=0)
        self.below = max(controls, default=-1) + 1

    cdef inline size_t skip_plain(self, const uint8_t* text, size_t at, size_t end) noexcept nogil:
        """The first position from `at` on that may need escaping, or `end`."""
        if self.characters.n_items == 0:
            return end
        if self.suits_find_ascii:
            return find_ascii(text + at, text + end, self.one, self.other, self.below) - text
        while at < end and not self.may_start[text[at]]:
            at += 1
        return at

    cdef int copy(self, const uint8_t* text, size_t start, size_t end, Output out) noexcept nogil:
        cdef size_t at
        cdef Py_ssize_t i
        cdef Literal character, replacement
        while True:
            at = self.skip_plain(text, start, end)
            if append(out, text + start, at - start) < 0:
                return -1
            if at == end:
                return 0
            start, replacement = at + 1, Literal(<const char*>text + at, 1)
            for i in range(self.characters.n_items):
                character = self.characters.items[i]
                if character.size <= end - at and not memcmp(
                    text + at, character.data, character.size
                ):
                    start, replacement = at + character.size, self.replacements.items[i]
                    break
            if append(out, replacement.data, replacement.size) < 0:
                return -1

    cdef inline int copy_token(self, const Tokens* tokens, Py_ssize_t i, Output out) noexcept nogil:
        cdef Span span = tokens.spans[i]
        return self.copy(tokens.text, tokens.offsets[span.start], tokens.offsets[span.end], out)


cdef class Part:
    """One piece of every record: `opening`, then a subclass's content, then `closing`.

    All three give way to `null` for a null text, and to `empty`, if given, where there are no
    tokens. Items are joined by `separator`; `labels` holds what is written for each tag.
    Parts are immutable, so threads can share them.
    """

    def __cinit__(
        self, *, opening=b"", separator=b"", closing=b"", null=b"", empty=None, middle=b"",
        labels=None, escapes=None,
    ):
        self.literals = Literals([opening, separator, closing, null, empty or b"", middle])
        cdef Literal* items = self.literals.items
        self.opening, self.separator, self.closing = items[0], items[1], items[2]
        self.null, self.empty, self.middle = items[3], items[4], items[5]
        self.has_empty, self.is_labelled = empty is not None, labels is not None
        self.endings = Literals([label + separator for label in labels or [b""]])
        self.escapes = Escapes(escapes or {})

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        return 0

    cdef inline Literal ending(self, const Tokens* tokens, Py_ssize_t i) noexcept nogil:
        """What follows token `i`: its label, if any, and the separator."""
        return self.endings.items[tokens.tags[i] if self.is_labelled else 0]

    cdef inline int end_list(self, const Tokens* tokens, char* at, Output out) noexcept nogil:
        end_at(out, at - self.separator.size if tokens.n_tokens else at)
        return 0


@cython.final
cdef class Text(Part):
    """The whole text."""

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        return self.escapes.copy(tokens.text, 0, tokens.text_size, out)


# How far `Words` has come. The bytes from `plain_start` to `plain_end` need no escapes.
cdef struct WordCursor:
    Py_ssize_t token
    char* at
    size_t plain_start
    size_t plain_end


# What follows each word.
cdef enum WordEnding:
    ONE_BYTE  # and nothing to escape
    UP_TO_FOUR_BYTES
    LABELLED


cdef inline WordCursor put_usual_words(
    Tokens tokens, WordCursor cursor, const Literal* endings, WordEnding kind
) noexcept nogil:
    """Write tokens up to the first that is long or may need escapes.

    `kind` is a constant, so each call compiles to a loop of its own.
    """
    cdef size_t start, end, ending_size = endings[0].size
    cdef uint32_t ending
    memcpy(&ending, endings[0].data, 4)
    while cursor.token < tokens.n_tokens:
        start = tokens.offsets[tokens.spans[cursor.token].start]
        end = tokens.offsets[tokens.spans[cursor.token].end]
        if end - start > PADDING:
            break
        if kind != ONE_BYTE and (start < cursor.plain_start or end > cursor.plain_end):
            break
        memcpy(cursor.at, tokens.text + start, PADDING)
        cursor.at += end - start
        if kind == ONE_BYTE:
            cursor.at[0] = <char>ending
            cursor.at += 1
        elif kind == UP_TO_FOUR_BYTES:
            memcpy(cursor.at, &ending, 4)
            cursor.at += ending_size
        else:
            cursor.at = put(cursor.at, endings[tokens.tags[cursor.token]])
        cursor.token += 1
    return cursor


@cython.final
cdef class Words(Part):
    """The tokens, each followed by its label if there are any."""

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        cdef const Literal* endings = self.endings.items
        cdef size_t stride = PADDING + self.endings.longest, end
        cdef WordCursor cursor = WordCursor(0, room(out, tokens.n_tokens * stride), 0, 0)
        cursor.plain_end = self.escapes.skip_plain(tokens.text, 0, tokens.text_size)
        while cursor.at != NULL:
            if self.is_labelled:
                cursor = put_usual_words(tokens[0], cursor, endings, LABELLED)
            elif self.separator.size == 1 and self.escapes.characters.n_items == 0:
                cursor = put_usual_words(tokens[0], cursor, endings, ONE_BYTE)
            elif self.separator.size <= 4:
                cursor = put_usual_words(tokens[0], cursor, endings, UP_TO_FOUR_BYTES)
            if cursor.token == tokens.n_tokens:
                return self.end_list(tokens, cursor.at, out)

            end = tokens.offsets[tokens.spans[cursor.token].end]
            end_at(out, cursor.at)
            if (
                self.escapes.copy_token(tokens, cursor.token, out) < 0
                or append_literal(out, self.ending(tokens, cursor.token)) < 0
            ):
                break
            if end > cursor.plain_end:
                cursor.plain_start = end
                cursor.plain_end = self.escapes.skip_plain(tokens.text, end, tokens.text_size)
            cursor.token += 1
            cursor.at = room(out, (tokens.n_tokens - cursor.token) * stride)
        return -1


@cython.final
cdef class Tags(Part):
    """The tokens' labels."""

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        cdef Py_ssize_t i
        cdef char* at = room(out, tokens.n_tokens * self.endings.longest)
        if at == NULL:
            return -1
        for i in range(tokens.n_tokens):
            at = put(at, self.ending(tokens, i))
        return self.end_list(tokens, at, out)


@cython.final
cdef class Offsets(Part):
    """Each token's start and end, in code points, with `middle` between them."""

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        cdef Py_ssize_t i
        cdef size_t stride = 2 * MAX_DIGITS + self.middle.size + self.separator.size
        cdef char* at = room(out, tokens.n_tokens * stride)
        if at == NULL:
            return -1
        for i in range(tokens.n_tokens):
            at = put(put_number(at, first_char + tokens.spans[i].start), self.middle)
            at = put(put_number(at, first_char + tokens.spans[i].end), self.separator)
        return self.end_list(tokens, at, out)


cdef Literals PHRASES = Literals(
    [b'","start":', b',"end":', b"\t", b"_\n", b"SpaceAfter=No\n", b"TokenRange=", b":", b"\n"]
)
cdef Literal START_KEY = PHRASES.items[0], END_KEY = PHRASES.items[1], TAB = PHRASES.items[2]
cdef Literal SPACE_AFTER = PHRASES.items[3], NO_SPACE_AFTER = PHRASES.items[4]
cdef Literal RANGE_KEY = PHRASES.items[5], COLON = PHRASES.items[6], LINE_END = PHRASES.items[7]


cdef inline int append_span(
    Output out, Literal before, Span span, Literal between, int first_char
) noexcept nogil:
    cdef char* at = room(out, before.size + between.size + 2 * MAX_DIGITS)
    if at == NULL:
        return -1
    at = put(put_number(put(at, before), first_char + span.start), between)
    end_at(out, put_number(at, first_char + span.end))
    return 0


@cython.final
cdef class JsonSpans(Part):
    """The inside of a JSON object per token: its text, "start" and "end", then its label."""

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(tokens.n_tokens):
            if (
                self.escapes.copy_token(tokens, i, out) < 0
                or append_span(out, START_KEY, tokens.spans[i], END_KEY, first_char) < 0
                or append_literal(out, self.ending(tokens, i)) < 0
            ):
                return -1
        return self.end_list(tokens, out.buffer.data + out.size, out)


cdef class ConlluRows(Part):
    """A CoNLL-U row per token. A label is everything between FORM and MISC."""

    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil:
        cdef Py_ssize_t i
        cdef char* at
        for i in range(tokens.n_tokens):
            at = room(out, MAX_DIGITS + TAB.size)
            if at == NULL:
                return -1
            end_at(out, put(put_number(at, i + 1), TAB))
            if (
                self.escapes.copy_token(tokens, i, out) < 0
                or append_literal(out, self.ending(tokens, i)) < 0
                or self.write_misc(tokens, i, out) < 0
            ):
                return -1
        return 0

    cdef int write_misc(self, const Tokens* tokens, Py_ssize_t i, Output out) noexcept nogil:
        if i + 1 < tokens.n_tokens and tokens.spans[i + 1].start == tokens.spans[i].end:
            return append_literal(out, NO_SPACE_AFTER)
        return append_literal(out, SPACE_AFTER)


@cython.final
cdef class ConlluRanges(ConlluRows):
    """With each token's place in its sentence, which also suits tokens that overlap."""

    cdef int write_misc(self, const Tokens* tokens, Py_ssize_t i, Output out) noexcept nogil:
        if append_span(out, RANGE_KEY, tokens.spans[i], COLON, 0) < 0:
            return -1
        return append_literal(out, LINE_END)
