// The recipe of the six forward ops.
#include "lib/kernel/norm/recipes.h"

#include "lib/builder/arith.h"
#include "lib/kernel/moments.h"
#include "lib/kernel/norm/statistics.h"

//===--- Formulas ---===//

// The statistics themselves, or a batch norm's new running values if it has old ones. The prescale
// goes last, since a share of a variance may fit where the whole would overflow.
static void report(Scope *scope) {
  Builder *b = scope->b;
  const Recipe *recipe = scope->recipe;
  Statistics statistics = statistics_in(scope);
  RunningRule rule = {recipe->settings[SETTING_MOMENTUM], recipe->settings[SETTING_UNBIASED] != 0};
  for (Result result = RESULT_MEAN; result <= RESULT_VARIANCE; result++) {
    Element element = recipe->tensors[RESULT_TENSOR(result)].element;
    if (!element)
      continue;
    Value value =
        formula_statistic(b, statistics, result, element_for_arithmetic(recipe->element, element));
    Value old = scope->tensors[result == RESULT_MEAN ? OPERAND_MEAN : OPERAND_VARIANCE];
    if (old.ptr)
      value = formula_batch_share(b, rule, result, value, scope->fiber_length);
    value = unprescaled(scope, value, statistics.prescale);
    if (result == RESULT_VARIANCE)
      value = unprescaled(scope, value, statistics.prescale);
    if (old.ptr)
      value = formula_add_share(b, rule, old, value, scope->fiber_length);
    scope->tensors[RESULT_TENSOR(result)] = value;
  }
}

static void absorb(Scope *scope) {
  Value scale = operand_in(scope, OPERAND_SCALE);
  set_linear(scope,
             formula_absorb(scope->b, linear_in(scope), scale, operand_in(scope, OPERAND_BIAS)));
}

static void apply(Scope *scope) {
  Value s = source_in(scope);
  Value scale = operand_in(scope, OPERAND_SCALE);
  Value bias = operand_in(scope, OPERAND_BIAS);
  Value y = formula_apply(scope, ir_convert(scope->b, s, scope->recipe->element), linear_in(scope),
                          scale, bias, operand_in(scope, OPERAND_RESIDUAL));
  y = ir_activation(scope->b, activation_in(scope, SETTING_ACTIVATION), y, scope->style);
  if (gates_at(scope, GATE_AT_OUTPUT))
    y = ir_mul(scope->b, y,
               ir_activation(scope->b, activation_in(scope, SETTING_GATE_ACTIVATION),
                             operand_in(scope, OPERAND_GATE), scope->style));
  scope->tensors[RESULT_TENSOR(RESULT_OUTPUT)] = y;
  scope->tensors[RESULT_TENSOR(RESULT_SUM)] = s;
}

// Given statistics don't bound the normalized value, which may overflow where a small scale would
// bring it back. So the scale goes into the slope.
static void apply_given(Scope *scope) {
  absorb(scope);
  scope->variables[SLOPE] = ir_fence(scope->b, scope->variables[SLOPE], scope->style);
  scope->tensors[OPERAND_SCALE] = scope->tensors[OPERAND_BIAS] = NO_VALUE;
  apply(scope);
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
              .is_long = is_smooth(op->activation) || is_smooth(op->gate_activation),
              .absorb = absorb, .absorbable = {{OPERAND_SCALE, SLOPE}, {OPERAND_BIAS, INTERCEPT}},
              .absorbable_count = 2});
  return recipe;
}
