cimport cython
from libc.stdint cimport uint8_t

from hmmfast.text.bulk._output cimport Literal, Literals, Output, append_literal
from hmmfast.text.bulk._scanner cimport Tokens


@cython.final
cdef class Escapes:
    cdef Literals characters
    cdef Literals replacements
    cdef uint8_t may_start[256]
    cdef bint suits_find_ascii
    cdef uint8_t one, other, below  # the arguments for `find_ascii`

    cdef inline size_t skip_plain(self, const uint8_t* text, size_t at, size_t end) noexcept nogil
    cdef int copy(self, const uint8_t* text, size_t start, size_t end, Output out) noexcept nogil
    cdef inline int copy_token(self, const Tokens* tokens, Py_ssize_t i, Output out) noexcept nogil


cdef class Part:
    cdef Literals literals, endings
    cdef Literal opening, separator, closing, null, empty, middle
    cdef bint has_empty, is_labelled
    cdef Escapes escapes

    # `first_char` is added to each offset. Returns -1 when out of memory.
    cdef int write_content(self, const Tokens* tokens, int first_char, Output out) noexcept nogil
    cdef inline Literal ending(self, const Tokens* tokens, Py_ssize_t i) noexcept nogil
    cdef inline int end_list(self, const Tokens* tokens, char* at, Output out) noexcept nogil


cdef inline int write_part(
    Part part, const Tokens* tokens, int first_char, Output out
) noexcept nogil:
    if tokens.text == NULL:
        return append_literal(out, part.null)
    if tokens.n_tokens == 0 and part.has_empty:
        return append_literal(out, part.empty)
    if append_literal(out, part.opening) < 0 or part.write_content(tokens, first_char, out) < 0:
        return -1
    return append_literal(out, part.closing)
