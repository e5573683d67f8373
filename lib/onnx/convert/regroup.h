// Before opset 18, and often still, a group norm is written as a Reshape that splits the channels
// into groups, an InstanceNormalization, a Reshape back, a Mul and an Add.
#ifndef NORM_ONNX_CONVERT_REGROUP_H
#define NORM_ONNX_CONVERT_REGROUP_H

#include "dialect/op.h"
#include "lib/onnx/convert/node.h"

// If the input of an instance norm that is yet to be built is such a split, this emits a group norm
// and a split of its result, which the next Reshape undoes. Null if not.
Value emit_as_group_norm(Builder *b, const NormOp *instance);
// Converts a Mul or an Add that gives a group norm the scale or the bias that it lacks.
bool absorb_into_group_norm(Node *node, Operand operand);
// Whether an op with more operands has taken the place of this one. A pattern may erase only the op
// that it matched.
bool is_superseded(MlirOperation op);

#endif
