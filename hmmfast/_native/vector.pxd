"""A vector of `LANES` doubles, and the only operations that differ between builds."""

from libc.stdint cimport int32_t, uint64_t


cdef extern from "vector.h" nogil:
    enum: LANES
    enum: N_ROOTS
    double roots_of_two[N_ROOTS]  # to be filled with 2**(i / N_ROOTS)
    const double ROUNDER

    ctypedef struct vec:
        pass

    vec load "vec_load" (const double* source)
    void store "vec_store" (double* target, vec x)
    # These touch only the first `count` lanes' memory. `count` is 1 or more.
    vec load_part "vec_load_part" (const double* source, Py_ssize_t count, double fill)
    void store_part "vec_store_part" (double* target, Py_ssize_t count, vec x)
    vec gather "vec_gather" (const double* source, const int32_t* indices)
    vec across "vec_across" (const double** rows, Py_ssize_t column)  # lane i is rows[i][column]
    double lane_of "vec_lane" (const vec* x, Py_ssize_t lane)

    vec splat "vec_splat" (double x)
    vec spread "vec_spread" (vec x, int lane)  # one lane, copied to all
    vec spread_in_pairs "vec_spread_in_pairs" (vec x, int lane)  # quicker; right in lanes 0 and 1
    double largest "vec_largest" (vec x)

    vec add "vec_add" (vec a, vec b)
    vec subtract "vec_subtract" (vec a, vec b)
    vec times "vec_times" (vec a, vec b)
    vec divide "vec_divide" (vec a, vec b)
    vec times_plus "vec_times_plus" (vec a, vec b, vec c)  # a * b + c, fused if the CPU can
    vec larger "vec_larger" (vec a, vec b)
    vec smaller "vec_smaller" (vec a, vec b)

    vec where_less "vec_where_less" (vec a, vec b, vec x)  # x where a < b, otherwise 0
    uint64_t equal_bits "vec_equal_bits" (vec a, vec b)  # bit i tells of lane i
    uint64_t less_bits "vec_less_bits" (vec a, vec b)

    vec scale "vec_scale" (vec x, vec rounded)  # x * 2**k, where rounded is k + ROUNDER
    vec power_of_two "vec_power_of_two" (vec rounded)  # 2**(k / N_ROOTS)
    vec exponent "vec_exponent" (vec x)  # floor(log2(x))

    # specialise(n, low, high, function, *arguments) calls function(n, *arguments), with a copy
    # of the function compiled for each n from `low` to `high`.
    void specialise "SPECIALISE" (int n, int low, int high, ...)


cdef enum:
    ALL_LANES = (1 << LANES) - 1
