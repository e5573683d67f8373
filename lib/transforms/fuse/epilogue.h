// Finds what a norm op can take over from the ops after it.
#ifndef NORM_TRANSFORMS_FUSE_EPILOGUE_H
#define NORM_TRANSFORMS_FUSE_EPILOGUE_H

#include "lib/transforms/fuse/product.h"

// The operands that an epilogue's factor and addends can merge with.
#define EPILOGUE_OPERANDS (BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL))

// root = activation(y * (factor_activation(factor) + factor_offset) + addends), where y is the op's
// output. A factor with an activation comes alone.
typedef struct {
  Value root;
  LiftedParameter factor;
  LiftedParameter addends[2];
  ActivationFunction activation;
  ActivationFunction factor_activation;
  // Only for a factor that is smaller than y.
  double factor_offset;
} Epilogue;

// Finds the nearest, in linalg, TOSA or a scale_shift. On failure, sets `why_not` if there is one
// that can't be used, and to null if not.
bool find_epilogue(const NormOp *op, Epilogue *epilogue, const char **why_not);

#endif
