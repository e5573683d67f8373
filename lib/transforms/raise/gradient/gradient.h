// Raises the backward pass of a spelled-out norm to a gradient op.
#ifndef NORM_TRANSFORMS_RAISE_GRADIENT_GRADIENT_H
#define NORM_TRANSFORMS_RAISE_GRADIENT_GRADIENT_H

#include "lib/transforms/raise/formula.h"

// This may erase any op of the norm that only its backward pass needed. If it returns false,
// `why_not` is null unless something looked like a backward pass.
bool raise_backward_pass(Builder *b, const SpelledNorm *norm, bool remarks, const char **why_not);

#endif
