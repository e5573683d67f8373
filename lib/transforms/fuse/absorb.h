// Merges the factor and the addends of a tail with the operands that an op has already.
#ifndef NORM_TRANSFORMS_FUSE_ABSORB_H
#define NORM_TRANSFORMS_FUSE_ABSORB_H

#include "lib/transforms/fuse/tail.h"

// The op's scale, bias, residual and gate, as a tail changes them. With no builder, it is a trial.
typedef struct {
  Builder *b;
  const NormOp *op;
  Frame frame;
  LiftedParameter parameters[OPERAND_COUNT];
  uint64_t changed;
} TailOperands;

// False if an operand is taken, and too large to combine with the tail's. A trial emits nothing.
bool absorb_tail(TailOperands *operands, Builder *b, const NormOp *op, const Tail *tail);

#endif
