# UTF-8 to code points and back. Either way fills `work.chars` and `work.offsets`, and returns the
# number of code points or one of the errors below.

from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from hmmfast._native.buffer cimport reserve
from hmmfast.text.cutting._cutter cimport Workspace


cdef extern from *:
    const uint64_t BOTH_HALVES "0x100000001ULL"

cdef enum:
    OUT_OF_MEMORY = -1
    BAD_UTF8 = -2


cdef inline int decode_any(const uint8_t* data, Py_ssize_t size, uint32_t* char_) noexcept nogil:
    """Decode one sequence of two to four bytes, and return its length or 0."""
    cdef int length = 2 if data[0] < 0xE0 else 3 if data[0] < 0xF0 else 4
    cdef uint32_t smallest = 0x80 if length == 2 else 0x800 if length == 3 else 0x10000
    cdef uint32_t value = data[0] & (0x7F >> length)
    cdef int i
    if not 0xC2 <= data[0] <= 0xF4 or length > size:
        return 0
    for i in range(1, length):
        if data[i] & 0xC0 != 0x80:
            return 0
        value = value << 6 | data[i] & 0x3F
    if not smallest <= value <= 0x10FFFF or 0xD800 <= value <= 0xDFFF:
        return 0
    char_[0] = value
    return length


cdef inline bint decode_two(const uint8_t* data, uint64_t* chars) noexcept nogil:
    """Decode two three-byte sequences, if they are that, one in each half of a word."""
    cdef uint64_t word, block
    memcpy(&word, data, 8)
    if word & 0xC0C0F0C0C0F0ULL != 0x8080E08080E0ULL:
        return False
    word = word & 0xFFFFFF | word >> 24 << 32
    chars[0] = (
        (word & 0x0F * BOTH_HALVES) << 12
        | (word & 0x3F00 * BOTH_HALVES) >> 2
        | word >> 16 & 0x3F * BOTH_HALVES
    )
    # Of the blocks of 0x800 code points, block 0 is overlong forms and block 27 surrogates.
    # Adding 31 carries into bit 5 unless the number is 0.
    block = chars[0] >> 11 & 31 * BOTH_HALVES
    block = (block + 31 * BOTH_HALVES) & ((block ^ 27 * BOTH_HALVES) + 31 * BOTH_HALVES)
    return block & 32 * BOTH_HALVES == 32 * BOTH_HALVES


cdef inline Py_ssize_t read_utf8(
    const uint8_t* data, Py_ssize_t size, Workspace* work
) noexcept nogil:
    cdef uint32_t* chars = <uint32_t*>reserve(&work.chars, size * sizeof(uint32_t))
    cdef uint32_t* offsets = <uint32_t*>reserve(&work.offsets, (size + 1) * sizeof(uint32_t))
    if chars == NULL or offsets == NULL:
        return OUT_OF_MEMORY

    cdef Py_ssize_t at = 0, n_chars = 0
    cdef uint64_t two_chars, two_offsets
    cdef int length
    while at < size:
        # Runs of three-byte sequences, which is what Chinese text is, go two at a time.
        two_offsets = at * BOTH_HALVES + (3ULL << 32)
        while at + 8 <= size and decode_two(data + at, &two_chars):
            memcpy(chars + n_chars, &two_chars, 8)
            memcpy(offsets + n_chars, &two_offsets, 8)
            two_offsets += 6 * BOTH_HALVES
            n_chars += 2
            at += 6
        offsets[n_chars] = at
        if data[at] < 0x80:
            chars[n_chars] = data[at]
            at += 1
        else:
            length = decode_any(data + at, size - at, chars + n_chars)
            if length == 0:
                return BAD_UTF8
            at += length
        n_chars += 1
    offsets[n_chars] = size
    return n_chars


cdef inline Py_ssize_t write_utf8(
    const uint8_t* data, int kind, Py_ssize_t n_chars, uint8_t* text, Workspace* work
) noexcept nogil:
    """Encode into `text` the data of a str, which has `kind` bytes per code point."""
    cdef uint32_t* chars = <uint32_t*>reserve(&work.chars, n_chars * sizeof(uint32_t))
    cdef uint32_t* offsets = <uint32_t*>reserve(&work.offsets, (n_chars + 1) * sizeof(uint32_t))
    cdef uint32_t char_, tail, encoded, size, at = 0
    cdef Py_ssize_t i
    if chars == NULL or offsets == NULL:
        return OUT_OF_MEMORY
    for i in range(n_chars):
        if kind == 2:
            char_ = (<const uint16_t*>data)[i]
        else:
            char_ = data[i] if kind == 1 else (<const uint32_t*>data)[i]
        # The sequence as a little-endian number; `tail` is its last two bytes.
        tail = 0x8080 | char_ >> 6 & 0x3F | (char_ & 0x3F) << 8
        if 0x800 <= char_ < 0x10000:
            encoded, size = 0xE0 | char_ >> 12 | tail << 8, 3
        elif char_ < 0x80:
            encoded, size = char_, 1
        elif char_ < 0x800:
            encoded, size = 0xC0 | tail, 2
        else:
            encoded, size = 0x80F0 | char_ >> 18 | char_ >> 4 & 0x3F00 | tail << 16, 4
        memcpy(text + at, &encoded, 4)
        chars[i], offsets[i] = char_, at
        at += size
    offsets[n_chars] = at
    return n_chars
