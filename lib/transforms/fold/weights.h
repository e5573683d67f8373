// Moves a linear map into the weights of the convolution or matmul next to it.
#ifndef NORM_TRANSFORMS_FOLD_WEIGHTS_H
#define NORM_TRANSFORMS_FOLD_WEIGHTS_H

#include "lib/transforms/fold/folding.h"

typedef struct {
  // The convolution or matmul, or null if there is none.
  MlirOperation neighbour;
  // Why it can't take the linear map, as a clause about it. Null if it can.
  const char *obstacle;
} WeightFold;

static inline bool has_folded(WeightFold fold) {
  return fold.neighbour.ptr && !fold.obstacle;
}

// These apply the linear map of `op` in the op before or after it, or change nothing. Removing `op`
// is left to the caller.
WeightFold fold_into_producer(Builder *b, const NormOp *op, KnownLinear linear);
WeightFold fold_into_consumer(Builder *b, const NormOp *op, KnownLinear linear);

#endif
