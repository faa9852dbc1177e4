from libc.stdint cimport int16_t, int32_t


cdef extern from "pair.h" nogil:
    ctypedef struct pair:
        pass

    pair pair_of(double first, double second)
    pair pair_from_int32(const int32_t* two)
    pair pair_from_int16(const int16_t* two)
    double pair_first(pair a)
    double pair_second(pair a)
    pair pair_add(pair a, pair b)
    pair pair_max(pair a, pair b)
    int pair_greater(pair a, pair b)
    int pair_at_least(pair a, pair b)
