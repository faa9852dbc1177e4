cdef extern from "pair.h" nogil:
    ctypedef struct pair:
        pass

    pair pair_of(double first, double second)
    double pair_first(pair a)
    double pair_second(pair a)
    pair pair_add(pair a, pair b)
    pair pair_max(pair a, pair b)
    int pair_greater(pair a, pair b)
    int pair_at_least(pair a, pair b)
