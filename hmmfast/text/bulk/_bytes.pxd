# Searches over UTF-8 that look at many bytes at a time.

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy

from hmmfast._native.platform cimport lowest_bit


cdef inline const uint8_t* find_ascii(
    const uint8_t* at, const uint8_t* end, uint8_t one, uint8_t other, uint8_t below
) noexcept nogil:
    """The first byte that is `one`, `other` or less than `below`, or else `end`."""
    cdef uint8_t is_found[16]
    cdef uint64_t halves[2]
    cdef int i
    while end - at >= 16:
        for i in range(16):  # the compiler makes a few vector instructions of this
            is_found[i] = -((at[i] == one) | (at[i] == other) | (at[i] < below))
        memcpy(halves, is_found, 16)
        if halves[0] | halves[1]:
            return at + (lowest_bit(halves[0]) if halves[0] else 64 + lowest_bit(halves[1])) // 8
        if end - at == 16:
            return end
        at = at + 16 if end - at >= 32 else end - 16  # the last sixteen may overlap those before
    while at < end and at[0] != one and at[0] != other and at[0] >= below:
        at += 1
    return at


cdef inline const uint8_t* find_on_line(
    const uint8_t* at, const uint8_t* end, uint8_t one, uint8_t other
) noexcept nogil:
    """The first byte that is `one`, `other`, LF or CR, or else `end`."""
    while True:
        at = find_ascii(at, end, one, other, c"\r" + 1)
        if at == end or at[0] == one or at[0] == other or at[0] == c"\n" or at[0] == c"\r":
            return at
        at += 1


cdef inline uint8_t _is_misplaced(const uint8_t* at) noexcept nogil:
    """Whether UTF-8 forbids this byte after the three before it. It has no branch."""
    cdef uint8_t byte = at[0], last = (at - 1)[0]
    cdef uint8_t must_continue = (last >= 0xC0) | ((at - 2)[0] >= 0xE0) | ((at - 3)[0] >= 0xF0)
    return (
        must_continue ^ <uint8_t>(<signed char>byte < -0x40)
        | (<uint8_t>(byte & 0xFE) == 0xC0) | (byte > 0xF4)
        # Overlong forms, surrogates, and code points past the last.
        | (last == 0xE0) & (byte < 0xA0) | (last == 0xF0) & (byte < 0x90)
        | (last == 0xED) & (byte >= 0xA0) | (last == 0xF4) & (byte >= 0x90)
    )


cdef inline bint is_utf8(const uint8_t* data, Py_ssize_t size) noexcept nogil:
    cdef uint8_t first[6]
    cdef uint8_t last[4]
    cdef uint8_t is_bad = 0
    cdef Py_ssize_t i, n_edge = min(size, 3)
    for i in range(3, size):  # the compiler makes vector code of this
        is_bad |= _is_misplaced(data + i)
    # Both ends are checked as if there were zeros beyond them.
    first[:], last[:] = [0, 0, 0, 0, 0, 0], [0, 0, 0, 0]
    for i in range(n_edge):
        first[3 + i], last[2 - i] = data[i], data[size - 1 - i]
        is_bad |= _is_misplaced(first + 3 + i)
    return not is_bad | _is_misplaced(last + 3)


cdef inline uint8_t* put_utf8(uint8_t* at, unsigned int char_) noexcept nogil:
    """Write one code point, and return where it ends."""
    if 0x800 <= char_ < 0x10000:  # as all of everyday Chinese is
        at[0], at[1], at[2] = 0xE0 | char_ >> 12, 0x80 | char_ >> 6 & 0x3F, 0x80 | char_ & 0x3F
        return at + 3
    cdef int i, size = 1 if char_ < 0x80 else 2 if char_ < 0x800 else 4
    for i in range(size - 1, 0, -1):
        at[i] = 0x80 | char_ & 0x3F
        char_ >>= 6
    at[0] = char_ if size == 1 else <uint8_t>(0xF00 >> size) | char_
    return at + size
