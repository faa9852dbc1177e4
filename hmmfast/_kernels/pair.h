/* Two doubles in one register: SSE2 on x86-64, and the compiler's own vectors elsewhere. */
#ifndef HMMFAST_PAIR_H
#define HMMFAST_PAIR_H

#include <stdint.h>
#include <string.h>

typedef double pair __attribute__((vector_size(16)));

static inline pair pair_of(double first, double second) { return (pair){first, second}; }
static inline double pair_first(pair a) { return a[0]; }
static inline double pair_second(pair a) { return a[1]; }
static inline pair pair_add(pair a, pair b) { return a + b; }

/* Comparisons give bit 0 for the first lane and bit 1 for the second.
   pair_from_int16 reads each number as the high half of an int32. */
#ifdef __SSE2__
#include <emmintrin.h>

static inline pair pair_max(pair a, pair b) { return _mm_max_pd(a, b); }
static inline int pair_greater(pair a, pair b) { return _mm_movemask_pd(_mm_cmpgt_pd(a, b)); }
static inline int pair_at_least(pair a, pair b) { return _mm_movemask_pd(_mm_cmpge_pd(a, b)); }
static inline pair pair_from_int32(const int32_t *two) {
    return _mm_cvtepi32_pd(_mm_loadl_epi64((const __m128i *)two));
}
static inline pair pair_from_int16(const int16_t *two) {
    int32_t both;
    memcpy(&both, two, sizeof both);
    return _mm_cvtepi32_pd(_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_cvtsi32_si128(both)));
}
#else
static inline pair pair_max(pair a, pair b) {
    return (pair){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]};
}
static inline int pair_greater(pair a, pair b) { return (a[0] > b[0]) | (a[1] > b[1]) << 1; }
static inline int pair_at_least(pair a, pair b) { return (a[0] >= b[0]) | (a[1] >= b[1]) << 1; }
static inline pair pair_from_int32(const int32_t *two) { return (pair){two[0], two[1]}; }
static inline pair pair_from_int16(const int16_t *two) {
    return (pair){two[0] * 65536, two[1] * 65536};
}
#endif

#endif
