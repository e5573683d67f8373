// Finds what a norm op can take over from the ops around it.
#ifndef NORM_TRANSFORMS_FUSE_NEIGHBOURS_H
#define NORM_TRANSFORMS_FUSE_NEIGHBOURS_H

#include "lib/transforms/frame.h"

// The operands that a tail can change.
#define TAIL_OPERANDS (BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS) | BIT(OPERAND_RESIDUAL))

// root = activation(y * factor + addends), where y is the op's output.
typedef struct {
  Root root;
  LiftedParameter factor;
  LiftedParameter addends[2];
  Activation activation;
} Tail;

// Finds the nearest, in linalg, TOSA or a scale_shift. On failure, sets `why_not` if there is one
// that can't be used, and to null if not.
bool find_tail(Lifter *lifter, const NormOp *op, Tail *tail, const char **why_not);
// Finds the two terms of the add that gives the op's input.
bool find_skip(Lifter *lifter, const NormOp *op, Value *input, LiftedParameter *skip);

#endif
