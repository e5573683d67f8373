#include "lib/kernel/norm/statistics.h"

#include "lib/builder/arith.h"
#include "lib/kernel/norm/steps.h"

#include <math.h>
#include <string.h>

Statistics statistics_in(const Scope *scope) {
  return (Statistics){scope->variables[HI], scope->variables[LO], scope->variables[VARIANCE],
                      scope->variables[PRESCALE]};
}

Linear linear_in(const Scope *scope) {
  return (Linear){scope->variables[SHIFT], scope->variables[SLOPE], scope->variables[INTERCEPT],
                  scope->variables[PRESCALE]};
}

void set_linear(Scope *scope, Linear linear) {
  scope->variables[SHIFT] = linear.shift;
  scope->variables[SLOPE] = linear.slope;
  scope->variables[INTERCEPT] = linear.intercept;
  scope->variables[PRESCALE] = linear.prescale;
}

static void measure(Scope *scope) {
  scope->terms[0] = (Pair){ir_convert(scope->b, source_in(scope), scope->recipe->element)};
}

static void normalize_by_computed(Scope *scope) {
  double epsilon = scope->recipe->settings[SETTING_EPSILON];
  set_linear(scope, formula_normalizer(scope, statistics_in(scope), epsilon));
  if (!scope->style.keeps_remainders)
    return;
  Pair slope = formula_refine_slope(scope, linear_in(scope), pair_in(scope, VARIANCE), epsilon);
  set_pair(scope, SLOPE, slope);
  if (scope->variables[LO].ptr)
    set_pair(scope, INTERCEPT,
             pair_mul(scope->b, pair_negate(scope->b, pair_in(scope, LO)), slope, scope->style));
}

static void normalize_by_given(Scope *scope) {
  const Recipe *recipe = scope->recipe;
  set_linear(scope, formula_given_normalizer(scope->b, scope->tensors[OPERAND_MEAN],
                                             scope->tensors[OPERAND_VARIANCE],
                                             recipe->settings[SETTING_EPSILON], recipe->element,
                                             recipe->prescales != 0));
  // Before it was widened, the recipe may have counted on an intercept for an f64 mean.
  if (recipe->is_widened)
    scope->variables[INTERCEPT] = ir_constant_like(scope->b, scope->variables[SLOPE], -0.0);
}

static Value given_needs_prescale(const Scope *scope) {
  return formula_given_needs_prescale(
      scope->b, scope->tensors[OPERAND_MEAN], scope->tensors[OPERAND_VARIANCE],
      scope->recipe->settings[SETTING_EPSILON], scope->recipe->element);
}

void use_statistics_variables(Recipe *recipe, const NormOp *op) {
  static const char *const NAMES[] = {"hi",    "variance",  "lo",      "shift",
                                      "slope", "intercept", "prescale"};
  memcpy(recipe->variable_names, NAMES, sizeof NAMES);
  // Nothing that comes of f16 leaves the range of f32.
  if (op->kind != OP_SCALE_SHIFT && recipe->prelude.element != ELEMENT_F16)
    recipe->prescales = BIT(PRESCALE);
}

Phase measuring_phase(const NormOp *op) {
  // A large epsilon would hide an error in the variance from the output, but not from a returned
  // variance.
  Reduction moments = {1,    op->subtract_mean,       HI,      {VARIANCE},
                       {LO}, fmin(op->epsilon, 1e-5), PRESCALE};
  return (Phase){"measure",
                 PHASE_REDUCE,
                 measure,
                 .reads = norm_op_stage(op, STAGE_SOURCE),
                 .is_long = op->gate_at == GATE_AT_INPUT && is_smooth(op->gate_activation),
                 .reduction = moments};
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

void add_normalizer(Recipe *recipe, const NormOp *op) {
  if (norm_op_computes_statistics(op))
    recipe_add_phase(recipe,
                     (Phase){"normalize_by_computed", PHASE_MAP_FIBERS, normalize_by_computed,
                             .uses = STATISTICS,
                             .defines = op->subtract_mean
                                            ? BIT(SHIFT) | recipe_with_remainders(
                                                               recipe, BIT(SLOPE) | BIT(INTERCEPT))
                                            : recipe_with_remainders(recipe, BIT(SLOPE))});
  else if (op->kind != OP_SCALE_SHIFT)
    add_given_statistics(recipe, op);
}
