// An op computes a half type in f32 and rounds once, so it needs no casts around it to do that.
#ifndef NORM_TRANSFORMS_FUSE_CASTS_H
#define NORM_TRANSFORMS_FUSE_CASTS_H

#include "dialect/op.h"
#include "lib/builder/ir.h"

// A pattern: narrow(norm(widen(x))) becomes norm(x), and so does either cast alone. It takes
// OptimizeOptions.
bool fuse_casts(Builder *b, const NormOp *op, const void *options);

#endif
