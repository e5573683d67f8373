#include "lib/kernel/norm/statistics.h"

#include "lib/kernel/norm/formulas.h"
#include "lib/kernel/reduction.h"

#include <math.h>
#include <string.h>

// The mean is `pivot + offset`. The offset goes into the intercept, where it keeps its digits.
static void set_linear(Env *env, Value pivot, Value offset, Value slope) {
  Builder *b = env->b;
  env->variables[SHIFT] = pivot;
  env->variables[SLOPE] = ir_convert(b, slope, env->recipe->element);
  if (!offset.ptr)
    return;
  Value negated = ir_unary(b, "arith.negf", offset);
  Value intercept = ir_mul(b, negated, ir_convert(b, slope, float_in(offset)));
  env->variables[INTERCEPT] = ir_convert(b, intercept, env->recipe->element);
}

//===--- Computed statistics ---===//

static void measure(Env *env) {
  env->terms[0] = (Pair){ir_convert(env->b, source_in(env), env->recipe->element)};
}

// prescale * 2^exponent, clamped. The lower limit keeps a constant fiber finite, and at the upper
// one every fiber normalizes to zero anyway.
static Value prescaled_power(Builder *b, Value prescale, int exponent) {
  Element element = float_in(prescale);
  // The power may lie outside the type, and then takes two factors.
  double power = ldexp(1, exponent);
  double factor = fmin(fmax(power, least_normal(element)), element_largest(element) * 0x1p-18);
  factor = ldexp(1, ilogb(factor));
  Value product = ir_with(b, ir_mul, prescale, factor);
  if (factor != power) {
    double rest = fmin(fmax(power / factor, 0x1p-100), 0x1p120);
    product = ir_with(b, ir_min, product, 0x1p120 / fmax(rest, 1));
    product = ir_with(b, ir_mul, ir_fence(b, product), rest);
  }
  return ir_with(b, ir_max, product, sqrt(least_normal(element)));
}

// A prescale brings the elements into range, but not a large epsilon. That takes one more power of
// two, which the numerator undoes.
static Value prescaled_inverse_root(Builder *b, Value variance, Value prescale, double epsilon) {
  Value numerator = ir_constant_like(b, variance, 1);
  if (epsilon > 0) {
    int exponent = (int)floor(ilogb(epsilon) / 2.0);
    Value root = prescaled_power(b, prescale, exponent);
    if (epsilon > 1) {
      numerator = ir_inverse_power(b, ir_with(b, ir_max, root, 1));
      variance = prescaled(b, prescaled(b, variance, numerator, NO_VALUE), numerator, NO_VALUE);
      root = ir_with(b, ir_min, root, 1);
    }
    Value padding = ir_with(b, ir_mul, ir_mul(b, root, root), ldexp(epsilon, -2 * exponent));
    variance = ir_add(b, variance, padding);
  }
  return ir_div(b, numerator, ir_unary(b, "math.sqrt", variance));
}

static Value prescaled_inverse_divisor(Builder *b, Value variance, Value prescale,
                                       Epsilon epsilon) {
  if (epsilon.at == EPSILON_AT_VARIANCE || epsilon.value == 0)
    return prescaled_inverse_root(b, variance, prescale, epsilon.value);
  int exponent = ilogb(epsilon.value);
  Value least =
      ir_with(b, ir_mul, prescaled_power(b, prescale, exponent), ldexp(epsilon.value, -exponent));
  Value divisor = formula_outer_divisor(b, variance, least, epsilon.at);
  return ir_div(b, ir_constant_like(b, variance, 1), divisor);
}

static Pair squared_divisor(const Env *env) {
  Builder *b = env->b;
  Epsilon epsilon = epsilon_in(env);
  Pair variance = pair_in(env, VARIANCE);
  double limited = fmin(least_divisor(epsilon), element_largest(env->recipe->element));
  Pair least =
      pair_scale(b, (Pair){ir_constant_like(b, variance.high, limited)}, env->variables[PRESCALE]);
  if (epsilon.at == EPSILON_AT_VARIANCE)
    return pair_fma(b, least, least, variance);
  Pair divisor = pair_sqrt(b, variance);
  if (epsilon.at == EPSILON_AT_DEVIATION) {
    divisor = pair_add(b, divisor, least);
  } else {
    Value is_low = ir_less(b, divisor.high, least.high);
    divisor.high = ir_select(b, is_low, least.high, divisor.high);
    divisor.low = ir_select(b, is_low, ir_constant_like(b, divisor.low, 0), divisor.low);
  }
  return pair_mul(b, divisor, divisor);
}

// The slope as a double word, by one step of Newton's method. The step is skipped at the ends of
// the type's range, where it would not be small.
static Pair refine_slope(const Env *env) {
  Builder *b = env->b;
  Pair slope = {env->variables[SLOPE]};
  Pair padded = squared_divisor(env);
  Pair product = pair_mul(b, pair_mul(b, padded, slope), slope);
  Pair residual = pair_sub(b, (Pair){ir_constant_like(b, slope.high, 1)}, product);
  Value step = ir_with(b, ir_mul, pair_normalize(b, residual).high, 0.5);
  Value is_small = ir_with(b, ir_less, ir_unary(b, "math.absf", step), 0x1p-20);
  slope.low = ir_mul(b, slope.high, ir_select(b, is_small, step, ir_constant_like(b, step, 0)));
  return slope;
}

static void normalize_by_computed(Env *env) {
  Builder *b = env->b;
  const Value *v = env->variables;
  Value slope =
      v[PRESCALE].ptr
          ? prescaled_inverse_divisor(b, v[VARIANCE], v[PRESCALE], epsilon_in(env))
          : formula_inverse_divisor(b, v[VARIANCE], epsilon_in(env), env->recipe->element);
  set_linear(env, v[PIVOT], v[MEAN_OFFSET], slope);
  if (!b->style.is_double_word)
    return;
  Pair refined = refine_slope(env);
  set_pair(env, SLOPE, refined);
  if (v[MEAN_OFFSET].ptr)
    set_pair(env, INTERCEPT, pair_mul(b, pair_negate(b, pair_in(env, MEAN_OFFSET)), refined));
}

//===--- Given statistics ---===//

static bool is_wider(const Recipe *recipe, Operand operand) {
  return element_bytes(recipe->tensors[operand].element) > element_bytes(recipe->element);
}

static Value given_mean(const Env *env) {
  return is_wider(env->recipe, OPERAND_MEAN) ? env->tensors[OPERAND_MEAN]
                                             : operand_in(env, OPERAND_MEAN);
}

// Subtracting less than this from a finite number can't overflow, since it is below half a unit in
// the last place of the largest.
static double far_magnitude(Element element) {
  return ldexp(element_largest(element), -element_info(element)->fraction_bits - 3);
}

// Whether s - mean may overflow for some finite s, or the slope may be subnormal.
static Value given_needs_prescale(const Env *env) {
  Builder *b = env->b;
  double far = far_magnitude(env->recipe->element);
  if (least_divisor(epsilon_in(env)) > far)
    return ir_bool(b, true);
  Value is_far = ir_with(b, ir_greater, ir_unary(b, "math.absf", given_mean(env)), far);
  if (!is_wider(env->recipe, OPERAND_VARIANCE))
    return is_far;
  return ir_or(b, is_far, ir_with(b, ir_greater, env->tensors[OPERAND_VARIANCE], far * far));
}

// A prescale of 1/2 keeps s - mean from overflowing. A wider variance or a huge epsilon takes one
// of 2^-24, under which the slope is subnormal only where the result is zero anyway.
static Value prescale_given(const Env *env, Value *slope) {
  const double small = 0x1p-24;
  Builder *b = env->b;
  Element element = env->recipe->element;
  Epsilon epsilon = epsilon_in(env);
  Value variance = env->tensors[OPERAND_VARIANCE];
  Value tiny = ir_constant_like(b, *slope, small);
  if (least_divisor(epsilon) > far_magnitude(element)) {
    variance = ir_with(b, ir_mul, ir_convert(b, variance, float_in(tiny)), small * small);
    epsilon.value *= epsilon.at == EPSILON_AT_VARIANCE ? small * small : small;
    *slope = formula_inverse_divisor(b, variance, epsilon, element);
    return tiny;
  }
  Value prescale = ir_constant_like(b, tiny, 0.5);
  if (is_wider(env->recipe, OPERAND_VARIANCE))
    prescale = ir_select(b, ir_with(b, ir_greater, variance, 1), tiny, prescale);
  // A prescale would round a subnormal s, so it is 1 where it isn't needed.
  Value needs = given_needs_prescale(env);
  prescale = ir_select(b, needs, prescale, ir_constant_like(b, tiny, 1));
  *slope = ir_mul(b, *slope, ir_inverse_power(b, prescale));
  return prescale;
}

static void normalize_by_given(Env *env) {
  Builder *b = env->b;
  const Recipe *recipe = env->recipe;
  Value slope =
      formula_inverse_divisor(b, env->tensors[OPERAND_VARIANCE], epsilon_in(env), recipe->element);
  Value mean = given_mean(env);
  if (recipe->prescales) {
    Value prescale = prescale_given(env, &slope);
    mean = ir_mul(b, mean, ir_convert(b, prescale, float_in(mean)));
    env->variables[PRESCALE] = ir_convert(b, prescale, recipe->element);
  }
  Value pivot = ir_convert(b, mean, recipe->element);
  Value offset = NO_VALUE;
  if (is_wider(env->recipe, OPERAND_MEAN)) {
    pivot = ir_finite_or_zero(b, pivot);
    offset = ir_sub(b, mean, ir_convert(b, pivot, ELEMENT_F64));
  }
  set_linear(env, pivot, offset, slope);
  // Before it was widened, the recipe may have counted on an intercept for an f64 mean.
  if (recipe->is_widened)
    env->variables[INTERCEPT] = ir_constant_like(b, env->variables[SLOPE], -0.0);
}

//===--- Phases ---===//

void use_statistics_variables(Recipe *recipe, const NormOp *op) {
  static const char *const NAMES[] = {"pivot", "variance",  "mean_offset", "shift",
                                      "slope", "intercept", "prescale"};
  memcpy(recipe->variable_names, NAMES, sizeof NAMES);
  // Nothing that comes of f16 leaves the range of f32.
  if (op->kind != OP_SCALE_SHIFT && recipe->prologue.element != ELEMENT_F16)
    recipe->prescales = BIT(PRESCALE);
}

// A large epsilon would hide an error in the variance from the output, but not from a returned
// variance. One that is added to the deviation hides only the root of that error.
static double variance_floor(const NormOp *op) {
  double floor = op->epsilon_at == EPSILON_AT_VARIANCE ? op->epsilon : op->epsilon * op->epsilon;
  return fmin(floor, 1e-5) * (op->epsilon_at == EPSILON_AT_DEVIATION ? 0x1p-20 : 1);
}

Phase measuring_phase(const NormOp *op) {
  Reduction moments = {1,
                       .values = {MEAN_OFFSET},
                       .has_products = true,
                       {VARIANCE},
                       .is_centered = op->subtract_mean,
                       PIVOT,
                       variance_floor(op),
                       PRESCALE};
  return (Phase){"measure",
                 PHASE_REDUCE,
                 measure,
                 .reads = norm_op_stage(op, STAGE_SOURCE),
                 .has_transcendental =
                     op->gate_at == GATE_AT_INPUT && is_smooth(op->gate_activation),
                 .reduction = moments};
}

void add_normalizer(Recipe *recipe, const NormOp *op) {
  if (norm_op_computes_statistics(op)) {
    VariableSet linear = op->subtract_mean ? LINEAR : BIT(SLOPE);
    linear |= recipe_with_low_words(recipe, linear & ~BIT(SHIFT));
    recipe_add_phase(recipe, (Phase){"normalize_by_computed", PHASE_MAP_FIBERS,
                                     normalize_by_computed, .uses = STATISTICS, .defines = linear});
  } else if (op->kind != OP_SCALE_SHIFT) {
    bool has_offset = is_wider(recipe, OPERAND_MEAN);
    VariableSet linear = has_offset ? LINEAR : LINEAR & ~BIT(INTERCEPT);
    recipe_add_phase(recipe, (Phase){"normalize_by_given", PHASE_MAP_FIBERS, normalize_by_given,
                                     .reads = norm_op_stage(op, STAGE_STATISTIC),
                                     .defines = linear | recipe->prescales,
                                     .needs_prescale = given_needs_prescale});
  }
}
