// ONNX's shape inference loses the rank at a Reshape to a computed shape, and with it that of every
// later norm of a transformer. The residual adds bring it back: a sum has at least the rank of each
// operand, and at most that of whatever it is broadcast into.
#ifndef NORM_ONNX_CONVERT_RANKS_H
#define NORM_ONNX_CONVERT_RANKS_H

#include "lib/onnx/convert/node.h"

// For a broadcasting op that stays because only the operand `ranked` has a shape: gives its
// unranked result a shape if the ops after it leave only one rank. Returns whether it did.
bool node_infer_rank(Node *node, Value ranked);

#endif
