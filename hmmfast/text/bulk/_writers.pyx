"""Tokens out as bytes: records made of `Part`s."""

cimport cython
from cpython.ref cimport PyObject
from cpython.sequence cimport PySequence_Fast_ITEMS
from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcmp, memcpy

from hmmfast._native.buffer cimport Buffer, reserve
from hmmfast.text.bulk._columns cimport Cell, Column
from hmmfast.text.bulk._output cimport Literal, Output, append, append_literal, end_at, put, room
from hmmfast.text.bulk._scanner cimport PADDING, Scanner, Tokens
from hmmfast.text.cutting._cutter cimport Cutter
from hmmfast.text.cutting._strings cimport Span


cdef enum:
    MAX_DIGITS = 10


cdef inline char* put_number(char* at, uint32_t number) noexcept nogil:
    cdef uint64_t power = 10
    cdef int i, n_digits = 1
    while power <= number:
        power *= 10
        n_digits += 1
    for i in range(n_digits - 1, -1, -1):
        at[i] = c"0" + number % 10
        number //= 10
    return at + n_digits


@cython.final
cdef class Literals:
    """A list of byte strings that can be read without the GIL."""

    cdef Buffer memory
    cdef Literal* items
    cdef Py_ssize_t n_items
    cdef size_t longest
    cdef list owners

    def __cinit__(self, strings):
        self.owners = [string + bytes(<int>PADDING) for string in strings]
        self.n_items = len(self.owners)
        self.items = <Literal*>reserve(&self.memory, self.n_items * sizeof(Literal))
        if self.items == NULL:
            raise MemoryError
        for i, padded in enumerate(self.owners):
            self.items[i] = Literal(<bytes?>padded, len(padded) - PADDING)
            self.longest = max(self.longest, self.items[i].size)

    def __dealloc__(self):
        free(self.memory.data)


@cython.final
cdef class Escapes:
    """Characters that must be written as something else, from a dict of their UTF-8."""

    cdef Literals characters
    cdef Literals replacements
    cdef uint8_t may_start[256]
    cdef uint64_t harmless_bits  # a byte with its bit set here starts none of the characters

    def __cinit__(self, dict replacements not None):
        self.characters = Literals(replacements)
        self.replacements = Literals(replacements.values())
        for character in replacements:
            self.may_start[character[0]] = True
        if all([character.isascii() for character in replacements]):
            self.harmless_bits = 0x8080808080808080ULL

    cdef inline size_t skip_plain(self, const uint8_t* text, size_t at, size_t end) noexcept nogil:
        """The first position from `at` on that may need escaping, or `end`."""
        cdef uint64_t eight
        if self.characters.n_items == 0:
            return end
        while at < end:
            memcpy(&eight, text + at, 8)
            if eight & self.harmless_bits == 0x8080808080808080ULL:
                at += 8
            elif self.may_start[text[at]]:
                return at
            else:
                at += 1
        return end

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
            if append_literal(out, replacement) < 0:
                return -1


cdef class Part:
    """One stretch of every record: `opening`, then a subclass's content, then `closing`.

    All three give way to `null` for a null text, and to `empty`, if given, where there are no
    tokens. Items are joined by `separator`; `labels` holds what is written for each tag.
    Parts are immutable, so threads can share them.
    """

    cdef Literals literals, joints
    cdef Literal opening, separator, closing, null, empty, middle
    cdef bint has_empty, is_labelled
    cdef Escapes escapes

    def __cinit__(
        self, *, opening=b"", separator=b"", closing=b"", null=b"", empty=None, middle=b"",
        labels=None, escapes=None,
    ):
        self.literals = Literals([opening, separator, closing, null, empty or b"", middle])
        cdef Literal* items = self.literals.items
        self.opening, self.separator, self.closing = items[0], items[1], items[2]
        self.null, self.empty, self.middle = items[3], items[4], items[5]
        self.has_empty, self.is_labelled = empty is not None, labels is not None
        self.joints = Literals([label + separator for label in labels or [b""]])
        self.escapes = Escapes(escapes or {})

    cdef inline int write(self, const Tokens* tokens, Output out) noexcept nogil:
        if tokens.text == NULL:
            return append_literal(out, self.null)
        if tokens.n_tokens == 0 and self.has_empty:
            return append_literal(out, self.empty)
        if append_literal(out, self.opening) < 0 or self.write_content(tokens, out) < 0:
            return -1
        return append_literal(out, self.closing)

    cdef int write_content(self, const Tokens* tokens, Output out) noexcept nogil:
        return 0

    cdef inline Literal joint(self, const Tokens* tokens, Py_ssize_t i) noexcept nogil:
        """What follows token `i`: its label, if any, and the separator."""
        return self.joints.items[tokens.tags[i] if self.is_labelled else 0]

    cdef inline int end_list(self, const Tokens* tokens, char* at, Output out) noexcept nogil:
        end_at(out, at - self.separator.size if tokens.n_tokens else at)
        return 0


@cython.final
cdef class Text(Part):
    """The whole text."""

    cdef int write_content(self, const Tokens* tokens, Output out) noexcept nogil:
        return self.escapes.copy(tokens.text, 0, tokens.text_size, out)


# How far `Words` has come. The bytes from `plain_start` to `plain_end` need no escapes.
cdef struct Cursor:
    Py_ssize_t token
    char* at
    size_t plain_start
    size_t plain_end


cdef enum Joint:
    ONE_BYTE  # and nothing to escape
    UP_TO_FOUR_BYTES
    LABELLED


cdef inline Cursor put_usual_words(
    Tokens tokens, Cursor cursor, const Literal* joints, Joint kind
) noexcept nogil:
    """Write tokens up to the first that is long or may need escapes.

    `kind` is a constant, so each call compiles to a loop of its own.
    """
    cdef size_t start, end, joint_size = joints[0].size
    cdef uint32_t joint
    memcpy(&joint, joints[0].data, 4)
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
            cursor.at[0] = <char>joint
            cursor.at += 1
        elif kind == UP_TO_FOUR_BYTES:
            memcpy(cursor.at, &joint, 4)
            cursor.at += joint_size
        else:
            cursor.at = put(cursor.at, joints[tokens.tags[cursor.token]])
        cursor.token += 1
    return cursor


@cython.final
cdef class Words(Part):
    """The tokens, each followed by its label if there are any."""

    cdef int write_content(self, const Tokens* tokens, Output out) noexcept nogil:
        cdef const Literal* joints = self.joints.items
        cdef size_t stride = PADDING + self.joints.longest, start, end
        cdef Cursor cursor = Cursor(0, room(out, tokens.n_tokens * stride), 0, 0)
        cursor.plain_end = self.escapes.skip_plain(tokens.text, 0, tokens.text_size)
        while cursor.at != NULL:
            if self.is_labelled:
                cursor = put_usual_words(tokens[0], cursor, joints, LABELLED)
            elif self.separator.size == 1 and self.escapes.characters.n_items == 0:
                cursor = put_usual_words(tokens[0], cursor, joints, ONE_BYTE)
            elif self.separator.size <= 4:
                cursor = put_usual_words(tokens[0], cursor, joints, UP_TO_FOUR_BYTES)
            if cursor.token == tokens.n_tokens:
                return self.end_list(tokens, cursor.at, out)

            start = tokens.offsets[tokens.spans[cursor.token].start]
            end = tokens.offsets[tokens.spans[cursor.token].end]
            end_at(out, cursor.at)
            if (
                self.escapes.copy(tokens.text, start, end, out) < 0
                or append_literal(out, self.joint(tokens, cursor.token)) < 0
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

    cdef int write_content(self, const Tokens* tokens, Output out) noexcept nogil:
        cdef Py_ssize_t i
        cdef char* at = room(out, tokens.n_tokens * self.joints.longest)
        if at == NULL:
            return -1
        for i in range(tokens.n_tokens):
            at = put(at, self.joint(tokens, i))
        return self.end_list(tokens, at, out)


@cython.final
cdef class Offsets(Part):
    """Each token's start and end, in code points, with `middle` between them."""

    cdef int write_content(self, const Tokens* tokens, Output out) noexcept nogil:
        cdef Py_ssize_t i
        cdef size_t stride = 2 * MAX_DIGITS + self.middle.size + self.separator.size
        cdef char* at = room(out, tokens.n_tokens * stride)
        if at == NULL:
            return -1
        for i in range(tokens.n_tokens):
            at = put(put_number(at, tokens.spans[i].start), self.middle)
            at = put(put_number(at, tokens.spans[i].end), self.separator)
        return self.end_list(tokens, at, out)


cdef Literal SPACE_AFTER = Literal(b"_\n               ", 2)
cdef Literal NO_SPACE_AFTER = Literal(b"SpaceAfter=No\n   ", 14)


@cython.final
cdef class ConlluRows(Part):
    """A CoNLL-U row per token. A label is everything between FORM and MISC."""

    cdef int write_content(self, const Tokens* tokens, Output out) noexcept nogil:
        cdef const Span* span
        cdef Py_ssize_t i
        cdef bint touches_next
        cdef char* at
        for i in range(tokens.n_tokens):
            span = tokens.spans + i
            touches_next = i + 1 < tokens.n_tokens and span[1].start == span.end
            at = room(out, MAX_DIGITS + 1)
            if at == NULL:
                return -1
            at = put_number(at, i + 1)
            at[0] = c"\t"
            end_at(out, at + 1)
            if (
                self.escapes.copy(
                    tokens.text, tokens.offsets[span.start], tokens.offsets[span.end], out
                ) < 0
                or append_literal(out, self.joint(tokens, i)) < 0
                or append_literal(out, NO_SPACE_AFTER if touches_next else SPACE_AFTER) < 0
            ):
                return -1
        return 0


@cython.final
cdef class RecordWriter(Scanner):
    """Writes each text as `parts` say."""

    cdef tuple parts
    cdef PyObject** part_pointers
    cdef Py_ssize_t n_parts
    cdef const Cell* objects
    cdef Output out

    def __cinit__(self, Cutter cutter, parts):
        cdef Part part
        self.parts = tuple(parts)
        for part in self.parts:
            if part.is_labelled and part.joints.n_items != len(cutter.tag_names or ()):
                raise ValueError("a part needs one label for each of the cutter's tags")
        self.part_pointers, self.n_parts = PySequence_Fast_ITEMS(self.parts), len(self.parts)
        self.out = Output()

    def write(self, Column texts not None, Column objects=None):
        """The records. Each starts with its row of `objects`, JSON less the closing brace."""
        if objects is not None and objects.n_cells != texts.n_cells:
            raise ValueError("there must be one object for each text")
        self.objects = NULL if objects is None else <Cell*>objects.cells.data
        self.out = self.out.emptied()
        self.scan(texts)
        return memoryview(self.out)

    cdef int take(self, const Tokens* tokens) noexcept nogil:
        cdef Py_ssize_t i
        if self.objects != NULL and reopen_object(self.objects + tokens.row, self.out) < 0:
            return -1
        for i in range(self.n_parts):
            if (<Part>self.part_pointers[i]).write(tokens, self.out) < 0:
                return -1
        return 0


cdef inline int reopen_object(const Cell* json, Output out) noexcept nogil:
    cdef Py_ssize_t brace = json.size - 1
    while brace > 0 and json.data[brace] != c"}":
        brace -= 1
    return append(out, json.data, max(brace, 0))
