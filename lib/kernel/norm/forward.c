// The recipe of the six forward ops. A layer norm has three phases: `measure` reduces each fiber to
// its moments, `normalize_by_computed` turns those into a linear map, and `apply` maps the
// elements.
#include "lib/kernel/norm/recipes.h"

#include "lib/kernel/norm/formulas.h"
#include "lib/kernel/norm/statistics.h"
#include "lib/kernel/reduction.h"

//===--- Formulas ---===//

// Still under the prescale.
static Value statistic_in(const Env *env, Result which, Element element) {
  Builder *b = env->b;
  Value variance = ir_convert(b, env->variables[VARIANCE], element);
  if (which == RESULT_VARIANCE)
    return variance;
  if (!env->variables[PIVOT].ptr)
    return ir_constant_like(b, variance, 0);
  Value pivot = ir_convert(b, env->variables[PIVOT], element);
  return ir_add(b, pivot, ir_convert(b, env->variables[MEAN_OFFSET], element));
}

// The statistics themselves, or a batch norm's new running values if it has old ones. The prescale
// goes last, since a share of a variance may fit where the whole would overflow.
static void report(Env *env) {
  Builder *b = env->b;
  const Recipe *recipe = env->recipe;

  RunningRule rule = {recipe->settings[SETTING_MOMENTUM], recipe->settings[SETTING_UNBIASED] != 0};
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++) {
    Element element = recipe->tensors[RESULT_TENSOR(result)].element;
    if (!element)
      continue;
    Value value = statistic_in(env, result, element_for_arithmetic(recipe->element, element));
    Value old = env->tensors[result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE];
    if (old.ptr)
      value = formula_batch_share(b, rule, result, value, env->fiber_length);
    value = unprescaled(env->b, value, env->variables[PRESCALE]);
    if (result == RESULT_VARIANCE)
      value = unprescaled(env->b, value, env->variables[PRESCALE]);
    if (old.ptr)
      value = formula_add_share(b, rule, old, value, env->fiber_length);
    env->tensors[RESULT_TENSOR(result)] = value;
  }
}

// x * y + z, leaving out what is null.
static Value multiply_add(Builder *b, Value x, Value y, Value z) {
  return pair_fma(b, (Pair){x}, (Pair){y}, (Pair){z}).high;
}

// Folds the scale and the bias into the linear map.
static void absorb(Env *env) {
  Value *v = env->variables;
  Value scale = operand_in(env, OPERAND_SCALE);
  Value bias = operand_in(env, OPERAND_BIAS);
  v[SLOPE] = multiply_add(env->b, v[SLOPE], scale, NO_VALUE);
  v[INTERCEPT] = v[INTERCEPT].ptr ? multiply_add(env->b, v[INTERCEPT], scale, bias) : bias;
}

// The body of a forward norm's inner loop.
static void apply(Env *env) {
  Builder *b = env->b;
  const Value *v = env->variables;
  Value s = source_in(env);
  Value scale = operand_in(env, OPERAND_SCALE);
  Value y = prescaled(b, ir_convert(b, s, env->recipe->element), v[PRESCALE], v[SHIFT]);
  y = multiply_add(b, y, v[SLOPE], v[INTERCEPT]);
  y = multiply_add(b, y, scale, operand_in(env, OPERAND_BIAS));
  y = multiply_add(b, y, NO_VALUE, operand_in(env, OPERAND_RESIDUAL));
  y = ir_activation(b, activation_in(env, SETTING_ACTIVATION), y);
  env->tensors[RESULT_TENSOR(RESULT_OUTPUT)] =
      multiply_add(b, y, gate_in(env, GATE_AT_OUTPUT), NO_VALUE);
  env->tensors[RESULT_TENSOR(RESULT_SUM)] = s;
}

// Given statistics don't bound the normalized value, which may overflow where a small scale would
// bring it back. So the scale goes into the slope.
static void apply_given(Env *env) {
  absorb(env);
  env->variables[SLOPE] = ir_fence(env->b, env->variables[SLOPE]);
  env->tensors[OPERAND_SCALE] = env->tensors[OPERAND_BIAS] = NO_VALUE;
  apply(env);
}

//===--- Phases ---===//

static TensorSet result_tensors(bool are_statistics) {
  TensorSet tensors = 0;
  for (Result result = RESULT_OUTPUT; result < RESULT_COUNT; result++)
    if (result_info(result)->is_statistic == are_statistics)
      tensors |= BIT(RESULT_TENSOR(result));
  return tensors;
}

Recipe forward_recipe(const NormOp *op, const LayerView *view) {
  Recipe recipe = recipe_of_tensors(op, view);
  use_statistics_variables(&recipe, op);
  recipe.name = "normalize";
  if (norm_op_computes_statistics(op))
    recipe_add_phase(&recipe, measuring_phase(op));
  if (op->return_statistics)
    recipe_add_phase(&recipe, (Phase){"report", PHASE_MAP_FIBERS, report,
                                      .reads = norm_op_stage(op, STAGE_STATISTIC),
                                      .writes = result_tensors(true), .uses = STATISTICS});
  if (op->return_statistics && op->training) {
    recipe.settings[SETTING_MOMENTUM] = op->momentum;
    recipe.settings[SETTING_UNBIASED] = op->unbiased;
  }
  add_normalizer(&recipe, op);
  bool is_given = op->kind != OP_SCALE_SHIFT && !norm_op_computes_statistics(op);
  recipe_add_phase(
      &recipe, (Phase){"apply", PHASE_MAP_ELEMENTS, is_given ? apply_given : apply,
                       .reads = norm_op_stage(op, STAGE_SOURCE) | norm_op_stage(op, STAGE_OUTPUT),
                       .writes = result_tensors(false), .uses = LINEAR | BIT(PRESCALE),
                       .has_transcendental = has_smooth_activation(op),
                       .absorbable = BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS), .absorb = absorb});
  return recipe;
}
