"""The short vectors that text is cut with. A set of lanes is a number with a bit for each."""

from libc.stdint cimport int16_t, int32_t, uint8_t, uint32_t, uint64_t


cdef extern from "small_vectors.h" nogil:
    ctypedef struct int_quad:  # four int32
        pass
    int_quad int_quad_of(int32_t a, int32_t b, int32_t c, int32_t d)
    int_quad int_quad_widen(const int16_t* four)
    int32_t int_quad_lane(int_quad a, int lane)
    int_quad int_quad_add(int_quad a, int_quad b)
    int_quad int_quad_max(int_quad a, int_quad b)
    int_quad int_quad_min(int_quad a, int_quad b)
    int_quad int_quad_3030(int_quad a)  # those lanes of `a`
    int_quad int_quad_2121(int_quad a)
    unsigned int_quad_greater(int_quad a, int_quad b)

    ctypedef struct float_quad:  # four doubles
        pass
    float_quad float_quad_of(double a, double b, double c, double d)
    double float_quad_lane(float_quad a, int lane)
    float_quad float_quad_add(float_quad a, float_quad b)
    float_quad float_quad_max(float_quad a, float_quad b)
    float_quad float_quad_3030(float_quad a)
    float_quad float_quad_2121(float_quad a)
    unsigned float_quad_greater(float_quad a, float_quad b)

    unsigned find_among_four(const uint32_t* four, uint32_t wanted)  # the lanes that hold it
    void add_eight(int16_t* total, const int16_t* a, const int16_t* b)  # stops at int16's limits

    # A vector of N_UINTS uint32. Cython takes it for one, so that C's operators apply to it.
    ctypedef uint32_t uints
    enum: N_UINTS
    const uints UINTS_COUNTING  # 0, 1, 2 and so on
    uints load_uints(const uint32_t* source)
    void store_uints(uint32_t* target, uints x)
    unsigned zero_lanes(uints x)
    uints uints_from_bytes(const uint8_t* data)  # a byte in each lane
    uints uints_from_triples(const uint8_t* data)  # the four bytes from every third one on

    uints places_in(unsigned lanes)  # the numbers of those lanes, in the first lanes

    # A bit for each of 64 bytes: whether its bits of `mask` are `wanted`.
    uint64_t find_among_64(const uint8_t* data, uint8_t mask, uint8_t wanted)


ctypedef fused quad:
    int_quad
    float_quad


cdef inline quad quad_add(quad a, quad b) noexcept nogil:
    if quad is int_quad:
        return int_quad_add(a, b)
    else:
        return float_quad_add(a, b)


cdef inline quad quad_max(quad a, quad b) noexcept nogil:
    if quad is int_quad:
        return int_quad_max(a, b)
    else:
        return float_quad_max(a, b)


cdef inline quad quad_3030(quad a) noexcept nogil:
    if quad is int_quad:
        return int_quad_3030(a)
    else:
        return float_quad_3030(a)


cdef inline quad quad_2121(quad a) noexcept nogil:
    if quad is int_quad:
        return int_quad_2121(a)
    else:
        return float_quad_2121(a)


cdef inline unsigned quad_greater(quad a, quad b) noexcept nogil:
    if quad is int_quad:
        return int_quad_greater(a, b)
    else:
        return float_quad_greater(a, b)
