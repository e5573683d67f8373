// The recipe of the six forward ops.
#ifndef NORM_KERNEL_NORM_FORWARD_H
#define NORM_KERNEL_NORM_FORWARD_H

#include "lib/kernel/norm/steps.h"

Recipe forward_recipe(const NormOp *op, const LayerView *view);

#endif
