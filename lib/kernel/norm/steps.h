// The steps of an op's formula that its forward recipe and its gradient's have in common.
#ifndef NORM_KERNEL_NORM_STEPS_H
#define NORM_KERNEL_NORM_STEPS_H

#include "dialect/view.h"
#include "lib/kernel/norm/activation.h"
#include "lib/kernel/norm/formulas.h"
#include "lib/kernel/recipe.h"

// In an op's recipe, the tensor of an operand has the number of its Operand, and the results
// follow.
#define RESULT_TENSOR(result) (OPERAND_COUNT + (result))

typedef enum {
  SETTING_EPSILON,
  SETTING_EPSILON_AT,
  SETTING_ACTIVATION,
  SETTING_GATE_ACTIVATION,
  SETTING_NEGATIVE_SLOPE,
  SETTING_GATE_AT,
  SETTING_MOMENTUM,
  SETTING_UNBIASED,
  // For a gradient: the parameters that are the same throughout a fiber, as a bit set of Operand.
  SETTING_PER_FIBER,
} Setting;

// A recipe with the op's grid, tensors, settings and prologue, and no phases yet. Its dimensions
// are the axes of the view.
Recipe recipe_of_tensors(const NormOp *op, const LayerView *view);

// In the recipe's element type.
Value operand_in(const Env *env, Operand operand);
Epsilon epsilon_in(const Env *env);
// SETTING_ACTIVATION or SETTING_GATE_ACTIVATION.
ActivationFunction activation_in(const Env *env, Setting which);
bool gates_at(const Env *env, GateAt place);
// The gate after its activation. Null unless the op gates at that place.
Value gate_in(const Env *env, GateAt place);
bool has_smooth_activation(const NormOp *op);
// Those of the tensors that are the same throughout a fiber, or absent.
TensorSet per_fiber_among(const Recipe *recipe, TensorSet tensors);
// s, the input after its gate and skip, as f32 or f64.
Value source_in(const Env *env);

#endif
