// Keeps a rewrite away from whatever an op has that the rewrite was not written for.
#ifndef NORM_TRANSFORMS_PLAIN_OP_H
#define NORM_TRANSFORMS_PLAIN_OP_H

#include "dialect/op.h"

// Bit sets of Operand.
#define SCALE_AND_BIAS (BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS))
#define NORM_PARAMETERS (SCALE_AND_BIAS | BIT(OPERAND_MEAN) | BIT(OPERAND_VARIANCE))

// The operands that a rewrite must know if it touches an op with a float output, or with any.
#define KNOWN_OPERANDS                                                                             \
  (NORM_PARAMETERS | BIT(OPERAND_RESIDUAL) | BIT(OPERAND_SKIP) | BIT(OPERAND_GATE))
#define WITH_QUANTIZATION (KNOWN_OPERANDS | BIT(OPERAND_QUANT_SCALE) | BIT(OPERAND_ZERO_POINT))

// Whether the op has no operand but its input and `operands`, and no attribute of its elementwise
// steps that the rewrites don't know. A new one so stops a rewrite until that rewrite learns of it.
// A quantized output counts as a quant_scale, even if the op finds its scale.
bool is_plain_op(const NormOp *op, uint64_t operands);

bool has_gate_at(const NormOp *op, GateAt place);
// Has s rounded to that type. Only a returned s can have another type than the input.
void keep_source_element(NormOp *op, Element element);
// The type that the op computes its output in.
Element arithmetic_of(const NormOp *op);

#endif
