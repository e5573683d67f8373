// Keeps a rewrite away from whatever an op has that the rewrite was not written for.
#ifndef NORM_TRANSFORMS_PLAIN_OP_H
#define NORM_TRANSFORMS_PLAIN_OP_H

#include "dialect/op.h"

// Bit sets of Operand.
#define SCALE_AND_BIAS (BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS))
#define NORM_PARAMETERS (SCALE_AND_BIAS | BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE))

// Whether the op has no operand but its input and `operands`, no attribute of its elementwise steps
// but `activation` and `return_sum`, and an output and a sum of its input's element type. A new
// operand, attribute or result type so stops a rewrite until that rewrite learns of it.
bool is_plain_op(const NormOp *op, uint64_t operands);

#endif
