// Merges the factor and the addends of an epilogue with the operands that an op has already.
#ifndef NORM_TRANSFORMS_FUSE_ABSORB_H
#define NORM_TRANSFORMS_FUSE_ABSORB_H

#include "lib/transforms/fuse/epilogue.h"

// The op's scale, bias, residual and gate, as an epilogue changes them. With no builder, it is a
// trial.
typedef struct {
  Builder *b;
  const NormOp *op;
  InputSpace space;
  LiftedParameter parameters[OPERAND_COUNT];
  uint64_t changed;
} EpilogueOperands;

// False if an operand is taken, and too large to combine with the epilogue's. A trial emits
// nothing.
bool absorb_epilogue(EpilogueOperands *operands, Builder *b, const NormOp *op,
                     const Epilogue *epilogue);

#endif
