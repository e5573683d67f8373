// Finds the norm that is spelled out around a square root.
#ifndef NORM_TRANSFORMS_RAISE_SPELLED_NORM_H
#define NORM_TRANSFORMS_RAISE_SPELLED_NORM_H

#include "lib/transforms/frame.h"
#include "lib/transforms/plain_op.h"

typedef struct {
  Value input;
  Root root;
  // Empty where the statistics are given.
  AxisParts reduced;
  bool subtract_mean;
  double epsilon;
  // Those of NORM_PARAMETERS.
  LiftedParameter parameters[OPERAND_COUNT];
} SpelledNorm;

// Whether the op takes a square root, or a power that may be one.
bool may_take_sqrt(MlirOperation op);
// On failure, sets `why_not` if the computation comes near to a norm, and to null if not.
bool find_spelled_norm(Lifter *lifter, MlirOperation sqrt_op, SpelledNorm *norm,
                       const char **why_not);

#endif
