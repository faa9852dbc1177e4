/* Everything that depends on the compiler or the system. platform.pxd describes each name. */
#ifndef HMMFAST_PLATFORM_H
#define HMMFAST_PLATFORM_H

#include <stddef.h>
#include <stdint.h>

#define ALWAYS_INLINE __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
/* Cython marks every function in a .pxd file inline, the NEVER_INLINE ones too. */
#pragma GCC diagnostic ignored "-Wattributes"

#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define USUALLY(condition) __builtin_expect(!!(condition), 1)
#define PREFETCH(address) __builtin_prefetch(address)
#define LOWEST_BIT(bits) __builtin_ctzll(bits)
#define LEADING_ZEROS(bits) __builtin_clzll(bits)
#define COUNT_BITS(bits) __builtin_popcountll(bits)
#define EXCHANGE(place, value) __atomic_exchange_n(place, value, __ATOMIC_ACQ_REL)

/* Keep these in step with the instruction sets' flags in setup.py. */
#if defined(__x86_64__)
#define CPU_HAS(feature) __builtin_cpu_supports(feature)
#else
#define CPU_HAS(feature) 0
#endif

static inline int cpu_runs_avx2(void) {
    return CPU_HAS("avx2") && CPU_HAS("fma") && CPU_HAS("bmi") && CPU_HAS("bmi2");
}

static inline int cpu_runs_avx512(void) {
    return cpu_runs_avx2() && CPU_HAS("avx512f") && CPU_HAS("avx512dq") && CPU_HAS("avx512vl") &&
           CPU_HAS("avx512bw");
}

#if defined(__linux__)
#include <sys/mman.h>
#endif

static inline void prefer_huge_pages(void *memory, size_t size) {
#if defined(MADV_HUGEPAGE)
    /* From 4 MiB on, faulting small pages in would take about as long as filling them. */
    size_t into_page = (uintptr_t)memory % 4096;
    if (size >= 4 << 20) madvise((char *)memory - into_page, size + into_page, MADV_HUGEPAGE);
#endif
}

#endif
