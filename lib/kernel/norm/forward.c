#include "lib/kernel/norm/forward.h"

#include "lib/builder/arith.h"
#include "lib/kernel/moments.h"
#include "lib/kernel/norm/formulas.h"

#include <math.h>
#include <string.h>

// The variables: the Statistics of s, and the Linear that normalizes it. They share PRESCALE.
enum { HI, VARIANCE, LO, SHIFT, SLOPE, INTERCEPT, PRESCALE };
static const char *const VARIABLE_NAMES[] = {"hi",    "variance",  "lo",      "shift",
                                             "slope", "intercept", "prescale"};
#define STATISTICS (BIT(HI) | BIT(VARIANCE) | BIT(LO) | BIT(PRESCALE))
#define LINEAR (BIT(SHIFT) | BIT(SLOPE) | BIT(INTERCEPT))

//===--- Formulas ---===//

static Statistics statistics_in(const Scope *scope) {
  return (Statistics){scope->variables[HI], scope->variables[LO], scope->variables[VARIANCE],
                      scope->variables[PRESCALE]};
}

static Linear linear_in(const Scope *scope) {
  return (Linear){scope->variables[SHIFT], scope->variables[SLOPE], scope->variables[INTERCEPT],
                  scope->variables[PRESCALE]};
}

static void set_linear(Scope *scope, Linear linear) {
  scope->variables[SHIFT] = linear.shift;
  scope->variables[SLOPE] = linear.slope;
  scope->variables[INTERCEPT] = linear.intercept;
  scope->variables[PRESCALE] = linear.prescale;
}

static void measure(Scope *scope) {
  scope->terms[0] = ir_convert(scope->b, source_in(scope), scope->recipe->element);
}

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

static void normalize_by_computed(Scope *scope) {
  double epsilon = scope->recipe->settings[SETTING_EPSILON];
  set_linear(scope, formula_normalizer(scope, statistics_in(scope), epsilon));
}

static void normalize_by_given(Scope *scope) {
  const Recipe *recipe = scope->recipe;
  set_linear(scope, formula_given_normalizer(scope->b, scope->tensors[OPERAND_MEAN],
                                             scope->tensors[OPERAND_VARIANCE],
                                             recipe->settings[SETTING_EPSILON], recipe->element,
                                             recipe->prescales != 0));
}

static Value given_needs_prescale(const Scope *scope) {
  return formula_given_needs_prescale(scope->b, scope->tensors[OPERAND_MEAN],
                                      scope->tensors[OPERAND_VARIANCE], scope->recipe->element);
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

static void add_computed_statistics(Recipe *recipe, const NormOp *op) {
  // A large epsilon would hide an error in the variance from the output, but not from a returned
  // variance.
  Reduction moments = {1,    op->subtract_mean,       HI,      {VARIANCE},
                       {LO}, fmin(op->epsilon, 1e-5), PRESCALE};
  recipe_add_phase(recipe, (Phase){"measure", PHASE_REDUCE, measure,
                                   .reads = norm_op_stage(op, STAGE_SOURCE), .reduction = moments});
  if (op->return_statistics)
    recipe_add_phase(recipe, (Phase){"report", PHASE_MAP_FIBERS, report,
                                     .reads = norm_op_stage(op, STAGE_STATISTIC),
                                     .writes = result_tensors(true), .uses = STATISTICS});
  if (op->return_statistics && op->training) {
    recipe->settings[SETTING_MOMENTUM] = op->momentum;
    recipe->settings[SETTING_UNBIASED] = op->unbiased;
  }
  recipe_add_phase(recipe,
                   (Phase){"normalize_by_computed", PHASE_MAP_FIBERS, normalize_by_computed,
                           .uses = STATISTICS, .defines = op->subtract_mean ? LINEAR : BIT(SLOPE)});
}

static void add_given_statistics(Recipe *recipe, const NormOp *op) {
  bool has_lo =
      element_bytes(recipe->tensors[OPERAND_MEAN].element) > element_bytes(recipe->element);
  recipe_add_phase(
      recipe, (Phase){"normalize_by_given", PHASE_MAP_FIBERS, normalize_by_given,
                      .reads = norm_op_stage(op, STAGE_STATISTIC),
                      .defines = (has_lo ? LINEAR : LINEAR & ~BIT(INTERCEPT)) | recipe->prescales,
                      .needs_prescale = given_needs_prescale});
}

Recipe forward_recipe(const NormOp *op, const LayerView *view) {
  Recipe recipe = recipe_of_tensors(op, view);
  recipe.name = "normalize";
  memcpy(recipe.variable_names, VARIABLE_NAMES, sizeof VARIABLE_NAMES);
  // Nothing that comes of f16 leaves the range of f32.
  if (op->kind != OP_SCALE_SHIFT && recipe.prelude.element != ELEMENT_F16)
    recipe.prescales = BIT(PRESCALE);
  bool is_given = op->kind != OP_SCALE_SHIFT && !norm_op_computes_statistics(op);
  if (norm_op_computes_statistics(op))
    add_computed_statistics(&recipe, op);
  else if (is_given)
    add_given_statistics(&recipe, op);
  recipe_add_phase(
      &recipe,
      (Phase){"apply", PHASE_MAP_ELEMENTS, is_given ? apply_given : apply,
              .reads = norm_op_stage(op, STAGE_SOURCE) | norm_op_stage(op, STAGE_OUTPUT),
              .writes = result_tensors(false), .uses = LINEAR | BIT(PRESCALE), .absorb = absorb,
              .absorbable = {{OPERAND_SCALE, SLOPE}, {OPERAND_BIAS, INTERCEPT}},
              .absorbable_count = 2});
  return recipe;
}
