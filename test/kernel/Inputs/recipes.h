// Kernels that are no norm op. ../recipes.py has their formulas.
#ifndef NORM_TEST_RECIPES_H
#define NORM_TEST_RECIPES_H

#include "lib/kernel/reduction.h"

// Each takes a recipe with its grid and tensor 0, and adds the rest: first the tensors that it
// reads, and then those that it writes. The letters of `variant` are its options.
void write_regression(Recipe *r, const char *variant);
void write_softmax(Recipe *r, const char *variant);
void write_int8_norm(Recipe *r);

#endif
