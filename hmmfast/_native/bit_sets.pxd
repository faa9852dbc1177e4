"""From sets of places, as bits, to lists of them, with few branches to mispredict."""

from libc.stdint cimport uint32_t, uint64_t

from hmmfast._native.platform cimport count_bits, lowest_bit
from hmmfast._native.small_vectors cimport N_UINTS, load_uints, zero_lanes


cdef enum:
    LIST_PADDING = 64  # so many entries past the end of an input may be read, or of a list written


cdef inline size_t list_bits(
    uint64_t bits, uint32_t base, uint32_t* places, size_t stride
) noexcept nogil:
    """Write `base` plus the place of each set bit, `stride` apart, and return their number."""
    cdef size_t count = count_bits(bits), i
    while bits:
        # Eight at a time, however few are left.
        for i in range(8):
            places[i * stride] = base + lowest_bit(bits | 1ULL << 63)
            bits &= bits - 1
        places += 8 * stride
    return count


cdef inline size_t list_zeros(const uint32_t* values, size_t n_values, uint32_t* places) noexcept nogil:
    """Write where `values` are 0, and return how many are."""
    cdef size_t first = 0, count = 0, i
    cdef uint64_t bits
    while first < n_values:
        bits = 0
        for i in range(64 // N_UINTS):
            bits |= <uint64_t>zero_lanes(load_uints(values + first + i * N_UINTS)) << i * N_UINTS
        if n_values - first < 64:
            bits &= (1ULL << n_values - first) - 1
        count += list_bits(bits, first, places + count, 1)
        first += 64
    return count
