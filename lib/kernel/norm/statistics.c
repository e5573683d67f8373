#include "lib/kernel/norm/statistics.h"

#include "lib/builder/arith.h"
#include "lib/kernel/norm/steps.h"

#include <math.h>
#include <string.h>

Statistics statistics_in(const Env *env) {
  return (Statistics){env->variables[PIVOT], env->variables[MEAN_OFFSET], env->variables[VARIANCE],
                      env->variables[PRESCALE]};
}

Linear linear_in(const Env *env) {
  return (Linear){env->variables[SHIFT], env->variables[SLOPE], env->variables[INTERCEPT],
                  env->variables[PRESCALE]};
}

void set_linear(Env *env, Linear linear) {
  env->variables[SHIFT] = linear.shift;
  env->variables[SLOPE] = linear.slope;
  env->variables[INTERCEPT] = linear.intercept;
  env->variables[PRESCALE] = linear.prescale;
}

static void measure(Env *env) {
  env->terms[0] = (Pair){ir_convert(env->b, source_in(env), env->recipe->element)};
}

static void normalize_by_computed(Env *env) {
  double epsilon = env->recipe->settings[SETTING_EPSILON];
  set_linear(env, formula_normalizer(env, statistics_in(env), epsilon));
  if (!env->style.is_double_word)
    return;
  Pair slope = formula_refine_slope(env, linear_in(env), pair_in(env, VARIANCE), epsilon);
  set_pair(env, SLOPE, slope);
  if (env->variables[MEAN_OFFSET].ptr)
    set_pair(env, INTERCEPT,
             pair_mul(env->b, pair_negate(env->b, pair_in(env, MEAN_OFFSET)), slope, env->style));
}

static void normalize_by_given(Env *env) {
  const Recipe *recipe = env->recipe;
  set_linear(env, formula_given_normalizer(
                      env->b, env->tensors[OPERAND_MEAN], env->tensors[OPERAND_VARIANCE],
                      recipe->settings[SETTING_EPSILON], recipe->element, recipe->prescales != 0));
  // Before it was widened, the recipe may have counted on an intercept for an f64 mean.
  if (recipe->is_widened)
    env->variables[INTERCEPT] = ir_constant_like(env->b, env->variables[SLOPE], -0.0);
}

static Value given_needs_prescale(const Env *env) {
  return formula_given_needs_prescale(env->b, env->tensors[OPERAND_MEAN],
                                      env->tensors[OPERAND_VARIANCE],
                                      env->recipe->settings[SETTING_EPSILON], env->recipe->element);
}

void use_statistics_variables(Recipe *recipe, const NormOp *op) {
  static const char *const NAMES[] = {"hi",    "variance",  "lo",      "shift",
                                      "slope", "intercept", "prescale"};
  memcpy(recipe->variable_names, NAMES, sizeof NAMES);
  // Nothing that comes of f16 leaves the range of f32.
  if (op->kind != OP_SCALE_SHIFT && recipe->prologue.element != ELEMENT_F16)
    recipe->prescales = BIT(PRESCALE);
}

Phase measuring_phase(const NormOp *op) {
  // A large epsilon would hide an error in the variance from the output, but not from a returned
  // variance.
  Reduction moments = {
      1, op->subtract_mean, PIVOT, {VARIANCE}, {MEAN_OFFSET}, fmin(op->epsilon, 1e-5), PRESCALE};
  return (Phase){"measure",
                 PHASE_REDUCE,
                 measure,
                 .reads = norm_op_stage(op, STAGE_SOURCE),
                 .has_transcendental =
                     op->gate_at == GATE_AT_INPUT && is_smooth(op->gate_activation),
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
    recipe_add_phase(
        recipe,
        (Phase){
            "normalize_by_computed", PHASE_MAP_FIBERS, normalize_by_computed, .uses = STATISTICS,
            .defines = op->subtract_mean
                           ? BIT(SHIFT) | recipe_with_low_words(recipe, BIT(SLOPE) | BIT(INTERCEPT))
                           : recipe_with_low_words(recipe, BIT(SLOPE))});
  else if (op->kind != OP_SCALE_SHIFT)
    add_given_statistics(recipe, op);
}
