// Decides at run time whether a recipe needs the extra precision that it asks for. The kernel that
// has it takes up to three times as long.
//
// Each term of a sum is a weight, such as an element of `grad`, times other factors. If the weights
// are noise about zero, the rounding errors have random signs however the other factors repeat, and
// grow only as the root of the sum's length. Small weights, which training has, are harmless too.
#ifndef NORM_KERNEL_CPU_NOISE_H
#define NORM_KERNEL_CPU_NOISE_H

#include "lib/kernel/cpu/kernel.h"

// The weights' mean starts to harm a sum of n terms at a multiple of 1 / sqrt(n). A sample of a
// fixed share of the terms detects such a mean equally well for every n.
enum { TERMS_PER_SAMPLE = 32 };

// A thread is worth starting for the sample of this many elements.
static inline int64_t sampler_share(const Plan *plan) {
  return plan->threads.min_elements * TERMS_PER_SAMPLE;
}

// False if all sums are short enough for any weights.
bool has_unsafe_sums(const Recipe *recipe);
// Samples the weights of one of so many pieces of the sums. The grid must have elements.
Value errors_may_add_up(const CpuKernel *k, Value pieces, Value piece);

#endif
