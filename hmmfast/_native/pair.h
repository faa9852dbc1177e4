/* Two doubles in one register: SSE2 on x86-64, and the compiler's own vectors elsewhere.
   pairs_greater gives a bit per lane of a > b, then of c > d. pairs_from_int16 makes pairs of
   numbers 0 and 2, 1 and 3, 4 and 6, 5 and 7, which takes the fewest shuffles. */
#ifndef HMMFAST_PAIR_H
#define HMMFAST_PAIR_H

#include <stdint.h>

typedef double pair __attribute__((vector_size(16)));

static inline pair pair_of(double first, double second) { return (pair){first, second}; }
static inline double pair_first(pair a) { return a[0]; }
static inline double pair_second(pair a) { return a[1]; }
static inline pair pair_add(pair a, pair b) { return a + b; }

#ifdef __SSE2__
#include <emmintrin.h>

static inline pair pair_max(pair a, pair b) { return _mm_max_pd(a, b); }
static inline pair pair_min(pair a, pair b) { return _mm_min_pd(a, b); }
static inline int pairs_greater(pair a, pair b, pair c, pair d) {
    __m128 low = _mm_castpd_ps(_mm_cmpgt_pd(a, b)), high = _mm_castpd_ps(_mm_cmpgt_pd(c, d));
    return _mm_movemask_ps(_mm_shuffle_ps(low, high, _MM_SHUFFLE(2, 0, 2, 0)));
}
static inline void pairs_from_int16(const int16_t *eight, pair *four) {
    __m128i all = _mm_loadu_si128((const __m128i *)eight);
    __m128i even = _mm_srai_epi32(_mm_slli_epi32(all, 16), 16), odd = _mm_srai_epi32(all, 16);
    four[0] = _mm_cvtepi32_pd(even);
    four[1] = _mm_cvtepi32_pd(odd);
    four[2] = _mm_cvtepi32_pd(_mm_shuffle_epi32(even, _MM_SHUFFLE(3, 2, 3, 2)));
    four[3] = _mm_cvtepi32_pd(_mm_shuffle_epi32(odd, _MM_SHUFFLE(3, 2, 3, 2)));
}
#else
static inline pair pair_max(pair a, pair b) {
    return (pair){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]};
}
static inline pair pair_min(pair a, pair b) { return -pair_max(-a, -b); }
static inline int pairs_greater(pair a, pair b, pair c, pair d) {
    return (a[0] > b[0]) | (a[1] > b[1]) << 1 | (c[0] > d[0]) << 2 | (c[1] > d[1]) << 3;
}
static inline void pairs_from_int16(const int16_t *eight, pair *four) {
    four[0] = (pair){eight[0], eight[2]};
    four[1] = (pair){eight[1], eight[3]};
    four[2] = (pair){eight[4], eight[6]};
    four[3] = (pair){eight[5], eight[7]};
}
#endif

#endif
