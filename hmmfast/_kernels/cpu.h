/* What this CPU and its operating system can run. Keep in step with WIDE_FLAGS in setup.py. */
#ifndef HMMFAST_CPU_H
#define HMMFAST_CPU_H

#if defined(__x86_64__)
#define HAS(feature) __builtin_cpu_supports(feature)
#else
#define HAS(feature) 0
#endif

static inline int cpu_runs_avx2(void) { return HAS("avx2") && HAS("fma"); }

static inline int cpu_runs_avx512(void) {
    return cpu_runs_avx2() && HAS("avx512f") && HAS("avx512dq") && HAS("avx512vl") &&
           HAS("avx512bw");
}

#endif
