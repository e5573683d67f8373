// What the conversions of ONNX's normalization ops share. docs/onnx.md lists those ops.
#ifndef NORM_ONNX_CONVERT_NORM_NODE_H
#define NORM_ONNX_CONVERT_NORM_NODE_H

#include "dialect/build.h"
#include "lib/onnx/convert/node.h"

MlirType float_tensor_type(const Node *node, Shape shape, Element element);

double read_epsilon(Node *node, double otherwise);
// Reads the input and the epsilon. The op is not usable if the node has failed.
NormOp start_norm(Node *node, OpKind kind, int least_rank, double default_epsilon);
// Reads a parameter that must have exactly these sizes.
Value read_shaped(Node *node, int index, const char *name, const int64_t *sizes, int rank);
// Reads a parameter that must broadcast onto X without widening it.
Value read_broadcast(Node *node, int index, const char *name, bool is_optional, Value x);
// The type of the statistics. Norm ops compute in f32 at least, whatever it is, so it counts only
// if a statistic is returned.
Element read_stash_type(Node *node, bool is_returned);
// In f32 at least. `y` broadcasts onto `x`, or is null, which gives `x` as it is.
Value add_unrounded(Node *node, Value x, Value y);
// Has the op normalize X + skip + bias, where `bias` may be null. As in ONNX Runtime, that sum is
// not rounded to a half type.
void set_skip(Node *node, NormOp *op, Value skip, Value bias);
// The sum that such an op returns, in the type of its output.
Value emit_rounded_sum(Node *node, const NormOp *op);

#endif
