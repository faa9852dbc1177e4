"""Lower case after cutting, so that models see the text as it was typed."""

cimport cython
from libc.stdint cimport uint8_t, uint32_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from hmmfast._native.buffer cimport reserve
from hmmfast.text.bulk._bytes cimport put_utf8
from hmmfast.text.bulk._scanner cimport PADDING, Tokens
from hmmfast.text.cutting._case cimport lower_char, may_be_capital


@cython.final
cdef class Lowercaser:
    """The same spans over other bytes. It belongs to one thread."""

    def __dealloc__(self):
        free(self.text.data)
        free(self.offsets.data)

    cdef const Tokens* lowered(self, const Tokens* tokens) noexcept nogil:
        if tokens.text == NULL:
            return tokens
        cdef Tokens old = tokens[0]
        cdef Py_ssize_t i
        cdef uint32_t has_capital = 0
        for i in range(old.n_chars):
            has_capital |= may_be_capital(old.chars[i])
        if not has_capital:
            return tokens

        # At worst two bytes become three.
        cdef uint8_t* text = <uint8_t*>reserve(&self.text, old.text_size * 3 // 2 + PADDING)
        cdef uint32_t* offsets = <uint32_t*>reserve(
            &self.offsets, (old.n_chars + 1) * sizeof(uint32_t)
        )
        cdef uint8_t* at = text
        cdef uint32_t lower[2]
        cdef uint32_t char_
        cdef int j
        if text == NULL or offsets == NULL:
            return NULL
        for i in range(old.n_chars):
            char_, offsets[i] = old.chars[i], at - text
            if may_be_capital(char_) & (char_ >= 0x80):
                for j in range(lower_char(old.chars, i, old.n_chars, lower)):
                    at = put_utf8(at, lower[j])
            else:
                memcpy(at, old.text + old.offsets[i], 4)
                at[0] |= (char_ - c"A" < 26) << 5
                at += old.offsets[i + 1] - old.offsets[i]
        offsets[old.n_chars] = at - text
        old.text, old.text_size, old.offsets = text, at - text, offsets
        self.tokens = old
        return &self.tokens
