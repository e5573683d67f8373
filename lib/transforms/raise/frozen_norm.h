// Finds an inference batch norm without a square root, whose exporter has computed the deviation.
#ifndef NORM_TRANSFORMS_RAISE_FROZEN_NORM_H
#define NORM_TRANSFORMS_RAISE_FROZEN_NORM_H

#include "lib/support/constants.h"
#include "lib/transforms/raise/formula.h"

// Start from `FrozenNorm frozen = {0}`.
typedef struct {
  // Its variance and its scale have no tensors yet.
  SpelledNorm norm;
  ConstantBuffer variance;
  ConstantBuffer scale;
} FrozenNorm;

// Finds (x - mean) * slope + bias, or x * slope + bias where x is a convolution or a matmul, with a
// constant for each channel. `op` is the first op on x. It needs frozen_norm_deinit either way.
bool find_frozen_norm(MlirOperation op, FrozenNorm *frozen);
void frozen_norm_deinit(FrozenNorm *frozen);
// Gives the variance and the scale their tensors.
void ir_frozen_parameters(Builder *b, FrozenNorm *frozen);

#endif
