// Decides at run time whether a recipe needs the extra digits that it asks for, which take up to
// three times as long.
//
// Rounding is symmetric about zero. So if the weights of a sum's terms are noise, its rounding
// errors have random signs however the other factors repeat, and grow only as the root of its
// length. Small weights are harmless too, and those are what training has.
#ifndef NORM_KERNEL_CPU_NOISE_H
#define NORM_KERNEL_CPU_NOISE_H

#include "lib/kernel/cpu/kernel.h"

// A mean harms a sum of n terms from a multiple of 1 / sqrt(n) on. A fixed share of the terms shows
// such a mean equally well for every n.
enum { TERMS_PER_SAMPLE = 32 };

// False if the recipe can do without extra digits whatever its weights are.
bool has_unsafe_sums(const Recipe *recipe);
// From a sample of the weights of each sum in one of so many pieces. The grid must have elements.
Value errors_may_add_up(const CpuKernel *k, Value pieces, Value piece);

#endif
