// The recipe of the six forward ops.
#include "lib/kernel/norm/recipes.h"

#include "lib/builder/arith.h"
#include "lib/kernel/norm/statistics.h"
#include "lib/kernel/reduction.h"

//===--- Formulas ---===//

// The statistics themselves, or a batch norm's new running values if it has old ones. The prescale
// goes last, since a share of a variance may fit where the whole would overflow.
static void report(Env *env) {
  Builder *b = env->b;
  const Recipe *recipe = env->recipe;
  Statistics statistics = statistics_in(env);
  RunningRule rule = {recipe->settings[SETTING_MOMENTUM], recipe->settings[SETTING_UNBIASED] != 0};
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++) {
    Element element = recipe->tensors[RESULT_TENSOR(result)].element;
    if (!element)
      continue;
    Value value =
        formula_statistic(b, statistics, result, element_for_arithmetic(recipe->element, element));
    Value old = env->tensors[result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE];
    if (old.ptr)
      value = formula_batch_share(b, rule, result, value, env->fiber_length);
    value = unprescaled(env, value, statistics.prescale);
    if (result == RESULT_VARIANCE)
      value = unprescaled(env, value, statistics.prescale);
    if (old.ptr)
      value = formula_add_share(b, rule, old, value, env->fiber_length);
    env->tensors[RESULT_TENSOR(result)] = value;
  }
}

static void absorb(Env *env) {
  Value scale = operand_in(env, OPERAND_SCALE);
  set_linear(env, formula_absorb(env->b, linear_in(env), scale, operand_in(env, OPERAND_BIAS)));
}

static void apply(Env *env) {
  Value s = source_in(env);
  Value scale = operand_in(env, OPERAND_SCALE);
  Value bias = operand_in(env, OPERAND_BIAS);
  Value y = formula_apply(env, ir_convert(env->b, s, env->recipe->element), linear_in(env), scale,
                          bias, operand_in(env, OPERAND_RESIDUAL));
  y = ir_activation(env->b, activation_in(env, SETTING_ACTIVATION), y, env->style);
  if (gates_at(env, GATE_AT_OUTPUT))
    y = ir_mul(env->b, y,
               ir_activation(env->b, activation_in(env, SETTING_GATE_ACTIVATION),
                             operand_in(env, OPERAND_GATE), env->style));
  env->tensors[RESULT_TENSOR(RESULT_OUTPUT)] = y;
  env->tensors[RESULT_TENSOR(RESULT_SUM)] = s;
}

// Given statistics don't bound the normalized value, which may overflow where a small scale would
// bring it back. So the scale goes into the slope.
static void apply_given(Env *env) {
  absorb(env);
  env->variables[SLOPE] = ir_fence(env->b, env->variables[SLOPE], env->style);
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

static void add_report(Recipe *recipe, const NormOp *op) {
  recipe_add_phase(recipe, (Phase){"report", PHASE_MAP_FIBERS, report,
                                   .reads = norm_op_stage(op, STAGE_STATISTIC),
                                   .writes = result_tensors(true), .uses = STATISTICS});
  if (op->training) {
    recipe->settings[SETTING_MOMENTUM] = op->momentum;
    recipe->settings[SETTING_UNBIASED] = op->unbiased;
  }
}

Recipe forward_recipe(const NormOp *op, const LayerView *view) {
  Recipe recipe = recipe_of_tensors(op, view);
  use_statistics_variables(&recipe, op);
  recipe.name = "normalize";
  if (norm_op_computes_statistics(op))
    recipe_add_phase(&recipe, measuring_phase(op));
  if (op->return_statistics)
    add_report(&recipe, op);
  add_normalizer(&recipe, op);
  bool is_given = op->kind != OP_SCALE_SHIFT && !norm_op_computes_statistics(op);
  recipe_add_phase(
      &recipe,
      (Phase){"apply", PHASE_MAP_ELEMENTS, is_given ? apply_given : apply,
              .reads = norm_op_stage(op, STAGE_SOURCE) | norm_op_stage(op, STAGE_OUTPUT),
              .writes = result_tensors(false), .uses = LINEAR | BIT(PRESCALE),
              .has_transcendental = is_smooth(op->activation) || is_smooth(op->gate_activation),
              .absorb = absorb, .absorbable = {{OPERAND_SCALE, SLOPE}, {OPERAND_BIAS, INTERCEPT}},
              .absorbable_count = 2});
  return recipe;
}
