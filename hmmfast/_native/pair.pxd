from libc.stdint cimport int16_t


cdef extern from "pair.h" nogil:
    ctypedef struct pair:
        pass

    pair pair_of(double first, double second)
    double pair_first(pair a)
    double pair_second(pair a)
    pair pair_add(pair a, pair b)
    pair pair_max(pair a, pair b)
    pair pair_min(pair a, pair b)
    int pairs_greater(pair a, pair b, pair c, pair d)
    void pairs_from_int16(const int16_t* eight, pair* four)
