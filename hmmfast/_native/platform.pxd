"""What the compiler and the system offer, under names that hold everywhere."""

from libc.stdint cimport uint64_t


cdef extern from "platform.h" nogil:
    # The return type of a function that is compiled into each caller. Its constant arguments
    # then unroll its loops and turn its arrays of vectors into registers.
    ctypedef void specialised "ALWAYS_INLINE void"
    # The opposite: a function whose inner loop needs every register to itself.
    ctypedef void standalone "NEVER_INLINE void"

    bint rarely "RARELY" (bint condition)
    bint usually "USUALLY" (bint condition)
    void prefetch "PREFETCH" (const void* address)  # starts a load that is needed soon
    int lowest_bit "LOWEST_BIT" (uint64_t bits)  # `bits` is not 0
    int leading_zeros "LEADING_ZEROS" (uint64_t bits)  # `bits` is not 0
    int count_bits "COUNT_BITS" (uint64_t bits)
    void* exchange "EXCHANGE" (void** place, void* value)  # atomic; returns the old value

    bint cpu_runs_avx2()
    bint cpu_runs_avx512()
    void prefer_huge_pages(void* memory, size_t size)  # for a large block from `malloc`
