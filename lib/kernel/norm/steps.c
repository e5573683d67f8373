#include "lib/kernel/norm/steps.h"

#include "dialect/sizes.h"

_Static_assert(RESULT_TENSOR(RESULT_COUNT) <= MAX_TENSORS, "every operand and result has a row");

Value operand_in(const Env *env, Operand operand) {
  return ir_convert(env->b, env->tensors[operand], env->recipe->element);
}

Epsilon epsilon_in(const Env *env) {
  const double *settings = env->recipe->settings;
  return (Epsilon){settings[SETTING_EPSILON], (EpsilonAt)settings[SETTING_EPSILON_AT]};
}

ActivationFunction activation_in(const Env *env, Setting which) {
  const double *settings = env->recipe->settings;
  return (ActivationFunction){(Activation)settings[which], settings[SETTING_NEGATIVE_SLOPE]};
}

bool gates_at(const Env *env, GateAt place) {
  return env->tensors[OPERAND_GATE].ptr && env->recipe->settings[SETTING_GATE_AT] == place;
}

Value gate_in(const Env *env, GateAt place) {
  if (!gates_at(env, place))
    return NO_VALUE;
  return ir_activation(env->b, activation_in(env, SETTING_GATE_ACTIVATION),
                       operand_in(env, OPERAND_GATE));
}

bool has_smooth_activation(const NormOp *op) {
  return is_smooth(op->activation) || is_smooth(op->gate_activation);
}

TensorSet per_fiber_among(const Recipe *recipe, TensorSet tensors) {
  FOR_EACH_BIT(tensor, tensors)
    if (recipe_count(recipe, recipe->tensors[tensor].varies & ~recipe->kept) != 1)
      tensors &= ~BIT(tensor);
  return tensors;
}

// Rounded as separate ops in the widest of the types would round it, so that all phases and all
// targets see the same s.
Value source_in(const Env *env) {
  Builder *b = env->b;
  Value s = env->tensors[OPERAND_INPUT];
  Value skip = env->tensors[OPERAND_SKIP];
  Value gate = gates_at(env, GATE_AT_INPUT) ? env->tensors[OPERAND_GATE] : NO_VALUE;
  if (!skip.ptr && !gate.ptr)
    return s;
  const Prologue *prologue = &env->recipe->prologue;
  Element wide = element_for_arithmetic(prologue->element, ELEMENT_F32);
  FOR_EACH_BIT(tensor, BIT(OPERAND_INPUT) | prologue->reads)
    wide = element_for_arithmetic(wide, env->recipe->tensors[tensor].element);
  s = ir_convert(b, s, wide);
  if (gate.ptr) {
    gate = ir_activation(b, activation_in(env, SETTING_GATE_ACTIVATION), ir_convert(b, gate, wide));
    s = ir_mul(b, s, gate);
  }
  if (skip.ptr) {
    s = gate.ptr ? ir_round(b, s, wide) : s;
    s = ir_add(b, s, ir_convert(b, skip, wide));
  }
  return ir_round(b, s, prologue->element);
}

static void prologue(Env *env) {
  env->tensors[OPERAND_INPUT] = source_in(env);
}

//===--- The grid and the tensors ---===//

// A parameter's static size settles a dynamic axis of the input: the two are checked to agree.
static Shape refined_shape(const NormOp *op, const LayerView *view) {
  Shape shape = view->shape;
  for (Operand which = OPERAND_INPUT; which < OPERAND_COUNT; which++) {
    if (!layer_view_uses(op, which))
      continue;
    Shape own = layer_view_operand_shape(view, op, which);
    FOR_EACH_BIT(axis, view->varies[which])
      if (shape.sizes[axis] == DYNAMIC_SIZE)
        shape.sizes[axis] = own.sizes[axis - shape.rank + own.rank];
  }
  return shape_is_within_limit(&shape) ? shape : view->shape;
}

// The axes that the linear map of statistics.h varies along. A scale_shift's is its scale and bias.
static AxisSet kept_axes(const NormOp *op, const LayerView *view) {
  if (norm_op_computes_statistics(op))
    return ALL_AXES(view->shape.rank) & ~view->reduced;
  if (op->kind == OP_SCALE_SHIFT)
    return view->varies[OPERAND_SCALE] | view->varies[OPERAND_BIAS];
  return view->varies[OPERAND_MEAN] | view->varies[OPERAND_VARIANCE];
}

static void add_tensors(Recipe *recipe, const NormOp *op, const LayerView *view) {
  for (Operand which = OPERAND_INPUT; which < OPERAND_COUNT; which++)
    if (layer_view_uses(op, which))
      recipe->tensors[which] =
          (KernelTensor){operand_name(which), element_in(op->operands[which]), view->varies[which]};
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++) {
    const ResultInfo *info = result_info(result);
    if (!op->results[result].ptr)
      continue;
    AxisSet varies = info->is_statistic ? recipe->kept : ALL_AXES(recipe->rank);
    if (norm_op_summed_axes(op, result))
      varies = view->varies[info->of];
    recipe->tensors[RESULT_TENSOR(result)] =
        (KernelTensor){info->name, norm_op_result_element(op, result), varies};
  }
}

// The widest of the types of x, s and y (or y's gradient), and f32 at least.
static Element arithmetic_of(const Recipe *recipe) {
  Element element =
      element_for_arithmetic(recipe->tensors[OPERAND_INPUT].element, recipe->prologue.element);
  element = element_for_arithmetic(element, recipe->tensors[OPERAND_GRAD].element);
  return element_for_arithmetic(element, recipe->tensors[RESULT_TENSOR(RESULT_OUTPUT)].element);
}

Recipe recipe_of_tensors(const NormOp *op, const LayerView *view) {
  Shape shape = refined_shape(op, view);
  Recipe recipe = {
      .rank = shape.rank,
      .kept = kept_axes(op, view),
      .settings = {[SETTING_EPSILON] = op->epsilon,
                   [SETTING_EPSILON_AT] = op->epsilon_at,
                   [SETTING_ACTIVATION] = op->activation,
                   [SETTING_GATE_ACTIVATION] = op->gate_activation,
                   [SETTING_NEGATIVE_SLOPE] = op->negative_slope,
                   [SETTING_GATE_AT] = op->gate_at},
  };
  for (int axis = 0; axis < shape.rank; axis++)
    recipe.sizes[axis] = shape.sizes[axis];
  add_tensors(&recipe, op, view);
  TensorSet present = recipe_tensors(&recipe);
  recipe.prologue = (Prologue){prologue, norm_op_source_element(op),
                               present & norm_op_stage(op, STAGE_SOURCE) & ~BIT(OPERAND_INPUT),
                               present & BIT(RESULT_TENSOR(RESULT_SUM))};
  recipe.element = arithmetic_of(&recipe);
  return recipe;
}
