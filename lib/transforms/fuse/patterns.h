// The patterns of --norm-fuse besides those for prologues and epilogues. Each takes
// OptimizeOptions.
#ifndef NORM_TRANSFORMS_FUSE_PATTERNS_H
#define NORM_TRANSFORMS_FUSE_PATTERNS_H

#include "lib/transforms/transforms.h"

// narrow(norm(widen(x))) becomes norm(x), and so does either cast alone: an op computes a half type
// in f32 and rounds once.
bool fuse_casts(Builder *b, const NormOp *op, const void *options);
// A scale or bias that is a constant plus or times a number, as Gemma's 1 + weight is, becomes one
// constant.
bool fuse_constants(Builder *b, const NormOp *op, const void *options);
// The ops that divide a norm's output by a scale, round it, clamp it and cast it to 8 bits become
// part of it, and so do those that find that scale.
bool fuse_quantization(Builder *b, const NormOp *op, const void *options);
// The same where the output is multiplied by a tensor, which is better taken as a scale if it can
// be.
bool fuse_inverted_quantization(Builder *b, const NormOp *op, const void *options);
// A batch norm in training gives the running values that the program computes beside it.
bool fuse_running_update(Builder *b, const NormOp *op, const void *options);
// Any other norm gives the mean and the variance that the program computes beside it.
bool fuse_statistics(Builder *b, const NormOp *op, const void *options);
// A norm between a transpose and its inverse becomes a norm over the other axes.
bool fuse_transposes(Builder *b, const NormOp *op, const void *options);

#endif
