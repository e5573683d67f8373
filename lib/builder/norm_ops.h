// Builds norm ops, and what every rewrite of one needs.
#ifndef NORM_BUILDER_NORM_OPS_H
#define NORM_BUILDER_NORM_OPS_H

#include "dialect/view.h"
#include "lib/builder/tensor.h"

// Creates the op, and fills in its `operation` and `results`. Attributes at their default are left
// out. If `operation` and `results` describe an op that this one replaces, the new op keeps its
// dialect-prefixed attributes and the element types of its statistics.
void ir_norm_op(Builder *b, NormOp *op);
// The type that ir_norm_op gives a computed statistic.
Element statistic_element(const NormOp *op, Result result);
// Replaces an op with a value for each Result that it has.
void ir_replace_norm_op(Builder *b, const NormOp *op, const Value results[RESULT_COUNT]);

// Emits a cf.assert for each agreement of sizes that the types leave open.
void ir_check_sizes(Builder *b, const NormOp *op);
// The sizes of the view of an op.
Extents ir_view_extents(Builder *b, const NormOp *op, const LayerView *view);

#endif
