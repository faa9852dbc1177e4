"""UTF-8 to code points, a vector at a time within runs of Chinese and runs of ASCII."""

from libc.stdint cimport uint8_t, uint32_t

from hmmfast._native.platform cimport lowest_bit
from hmmfast._native.small_vectors cimport (
    N_UINTS, UINTS_COUNTING, store_uints, uints, uints_from_bytes, uints_from_triples, zero_lanes
)


cdef enum:
    BAD_UTF8 = -1
    UTF8_PADDING = 80  # bytes read past the end, and code points written past it
    EVERY_LANE = (1 << N_UINTS) - 1

ctypedef Py_ssize_t (*Utf8Reader)(const uint8_t*, size_t, uint32_t*, uint32_t*) noexcept nogil


cdef inline Py_ssize_t read_utf8(
    const uint8_t* data, size_t size, uint32_t* chars, uint32_t* offsets
) noexcept nogil:
    """Write each code point and its place in `data`, and return their number or BAD_UTF8.

    The byte at `size` must be 0xFF, which ends every run. `offsets` gets `size` at its end.
    """
    cdef size_t at = 0, n_chars = 0, before, length
    cdef unsigned valid
    while at < size:
        before = at
        # A full vector moves on by a constant, so the next load doesn't wait for this one's checks.
        while True:
            valid = read_triples(data + at, chars + n_chars)
            store_uints(offsets + n_chars, UINTS_COUNTING * 3 + <uint32_t>at)
            if valid != EVERY_LANE:
                break
            at, n_chars = at + 3 * N_UINTS, n_chars + N_UINTS
        length = lowest_bit(~valid)
        at, n_chars = at + 3 * length, n_chars + length
        while True:
            valid = read_ascii(data + at, chars + n_chars)
            store_uints(offsets + n_chars, UINTS_COUNTING + <uint32_t>at)
            if valid != EVERY_LANE:
                break
            at, n_chars = at + N_UINTS, n_chars + N_UINTS
        length = lowest_bit(~valid)
        at, n_chars = at + length, n_chars + length
        if at == before:
            length = read_one(data + at, chars + n_chars)
            if length == 0:
                return BAD_UTF8
            at, n_chars = at + length, n_chars + 1
    offsets[n_chars] = size
    return n_chars


cdef inline unsigned read_triples(const uint8_t* data, uint32_t* chars) noexcept nogil:
    """Decode as if all were three-byte sequences, and return the lanes in which that is so."""
    cdef uints words = uints_from_triples(data)
    cdef uints codes = (words & 0x0F) << 12 | (words & 0x3F00) >> 2 | words >> 16 & 0x3F
    store_uints(chars, codes)
    # Of the blocks of 0x800 code points, block 0 is overlong forms and block 27 surrogates.
    cdef uints is_barred = (UINTS_COUNTING * 0 + (1 | 1 << 27)) >> (codes >> 11) & 1
    return zero_lanes(words & 0xC0C0F0 ^ 0x8080E0 | is_barred)


cdef inline unsigned read_ascii(const uint8_t* data, uint32_t* chars) noexcept nogil:
    """Decode as if all were ASCII, and return the lanes in which that is so."""
    cdef uints codes = uints_from_bytes(data)
    store_uints(chars, codes)
    return zero_lanes(codes >> 7)


cdef inline size_t read_one(const uint8_t* data, uint32_t* char_) noexcept nogil:
    """Decode one sequence of two to four bytes, and return its length or 0."""
    cdef int length = 2 if data[0] < 0xE0 else 3 if data[0] < 0xF0 else 4
    cdef uint32_t smallest = 0x80 if length == 2 else 0x800 if length == 3 else 0x10000
    cdef uint32_t value = data[0] & (0x7F >> length)
    cdef int i
    if not 0xC2 <= data[0] <= 0xF4:
        return 0
    for i in range(1, length):
        if data[i] & 0xC0 != 0x80:
            return 0
        value = value << 6 | data[i] & 0x3F
    if not smallest <= value <= 0x10FFFF or 0xD800 <= value <= 0xDFFF:
        return 0
    char_[0] = value
    return length
