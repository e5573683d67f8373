// The recipes of the ops.
#ifndef NORM_KERNEL_NORM_RECIPES_H
#define NORM_KERNEL_NORM_RECIPES_H

#include "lib/kernel/norm/steps.h"

Recipe forward_recipe(const NormOp *op, const LayerView *view);
Recipe gradient_recipe(const NormOp *op, const LayerView *view);

static inline Recipe recipe_of_op(const NormOp *op, const LayerView *view) {
  return (op->is_gradient ? gradient_recipe : forward_recipe)(op, view);
}

#endif
