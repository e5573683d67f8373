// Finds the norm that is spelled out around a square root.
#ifndef NORM_TRANSFORMS_RAISE_MATCH_H
#define NORM_TRANSFORMS_RAISE_MATCH_H

#include "lib/transforms/splice.h"

typedef struct {
  Value input;
  Root root;
  // Empty where the statistics are given.
  Region reduced;
  bool subtract_mean;
  double epsilon;
  // The scale, the bias, the mean and the variance.
  Parameter parameters[OPERAND_COUNT];
} SpelledNorm;

// Whether the op takes a square root, or a power that may be one.
bool may_take_root(MlirOperation op);
// On failure, sets `why_not` if the computation comes near to a norm, and to null if not.
bool find_spelled_norm(Lifter *lifter, MlirOperation root_op, SpelledNorm *norm,
                       const char **why_not);

#endif
