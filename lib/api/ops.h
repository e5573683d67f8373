// Between the ops as the library's users specify them and as the dialect decodes them.
#ifndef NORM_API_OPS_H
#define NORM_API_OPS_H

#include <norm/norm.h>

#include "dialect/op.h"

Operand dialect_operand(NormOperand operand);
// Has the kind, the input and the attributes but for the axes.
NormOpSpec spec_of(const NormOp *op);
// As normOpCreate or normGradOpCreate.
MlirOperation create_layer_op(const NormLayer *layer, const MlirValue operands[OPERAND_COUNT],
                              MlirLocation location);

#endif
