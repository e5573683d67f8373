// Reads a lifted computation as a multiply and an add.
#ifndef NORM_TRANSFORMS_FUSE_PRODUCT_H
#define NORM_TRANSFORMS_FUSE_PRODUCT_H

#include "lib/transforms/fuse/activation.h"
#include "lib/transforms/input_space.h"

// input * factor_activation(factor) + addend
typedef struct {
  LiftedParameter factor;
  ActivationFunction factor_activation;
  LiftedParameter addend;
} Product;

// For a factor without an activation.
bool match_product(const Lifter *lifter, const Polynomial *value, Product *product);
// For one with an activation that `op` can take. The factor must be as large as the input, since a
// smaller one is cheaper to activate beforehand, and its steps must have no other users. `value` is
// the root's, as just lifted. The lifter may start anew.
bool match_gated_product(Lifter *lifter, const NormOp *op, Value root, const Polynomial *value,
                         Product *product);

#endif
