/* Helpers over the widest vector of doubles that the compiler's flags allow.
 *
 * Plain GCC/Clang vector extensions define every helper, so any CPU can run any -DLANES=n.
 * Intrinsics replace those that compilers translate badly. vector.pxd describes each helper.
 */
#ifndef HMMFAST_VECTOR_H
#define HMMFAST_VECTOR_H

#include "platform.h"

#if defined(LANES) /* chosen by hand: no intrinsics */
#elif defined(__AVX512F__)
#define LANES 8
#define X86(name) _mm512_##name
#elif defined(__AVX2__)
#define LANES 4
#define X86(name) _mm256_##name
#elif defined(__SSE2__)
#define LANES 2
#define X86(name) _mm_##name
#elif defined(__aarch64__)
#define LANES 2
#define NEON
#include <arm_neon.h>
#else
#define LANES 2
#endif

#if defined(X86)
#define X86_LANES LANES
#include <immintrin.h>
#else
#define X86_LANES 0
#endif

#define HELPER static inline ALWAYS_INLINE
#define EACH_LANE(i) for (int i = 0; i < LANES; i++)

typedef double vec __attribute__((vector_size(8 * LANES)));
typedef double unaligned_vec __attribute__((vector_size(8 * LANES), aligned(8)));
typedef uint64_t vec_bits __attribute__((vector_size(8 * LANES)));

HELPER vec vec_load(const double *from) { return *(const unaligned_vec *)from; }
HELPER void vec_store(double *to, vec x) { *(unaligned_vec *)to = x; }
HELPER vec vec_splat(double x) { return x - (vec){0}; }
HELPER vec vec_add(vec a, vec b) { return a + b; }
HELPER vec vec_subtract(vec a, vec b) { return a - b; }
HELPER vec vec_times(vec a, vec b) { return a * b; }
HELPER vec vec_divide(vec a, vec b) { return a / b; }

HELPER vec vec_times_plus(vec a, vec b, vec c) {
#if X86_LANES >= 4
    return X86(fmadd_pd)(a, b, c);
#elif defined(NEON)
    return vfmaq_f64(c, a, b);
#else
    return a * b + c;
#endif
}

HELPER vec vec_where_less(vec a, vec b, vec x) { return (vec)((vec_bits)(a < b) & (vec_bits)x); }

HELPER vec vec_choose(vec_bits take_a, vec a, vec b) {
    return (vec)((take_a & (vec_bits)a) | (~take_a & (vec_bits)b));
}

HELPER vec vec_larger(vec a, vec b) {
#if X86_LANES
    return X86(max_pd)(a, b);
#else
    return vec_choose((vec_bits)(a > b), a, b);
#endif
}

HELPER vec vec_smaller(vec a, vec b) {
#if X86_LANES
    return X86(min_pd)(a, b);
#else
    return vec_choose((vec_bits)(a < b), a, b);
#endif
}

#if X86_LANES == 8
#define COMPARE(a, b, operator, predicate) return _mm512_cmp_pd_mask(a, b, predicate)
#elif X86_LANES
#define COMPARE(a, b, operator, predicate) return X86(movemask_pd)((vec)(a operator b))
#else
#define COMPARE(a, b, operator, predicate) \
    unsigned bits = 0;                     \
    EACH_LANE(i) bits |= (unsigned)(a[i] operator b[i]) << i; \
    return bits
#endif
HELPER uint64_t vec_equal_bits(vec a, vec b) { COMPARE(a, b, ==, _CMP_EQ_OQ); }
HELPER uint64_t vec_less_bits(vec a, vec b) { COMPARE(a, b, <, _CMP_LT_OQ); }

HELPER vec vec_load_part(const double *from, ptrdiff_t count, double fill) {
    if (count >= LANES) return vec_load(from);
    vec x = vec_splat(fill);
#if X86_LANES == 8
    x = _mm512_mask_loadu_pd(x, (__mmask8)((1u << count) - 1), from);
#elif X86_LANES == 4 /* AVX2's masked loads and stores are slow on AMD */
    __m128d low = count > 1 ? _mm_loadu_pd(from) : (__m128d){from[0], fill};
    x = _mm256_set_m128d((__m128d){count > 2 ? from[2] : fill, fill}, low);
#else
    EACH_LANE(i) if (i < count) x[i] = from[i];
#endif
    return x;
}

HELPER void vec_store_part(double *to, ptrdiff_t count, vec x) {
    if (count >= LANES) {
        vec_store(to, x);
        return;
    }
#if X86_LANES == 8
    _mm512_mask_storeu_pd(to, (__mmask8)((1u << count) - 1), x);
#else
    EACH_LANE(i) if (i < count) to[i] = x[i];
#endif
}

HELPER vec vec_gather(const double *from, const int32_t *indices) {
    vec x = {0};
    EACH_LANE(i) x[i] = from[indices[i]];
    return x;
}

HELPER vec vec_across(const double **rows, ptrdiff_t column) {
    vec x = {0};
    EACH_LANE(i) x[i] = rows[i][column];
    return x;
}

HELPER double vec_lane(const vec *x, ptrdiff_t lane) { return (*x)[lane]; }

HELPER vec vec_spread_in_pairs(vec x, int lane) {
#if X86_LANES >= 4
    return lane ? X86(unpackhi_pd)(x, x) : X86(unpacklo_pd)(x, x);
#else
    return vec_splat(x[lane]);
#endif
}

HELPER vec vec_spread(vec x, int lane) {
#if defined(__clang__)
    return vec_splat(x[lane]);
#else
    return __builtin_shuffle(x, (vec_bits){0} + (uint64_t)lane);
#endif
}

HELPER double vec_largest(vec x) {
#if X86_LANES == 8
    return _mm512_reduce_max_pd(x);
#elif X86_LANES == 4
    __m128d half = _mm_max_pd(_mm256_castpd256_pd128(x), _mm256_extractf128_pd(x, 1));
    return _mm_max_pd(half, _mm_unpackhi_pd(half, half))[0];
#else
    double top = x[0];
    EACH_LANE(i) top = x[i] > top ? x[i] : top;
    return top;
#endif
}

/* Call function(n, ...) with n as a constant, if it is from `low` to `high`, and at most 16. */
#define SPECIALISE(n, low, high, ...)                                                        \
    switch (n) {                                                                             \
        CASES(0, low, high, __VA_ARGS__) CASES(4, low, high, __VA_ARGS__)                    \
        CASES(8, low, high, __VA_ARGS__) CASES(12, low, high, __VA_ARGS__)                   \
    }
#define CASES(k, ...)                                                                        \
    CASE(k + 1, __VA_ARGS__) CASE(k + 2, __VA_ARGS__) CASE(k + 3, __VA_ARGS__)               \
    CASE(k + 4, __VA_ARGS__)
#define CASE(k, low, high, function, ...)                                                    \
    case k:                                                                                  \
        if (k >= (low) && k <= (high)) function(k, __VA_ARGS__);                             \
        break;

/* Adding this to a double rounds it to an integer, which then sits in the sum's low bits. */
#define ROUNDER 0x1.8p52

HELPER vec vec_scale(vec x, vec rounded) { return (vec)((vec_bits)x + ((vec_bits)rounded << 52)); }

/* With eight lanes, a table of two vectors can be looked up without leaving the registers. */
#define ROOT_BITS (LANES == 8 ? 4 : 8)
#define N_ROOTS (1 << ROOT_BITS)
static double roots_of_two[N_ROOTS];

HELPER vec vec_power_of_two(vec rounded) {
    vec_bits k = (vec_bits)rounded;
    vec root = {0};
#if X86_LANES == 8
    root = _mm512_permutex2var_pd(vec_load(roots_of_two), (__m512i)k, vec_load(roots_of_two + 8));
#else
    /* Reading the indices from memory is faster than moving each out of the vector. */
    union { vec_bits vector; uint64_t lanes[LANES]; } indices = {k};
    __asm__("" : "+m"(indices));
    EACH_LANE(i) root[i] = roots_of_two[indices.lanes[i] % N_ROOTS];
#endif
    return vec_scale(root, (vec)(k >> ROOT_BITS));
}

HELPER vec vec_exponent(vec x) {
    return (vec)(((vec_bits)x >> 52) + (vec_bits)vec_splat(ROUNDER)) - (ROUNDER + 1023);
}

#endif
