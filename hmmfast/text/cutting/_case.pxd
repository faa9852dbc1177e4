# Lower case without the GIL, as `str.lower` gives it.

from libc.stdint cimport uint32_t


# These only read Python's tables.
cdef extern from "Python.h" nogil:
    bint Py_UNICODE_ISLOWER(uint32_t char_)
    bint Py_UNICODE_ISUPPER(uint32_t char_)
    uint32_t Py_UNICODE_TOLOWER(uint32_t char_)


cdef inline bint may_be_capital(uint32_t char_) noexcept nogil:
    """False for Chinese and its punctuation. It has no branch, so a loop over it is vector code."""
    return (
        (char_ - c"A" < 26) | (char_ - 0xC0 < 0x2000 - 0xC0) | (char_ - 0x2100 < 0x2D00 - 0x2100)
        | (char_ - 0xA640 < 0xA800 - 0xA640) | (char_ - 0xFF21 < 26) | (char_ - 0x10400 < 0xEC00)
    )


cdef inline bint _is_cased(uint32_t char_) noexcept nogil:
    return Py_UNICODE_ISLOWER(char_) or Py_UNICODE_ISUPPER(char_)


cdef inline int lower_char(
    const uint32_t* chars, Py_ssize_t at, Py_ssize_t n_chars, uint32_t* lower
) noexcept nogil:
    """Write the one or two code points for `chars[at]`, and return how many."""
    cdef uint32_t char_ = chars[at]
    lower[0] = Py_UNICODE_TOLOWER(char_) if may_be_capital(char_) else char_
    if char_ == 0x130:  # İ keeps its dot
        lower[1] = 0x307
        return 2
    if char_ == 0x3A3 and at > 0 and _is_cased(chars[at - 1]):  # Σ is ς at the end of a word
        lower[0] -= at + 1 == n_chars or not _is_cased(chars[at + 1])
    return 1
