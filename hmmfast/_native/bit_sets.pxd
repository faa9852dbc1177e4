"""From sets of places, as bits, to lists of them, with no branch to mispredict."""

from libc.stdint cimport uint32_t, uint64_t

from hmmfast._native.platform cimport count_bits
from hmmfast._native.small_vectors cimport N_UINTS, load_uints, places_in, store_uints, zero_lanes


cdef enum:
    LIST_PADDING = 128  # so many entries past the end of an input may be read, or of a list written


cdef inline size_t list_bits(uint64_t bits, uint32_t first, uint32_t* places) noexcept nogil:
    """Write `first` plus the place of each set bit, and return their number."""
    cdef size_t count = 0, i
    cdef unsigned some
    for i in range(64 // N_UINTS):
        some = bits >> i * N_UINTS & (1 << N_UINTS) - 1
        store_uints(places + count, places_in(some) + <uint32_t>(first + i * N_UINTS))
        count += count_bits(some)
    return count


cdef inline size_t list_zeros(
    const uint32_t* values, size_t n_values, uint32_t* places
) noexcept nogil:
    """Write where `values` are 0, and return how many are."""
    cdef size_t first = 0, count = 0
    cdef unsigned some
    while first < n_values:
        some = zero_lanes(load_uints(values + first))
        some &= (1U << min(n_values - first, <size_t>N_UINTS)) - 1
        store_uints(places + count, places_in(some) + <uint32_t>first)
        count += count_bits(some)
        first += N_UINTS
    return count
