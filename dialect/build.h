// Builds norm ops.
#ifndef NORM_DIALECT_BUILD_H
#define NORM_DIALECT_BUILD_H

#include "dialect/view.h"
#include "lib/builder/tensor.h"

// Creates the op, and fills in its `operation` and `results`. Attributes at their default are left
// out. If `operation` and `results` describe an op that this one replaces, the new op keeps its
// dialect-prefixed attributes and the element types of its statistics. With destinations, it is a
// DPS op.
void ir_norm_op(Builder *b, NormOp *op);
// Replaces an op with a value for each Result that it has, which is cast if it knows other sizes.
void ir_replace_norm_op(Builder *b, const NormOp *op, const Value results[RESULT_COUNT]);

#endif
