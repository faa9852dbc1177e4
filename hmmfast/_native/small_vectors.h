/* The short vectors that text is cut with. small_vectors.pxd describes each helper.
 *
 * GCC/Clang vector extensions define them for any CPU, which on ARM64 gives NEON. Intrinsics
 * replace those that compilers translate badly.
 */
#ifndef HMMFAST_SMALL_VECTORS_H
#define HMMFAST_SMALL_VECTORS_H

#include <string.h>

#include "platform.h"

#if defined(__SSE2__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#define SMALL_HELPER static inline ALWAYS_INLINE

/* Four int32 */

typedef int32_t int_quad __attribute__((vector_size(16)));

SMALL_HELPER int_quad int_quad_of(int32_t a, int32_t b, int32_t c, int32_t d) {
    return (int_quad){a, b, c, d};
}
SMALL_HELPER int32_t int_quad_lane(int_quad a, int lane) { return a[lane]; }
SMALL_HELPER int_quad int_quad_add(int_quad a, int_quad b) { return a + b; }
SMALL_HELPER int_quad int_quad_3030(int_quad a) { return (int_quad){a[3], a[0], a[3], a[0]}; }
SMALL_HELPER int_quad int_quad_2121(int_quad a) { return (int_quad){a[2], a[1], a[2], a[1]}; }

SMALL_HELPER int_quad int_quad_max(int_quad a, int_quad b) {
#if defined(__SSE4_1__)
    return (int_quad)_mm_max_epi32((__m128i)a, (__m128i)b);
#else
    return (a & ~(b > a)) | (b & (b > a));
#endif
}

SMALL_HELPER int_quad int_quad_min(int_quad a, int_quad b) {
#if defined(__SSE4_1__)
    return (int_quad)_mm_min_epi32((__m128i)a, (__m128i)b);
#else
    return (a & (b > a)) | (b & ~(b > a));
#endif
}

SMALL_HELPER int_quad int_quad_widen(const int16_t *four) {
#if defined(__SSE4_1__)
    return (int_quad)_mm_cvtepi16_epi32(_mm_loadl_epi64((const __m128i *)four));
#elif defined(__SSE2__)
    __m128i narrow = _mm_loadl_epi64((const __m128i *)four);
    return (int_quad)_mm_unpacklo_epi16(narrow, narrow) >> 16;
#else
    return (int_quad){four[0], four[1], four[2], four[3]};
#endif
}

SMALL_HELPER unsigned true_lanes(int_quad truths) {
#if defined(__SSE2__)
    return _mm_movemask_ps((__m128)truths);
#else
    truths &= (int_quad){1, 2, 4, 8};
    return truths[0] | truths[1] | truths[2] | truths[3];
#endif
}

SMALL_HELPER unsigned int_quad_greater(int_quad a, int_quad b) { return true_lanes(a > b); }

SMALL_HELPER unsigned find_among_four(const uint32_t *four, uint32_t wanted) {
    int_quad values;
    memcpy(&values, four, sizeof values);
    return true_lanes(values == (int32_t)wanted);
}

/* Four doubles, as two pairs: moving a lane across a wider register is slow. */

typedef double double_pair __attribute__((vector_size(16)));
typedef struct { double_pair low, high; } float_quad;

SMALL_HELPER float_quad float_quad_of(double a, double b, double c, double d) {
    return (float_quad){{a, b}, {c, d}};
}
SMALL_HELPER double float_quad_lane(float_quad a, int lane) {
    return lane < 2 ? a.low[lane] : a.high[lane - 2];
}
SMALL_HELPER float_quad float_quad_add(float_quad a, float_quad b) {
    return (float_quad){a.low + b.low, a.high + b.high};
}
SMALL_HELPER float_quad float_quad_3030(float_quad a) {
    return float_quad_of(a.high[1], a.low[0], a.high[1], a.low[0]);
}
SMALL_HELPER float_quad float_quad_2121(float_quad a) {
    return float_quad_of(a.high[0], a.low[1], a.high[0], a.low[1]);
}

SMALL_HELPER double_pair pair_max(double_pair a, double_pair b) {
#if defined(__SSE2__)
    return _mm_max_pd(a, b);
#else
    return (double_pair)(((int_quad)a & (int_quad)(a > b)) | ((int_quad)b & ~(int_quad)(a > b)));
#endif
}
SMALL_HELPER float_quad float_quad_max(float_quad a, float_quad b) {
    return (float_quad){pair_max(a.low, b.low), pair_max(a.high, b.high)};
}
SMALL_HELPER unsigned float_quad_greater(float_quad a, float_quad b) {
    int_quad low = (int_quad)(a.low > b.low), high = (int_quad)(a.high > b.high);
    return true_lanes((int_quad){low[0], low[2], high[0], high[2]});
}

/* Eight int16 */

SMALL_HELPER void add_eight(int16_t *sum, const int16_t *a, const int16_t *b) {
#if defined(__SSE2__)
    __m128i first = _mm_loadu_si128((const __m128i *)a);
    _mm_storeu_si128((__m128i *)sum, _mm_adds_epi16(first, _mm_loadu_si128((const __m128i *)b)));
#elif defined(__aarch64__)
    vst1q_s16(sum, vqaddq_s16(vld1q_s16(a), vld1q_s16(b)));
#else
    for (int i = 0; i < 8; i++) {
        int32_t wide = a[i] + b[i];
        sum[i] = wide < INT16_MIN ? INT16_MIN : wide > INT16_MAX ? INT16_MAX : wide;
    }
#endif
}

/* As many uint32 as a register holds */

#if defined(__AVX512BW__)
#define N_UINTS 16
#define UINTS_COUNTING ((uints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#elif defined(__AVX2__)
#define N_UINTS 8
#define UINTS_COUNTING ((uints){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define N_UINTS 4
#define UINTS_COUNTING ((uints){0, 1, 2, 3})
#endif
typedef uint32_t uints __attribute__((vector_size(4 * N_UINTS)));

SMALL_HELPER uints load_uints(const uint32_t *from) {
    uints x;
    memcpy(&x, from, sizeof x);
    return x;
}

SMALL_HELPER void store_uints(uint32_t *to, uints x) { memcpy(to, &x, sizeof x); }

SMALL_HELPER unsigned zero_lanes(uints x) {
#if defined(__AVX512BW__)
    return _mm512_testn_epi32_mask((__m512i)x, (__m512i)x);
#elif defined(__AVX2__)
    return _mm256_movemask_ps((__m256)(x == 0));
#else
    return true_lanes((int_quad)(x == 0));
#endif
}

SMALL_HELPER uints uints_from_bytes(const uint8_t *bytes) {
#if defined(__AVX512BW__)
    return (uints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
#elif defined(__AVX2__)
    return (uints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
#else
    return (uints){bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
}

#define TRIPLES_ORDER _mm_setr_epi8(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12)

SMALL_HELPER uints uints_from_triples(const uint8_t *bytes) {
#if defined(__AVX512BW__)
    __m512i dozens = _mm512_setr_epi32(0, 1, 2, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 10, 11, 12);
    dozens = _mm512_permutexvar_epi32(dozens, _mm512_loadu_si512(bytes));
    return (uints)_mm512_shuffle_epi8(dozens, _mm512_broadcast_i32x4(TRIPLES_ORDER));
#elif defined(__AVX2__)
    __m256i halves = _mm256_set_m128i(_mm_loadu_si128((const __m128i *)(bytes + 12)),
                                      _mm_loadu_si128((const __m128i *)bytes));
    return (uints)_mm256_shuffle_epi8(halves, _mm256_set_m128i(TRIPLES_ORDER, TRIPLES_ORDER));
#else
    uint32_t words[4];
    for (int i = 0; i < 4; i++) memcpy(words + i, bytes + 3 * i, 4);
    return (uints){words[0], words[1], words[2], words[3]};
#endif
}

/* Sets of places, as bits */

SMALL_HELPER uint64_t find_among_64(const uint8_t *bytes, uint8_t mask, uint8_t wanted) {
    uint64_t places = 0;
#if defined(__AVX512BW__)
    __m512i all = _mm512_loadu_si512(bytes) & _mm512_set1_epi8(mask);
    places = _mm512_cmpeq_epi8_mask(all, _mm512_set1_epi8(wanted));
#elif defined(__AVX2__)
    for (int i = 0; i < 64; i += 32) {
        __m256i some = _mm256_loadu_si256((const __m256i *)(bytes + i)) & _mm256_set1_epi8(mask);
        some = _mm256_cmpeq_epi8(some, _mm256_set1_epi8(wanted));
        places |= (uint64_t)(uint32_t)_mm256_movemask_epi8(some) << i;
    }
#elif defined(__SSE2__)
    for (int i = 0; i < 64; i += 16) {
        __m128i some = _mm_loadu_si128((const __m128i *)(bytes + i)) & _mm_set1_epi8(mask);
        places |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_set1_epi8(wanted))) << i;
    }
#else
    for (int i = 0; i < 64; i++) places |= (uint64_t)((bytes[i] & mask) == wanted) << i;
#endif
    return places;
}

#define PLACE(set, i) ((uint64_t)((set) >> i & 1) * i << 8 * COUNT_BITS((set) & ((1 << i) - 1)))
#define PLACES(set)                                                                          \
    PLACE(set, 1) | PLACE(set, 2) | PLACE(set, 3) | PLACE(set, 4) | PLACE(set, 5) |          \
        PLACE(set, 6) | PLACE(set, 7)
#define PLACES_4(set) PLACES(set), PLACES(set + 1), PLACES(set + 2), PLACES(set + 3)
#define PLACES_16(set) PLACES_4(set), PLACES_4(set + 4), PLACES_4(set + 8), PLACES_4(set + 12)
#define PLACES_64(set) PLACES_16(set), PLACES_16(set + 16), PLACES_16(set + 32), PLACES_16(set + 48)

SMALL_HELPER uints places_in(unsigned set) {
#if defined(__AVX512BW__)
    return (uints)_mm512_mask_compress_epi32((__m512i)UINTS_COUNTING, set, (__m512i)UINTS_COUNTING);
#else
    /* For each set of eight, its members in order, a byte each. */
    static const uint64_t table[] = {PLACES_64(0), PLACES_64(64), PLACES_64(128), PLACES_64(192)};
    return uints_from_bytes((const uint8_t *)(table + set));
#endif
}

#endif
