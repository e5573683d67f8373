// Prints the level for what some CPUs and systems report.
#include <stdint.h>
#include <stdio.h>

int norm_level_of(uint32_t structured, uint32_t extended, uint32_t saved);

enum { AVX2 = 1U << 3 | 1U << 5 | 1U << 8, LZCNT = 1U << 0 | 1U << 5, YMM = 7, ZMM = 0xE7 };
static const uint32_t FOUNDATION = 1U << 16 | 1U << 28;
static const uint32_t REST = 1U << 17 | 1U << 30 | 1U << 31;

int main(void) {
  printf("AVX2: %d\n", norm_level_of(AVX2, LZCNT, YMM));
  printf("AVX-512: %d\n", norm_level_of(AVX2 | FOUNDATION | REST, LZCNT, ZMM));
  printf("the system saves no ZMM: %d\n", norm_level_of(AVX2 | FOUNDATION | REST, LZCNT, YMM));
  printf("Xeon Phi: %d\n", norm_level_of(AVX2 | FOUNDATION, LZCNT, ZMM));
  printf("the system saves no YMM: %d\n", norm_level_of(AVX2, LZCNT, 3));
  printf("no BMI2: %d\n", norm_level_of(AVX2 & ~(1U << 8), LZCNT, YMM));
  return 0;
}
