/* Tells which levels of CPU this machine runs. */

#if defined(__x86_64__)
#include <cpuid.h>

static inline bool ferrule_has_bits(unsigned word, unsigned bits) { return (word & bits) == bits; }

static inline bool ferrule_cpu_runs(const char *level) {
  unsigned a = 0, b = 0, c = 0, d = 0, basic = 0, extended = 0, wide = 0, more = 0, newest = 0;
  unsigned saved = 0; /* The registers that the operating system keeps. */
  __get_cpuid(1, &a, &b, &basic, &d);
  __get_cpuid(0x80000001, &a, &b, &extended, &d);
  __get_cpuid_count(7, 0, &a, &wide, &more, &d);
  __get_cpuid_count(7, 1, &newest, &b, &c, &d);
  if (basic & bit_OSXSAVE) __asm__ __volatile__("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));

  /* Each level includes those before it. */
  const struct {
    const char *name;
    bool is_there;
  } levels[] = {
      {"x86-64-v2",
       ferrule_has_bits(basic, bit_SSE3 | bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT)},
      {"x86-64-v3", ferrule_has_bits(basic, bit_AVX | bit_FMA | bit_F16C | bit_MOVBE) &&
                        ferrule_has_bits(wide, bit_AVX2 | bit_BMI | bit_BMI2) &&
                        ferrule_has_bits(extended, bit_LZCNT) && ferrule_has_bits(saved, 0x06)},
      {"x86-64-v4", ferrule_has_bits(wide, bit_AVX512F | bit_AVX512DQ | bit_AVX512CD |
                                               bit_AVX512BW | bit_AVX512VL) &&
                        ferrule_has_bits(saved, 0xe6)},
      {"x86-64-v4-vnni", ferrule_has_bits(more, 1u << 11)},
      {"x86-64-v4-bf16", ferrule_has_bits(newest, 1u << 5)},
  };
  for (size_t n = 0; n < sizeof levels / sizeof *levels && levels[n].is_there; n++)
    if (!strcmp(level, levels[n].name)) return true;
  return false;
}

static inline void ferrule_pause(void) { __asm__ __volatile__("pause"); }

#elif defined(__aarch64__)

static inline bool ferrule_cpu_runs(const char *level) { return !strcmp(level, "aarch64"); }

static inline void ferrule_pause(void) { __asm__ __volatile__("yield"); }

#else
#error "Ferrule's kernels are for x86-64 and aarch64."
#endif
