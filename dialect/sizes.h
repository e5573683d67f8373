// The sizes of an op.
#ifndef NORM_DIALECT_SIZES_H
#define NORM_DIALECT_SIZES_H

#include "dialect/view.h"
#include "lib/builder/tensor.h"

// Emits a cf.assert for each agreement of sizes that the types leave open.
void ir_check_sizes(Builder *b, const NormOp *op);
// The sizes of the view of an op.
Extents ir_view_extents(Builder *b, const NormOp *op, const LayerView *view);

#endif
