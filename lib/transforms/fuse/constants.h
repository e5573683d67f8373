// Gemma's scale is 1 + weight, which need not be computed at run time if the weight is a constant.
#ifndef NORM_TRANSFORMS_FUSE_CONSTANTS_H
#define NORM_TRANSFORMS_FUSE_CONSTANTS_H

#include "dialect/op.h"
#include "lib/builder/ir.h"

// A pattern: a scale or bias that is a constant plus a number becomes one constant, of the sum's
// type.
bool fuse_constants(Builder *b, const NormOp *op, const void *options);

#endif
