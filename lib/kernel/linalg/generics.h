// A recipe as linalg.generic ops on tensors.
#ifndef NORM_KERNEL_LINALG_GENERICS_H
#define NORM_KERNEL_LINALG_GENERICS_H

#include "lib/kernel/recipe.h"

// `tensors` has those that the recipe reads, which broadcast onto tensor 0 as in NumPy, and gets
// those that it writes. The recipe's dimensions must be the axes of tensor 0.
void emit_linalg(Builder *b, const Recipe *recipe, Value tensors[MAX_TENSORS]);

#endif
