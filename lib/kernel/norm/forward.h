// The recipe of the six forward ops.
#ifndef NORM_KERNEL_NORM_FORWARD_H
#define NORM_KERNEL_NORM_FORWARD_H

#include "dialect/view.h"
#include "lib/kernel/recipe.h"

// In an op's recipe, the tensor of an operand has the number of its Operand, and the results
// follow.
#define RESULT_TENSOR(result) (OPERAND_COUNT + (result))

// Its dimensions are the axes of the view.
Recipe forward_recipe(const NormOp *op, const LayerView *view);

#endif
