// The recipe of the six gradient ops. docs/ops.md has the formula, and these are its names:
//
//   h = (s - mean) * r       v = h * scale + bias + residual
//   t = grad * activation'   u = t * scale
//   ds = r * (u - mean(u) - k * h * mean(u * h)) + sum_grad
//
// With no activation, u doesn't depend on the statistics, so one pass finds them and both means.
// The loop that writes ds also sums the gradients of the parameters.
#include "lib/kernel/norm/recipes.h"

#include "lib/kernel/norm/statistics.h"
#include "lib/kernel/reduction.h"

#include <math.h>
#include <string.h>

// A scale that is the same throughout a fiber is left out of u, and goes into the coefficients.
enum {
  // The scale and the bias, where each is the same throughout a fiber.
  FIBER_SCALE = FIRST_FREE_VARIABLE,
  FIBER_BIAS,
  // Of s and u. It stands in for MEAN_UH where one reduction finds the statistics too.
  COVARIANCE,
  MEAN_UH,
  MEAN_U,
  // ds = u * U_COEFFICIENT + h * H_COEFFICIENT + CONSTANT_TERM + sum_grad
  U_COEFFICIENT,
  H_COEFFICIENT,
  CONSTANT_TERM,
};
static const char *const VARIABLE_NAMES[] = {"fiber_scale",   "fiber_bias",   "covariance",
                                             "mean_uh",       "mean_u",       "u_coefficient",
                                             "h_coefficient", "constant_term"};
#define MEANS (BIT(COVARIANCE) | BIT(MEAN_UH) | BIT(MEAN_U))
#define GRADIENT(operand) RESULT_TENSOR(RESULT_##operand##_GRAD)

//===--- Formulas ---===//
// Each computes what it can from the tensors and variables that its phase gives it.

static bool is_per_fiber(const Env *env, Operand operand) {
  return HAS_BIT((uint64_t)env->recipe->settings[SETTING_PER_FIBER], operand);
}

static Pair times(const Env *env, Pair x, Value y) {
  return pair_mul(env->b, x, (Pair){y});
}

static Pair find_h(const Env *env) {
  Builder *b = env->b;
  if (!env->tensors[OPERAND_INPUT].ptr)
    return (Pair){0};
  Pair s = {ir_convert(b, source_in(env), env->recipe->element)};
  s = pair_scale(b, s, env->variables[PRESCALE]);
  s = pair_sub(b, s, pair_in(env, SHIFT));
  return pair_fma(b, s, pair_in(env, SLOPE), pair_in(env, INTERCEPT));
}

static Pair find_v(const Env *env, Pair h) {
  Value scale = is_per_fiber(env, OPERAND_SCALE) ? env->variables[FIBER_SCALE]
                                                 : operand_in(env, OPERAND_SCALE);
  Value bias =
      is_per_fiber(env, OPERAND_BIAS) ? env->variables[FIBER_BIAS] : operand_in(env, OPERAND_BIAS);
  Pair v = pair_fma(env->b, h, (Pair){scale}, (Pair){bias});
  v = pair_add(env->b, v, (Pair){operand_in(env, OPERAND_RESIDUAL)});
  return pair_normalize(env->b, v);
}

// The gradient of an activation's argument, from that of its value.
static Pair backpropagate(const Env *env, Setting which, Value argument, Pair gradient) {
  Builder *b = env->b;
  ActivationFunction function = activation_in(env, which);
  if (!env->b->style.is_double_word)
    return (Pair){ir_activation_gradient(b, function, argument, gradient.high)};
  Value one = ir_constant_like(b, argument, 1);
  Value derivative = ir_activation_gradient(b, function, argument, one);
  Pair product = times(env, gradient, derivative);
  // Where a ReLU is flat, it stops even an infinite gradient.
  Value zero = ir_constant_like(b, one, 0);
  Value is_flat = ir_equal(b, derivative, zero);
  product.high = ir_select(b, is_flat, zero, product.high);
  product.low = ir_select(b, is_flat, zero, product.low);
  return product;
}

static Pair find_t(const Env *env, Pair h) {
  Pair grad = {operand_in(env, OPERAND_GRAD)};
  grad = times(env, grad, gate_in(env, GATE_AT_OUTPUT));
  return activation_in(env, SETTING_ACTIVATION).kind
             ? backpropagate(env, SETTING_ACTIVATION, find_v(env, h).high, grad)
             : grad;
}

static Pair find_u(const Env *env, Pair t) {
  return is_per_fiber(env, OPERAND_SCALE) ? t : times(env, t, operand_in(env, OPERAND_SCALE));
}

static void hold_parameters(Env *env) {
  env->variables[FIBER_SCALE] = operand_in(env, OPERAND_SCALE);
  env->variables[FIBER_BIAS] = operand_in(env, OPERAND_BIAS);
}

static void measure_with_u(Env *env) {
  env->terms[0] = (Pair){ir_convert(env->b, source_in(env), env->recipe->element)};
  env->terms[1] = find_u(env, find_t(env, (Pair){0}));
}

static void average(Env *env) {
  Pair h = find_h(env);
  Pair t = find_t(env, h);
  env->costly = t.high;
  env->terms[1] = find_u(env, t);
  Pair product = pair_mul(env->b, env->terms[1], h);
  env->terms[0] = pair_normalize(env->b, product);
}

static Pair mean_uh(const Env *env) {
  if (!env->variables[COVARIANCE].ptr)
    return pair_in(env, MEAN_UH);
  return pair_mul(env->b, pair_in(env, COVARIANCE), pair_in(env, SLOPE));
}

// The gradient of a parameter that has one value for each fiber is a sum that is known already.
static void report_sums(Env *env) {
  Pair uh = pair_normalize(env->b, mean_uh(env));
  env->tensors[GRADIENT(SCALE)] = sum_from_mean(env, uh.high);
  if (env->variables[MEAN_U].ptr)
    env->tensors[GRADIENT(BIAS)] = sum_from_mean(env, env->variables[MEAN_U]);
}

// r is the slope times the prescale. For a constant fiber the slope may have been clamped, so r is
// then taken from epsilon alone.
static Pair find_r(const Env *env) {
  Builder *b = env->b;
  const Value *variables = env->variables;
  Pair r = pair_scale(b, pair_in(env, SLOPE), variables[PRESCALE]);
  double least = least_divisor(epsilon_in(env));
  if (!variables[PRESCALE].ptr || !variables[VARIANCE].ptr || least == 0)
    return r;
  Value most = ir_constant_like(b, r.high, fmin(1 / least, element_largest(env->recipe->element)));
  r.high = ir_select(b, ir_with(b, ir_equal, variables[VARIANCE], 0), most, r.high);
  return r;
}

// k follows from the deviation over the divisor, which no prescale changes. It is 0 where that
// ratio is, and h with it, and where the floor holds the divisor still.
static Pair find_k(const Env *env) {
  Builder *b = env->b;
  Element element = env->recipe->element;
  EpsilonAt at = epsilon_in(env).at;
  if (at == EPSILON_AT_VARIANCE)
    return (Pair){0};
  Pair ratio = pair_mul(b, pair_sqrt(b, pair_in(env, VARIANCE)), pair_in(env, SLOPE));
  ratio = pair_normalize(b, ratio);
  double least = at == EPSILON_AT_FLOOR ? 1 - 16 * element_ulp(element, 1) : 0x1p-60;
  Value counts = ir_with(b, ir_greater, ratio.high, least);
  Value one = ir_constant_like(b, ratio.high, 1);
  Pair k = {ir_select(b, counts, one, ir_constant_like(b, one, 0))};
  if (at == EPSILON_AT_FLOOR)
    return k;
  ratio.high = ir_select(b, counts, ratio.high, one);
  return pair_mul(b, pair_reciprocal(b, ratio), k);
}

static void find_coefficients(Env *env) {
  Builder *b = env->b;
  Pair r = find_r(env);
  Value gain = is_per_fiber(env, OPERAND_SCALE) ? operand_in(env, OPERAND_SCALE) : NO_VALUE;
  set_pair(env, U_COEFFICIENT, times(env, r, gain));
  Pair uh = mean_uh(env);
  if (!uh.high.ptr)
    return;
  uh = pair_mul(b, uh, find_k(env));
  Pair against = pair_negate(b, pair_in(env, U_COEFFICIENT));
  set_pair(env, H_COEFFICIENT, pair_mul(b, against, uh));
  if (env->variables[SHIFT].ptr)
    set_pair(env, CONSTANT_TERM, pair_mul(b, against, pair_in(env, MEAN_U)));
}

// Leaves t in the place of u.
static void absorb_scale(Env *env) {
  set_pair(env, U_COEFFICIENT,
           times(env, pair_in(env, U_COEFFICIENT), operand_in(env, OPERAND_SCALE)));
}

static Pair find_ds(const Env *env, Pair h, Pair t) {
  Builder *b = env->b;
  Pair correction = {0};
  if (env->variables[H_COEFFICIENT].ptr)
    correction = pair_fma(b, h, pair_in(env, H_COEFFICIENT), pair_in(env, CONSTANT_TERM));
  Pair ds = pair_fma(b, find_u(env, t), pair_in(env, U_COEFFICIENT), correction);
  return pair_add(b, ds, (Pair){operand_in(env, OPERAND_SUM_GRAD)});
}

static Pair activated(const Env *env, Pair v) {
  ActivationFunction function = activation_in(env, SETTING_ACTIVATION);
  Pair y = {ir_activation(env->b, function, v.high)};
  if (v.low.ptr)
    y.low = ir_activation_gradient(env->b, function, v.high, v.low);
  return y;
}

static Pair gate_gradient(const Env *env, Pair h, Pair ds) {
  Pair dg = gates_at(env, GATE_AT_INPUT)
                ? times(env, ds, operand_in(env, OPERAND_INPUT))
                : times(env, activated(env, find_v(env, h)), operand_in(env, OPERAND_GRAD));
  return backpropagate(env, SETTING_GATE_ACTIVATION, operand_in(env, OPERAND_GATE), dg);
}

static void set_gradient(Env *env, int tensor, Pair value) {
  value = pair_normalize(env->b, value);
  env->tensors[tensor] = value.high;
  if (env->low_words)
    env->low_words[tensor] = value.low;
}

static void differentiate(Env *env) {
  if (!env->tensors[OPERAND_GRAD].ptr)
    return;
  // Only the terms of a summed gradient need double words.
  bool was_double_word = env->b->style.is_double_word;
  env->b->style.is_double_word &= env->low_words != NULL;
  Pair h = find_h(env);
  Pair t = env->costly.ptr ? (Pair){env->costly} : find_t(env, h);
  Pair ds = find_ds(env, h, t);
  set_gradient(env, GRADIENT(INPUT), times(env, ds, gate_in(env, GATE_AT_INPUT)));
  set_gradient(env, GRADIENT(SCALE), pair_mul(env->b, t, h));
  set_gradient(env, GRADIENT(BIAS), t);
  set_gradient(env, GRADIENT(RESIDUAL), t);
  set_gradient(env, GRADIENT(SKIP), ds);
  if (env->recipe->tensors[GRADIENT(GATE)].element)
    set_gradient(env, GRADIENT(GATE), gate_gradient(env, h, ds));
  env->b->style.is_double_word = was_double_word;
}

//===--- Phases ---===//

// What the wanted gradients depend on, so that the others cost nothing.
typedef struct {
  TensorSet per_fiber;
  // The gradients that a map of fibers writes, and those that the map of elements does.
  TensorSet by_fiber;
  TensorSet by_element;
  bool ds;
  // Whether mean(u) and mean(u * h) are needed.
  bool means;
  // What the map of elements needs.
  bool v;
  bool h;
} Needs;

static TensorSet known_from_means(const Recipe *recipe, const NormOp *op, const Needs *needs) {
  TensorSet known = 0;
  // With fibers of one element, a gradient may be written over an operand, and so must come last.
  if (!norm_op_computes_statistics(op) || !HAS_BIT(needs->per_fiber, OPERAND_SCALE) ||
      recipe_count(recipe, recipe_reduced(recipe)) == 1)
    return 0;
  bool has_mean_u = op->subtract_mean || op->activation;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe) &
                           (BIT(GRADIENT(SCALE)) | (has_mean_u ? BIT(GRADIENT(BIAS)) : 0)))
    if (recipe_count(recipe, recipe->tensors[tensor].varies ^ recipe->kept) == 1)
      known |= BIT(tensor);
  // For the bias alone, a summed tensor is cheaper than finding the statistics.
  return needs->ds || HAS_BIT(known, GRADIENT(SCALE)) ? known : 0;
}

static Needs needs_of(const Recipe *recipe, const NormOp *op) {
  TensorSet wanted = recipe_tensors(recipe) & ~bits_below(OPERAND_COUNT);
  TensorSet of_output_gate = op->gate_at == GATE_AT_OUTPUT ? wanted & BIT(GRADIENT(GATE)) : 0;
  Needs needs = {per_fiber_among(recipe, BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS))};
  needs.ds =
      wanted & ~of_output_gate & (BIT(GRADIENT(INPUT)) | BIT(GRADIENT(SKIP)) | BIT(GRADIENT(GATE)));
  needs.by_fiber = known_from_means(recipe, op, &needs);
  needs.by_element = wanted & ~needs.by_fiber;
  needs.means = needs.by_fiber || (needs.ds && norm_op_computes_statistics(op));
  needs.v = (op->activation && needs.by_element) || of_output_gate;
  needs.h = needs.v || HAS_BIT(needs.by_element, GRADIENT(SCALE)) || (needs.ds && needs.means);
  return needs;
}

static bool may_be_long(const Recipe *recipe, AxisSet dims) {
  int64_t count = recipe_count(recipe, dims);
  return count == DYNAMIC_SIZE || count > SHORT_SUM_LENGTH;
}

// The error bound of a sum of n terms is 1e-5 * sqrt(n), which at n = 64 allows 21 roundings of
// each term. mean(u) and mean(u * h) count as sums, since an h of up to sqrt(n) multiplies them.
static bool has_long_sums(const Recipe *recipe, const Needs *needs) {
  bool is_long = needs->means && may_be_long(recipe, recipe_reduced(recipe));
  FOR_EACH_BIT(tensor, needs->by_element)
    is_long |= may_be_long(recipe, ALL_AXES(recipe->rank) & ~recipe->tensors[tensor].varies);
  return is_long;
}

static TensorSet read_for_t(const NormOp *op) {
  return BIT(OPERAND_GRAD) | (norm_op_stage(op, STAGE_OUTPUT) & BIT(OPERAND_GATE));
}

static TensorSet read_for_u(const NormOp *op, const Needs *needs) {
  return read_for_t(op) | (BIT(OPERAND_SCALE) & ~needs->per_fiber);
}

static TensorSet read_for_v(const NormOp *op, const Needs *needs) {
  return (norm_op_stage(op, STAGE_SOURCE) | norm_op_stage(op, STAGE_OUTPUT)) & ~needs->per_fiber;
}

#define USED_FOR_V (LINEAR | BIT(PRESCALE) | BIT(FIBER_SCALE) | BIT(FIBER_BIAS))

static void add_statistics(Recipe *recipe, const NormOp *op, const Needs *needs) {
  if (norm_op_computes_statistics(op)) {
    Phase measure = measuring_phase(op);
    if (needs->means && !op->activation) {
      measure.formula = measure_with_u;
      measure.has_transcendental = has_smooth_activation(op);
      measure.reads |= read_for_u(op, needs);
      measure.reduction.term_count = 2;
      measure.reduction.products[1] = COVARIANCE;
      measure.reduction.values[1] = MEAN_U;
    }
    recipe_add_phase(recipe, measure);
  }
  add_normalizer(recipe, op);
}

static void add_held_parameters(Recipe *recipe, const Needs *needs) {
  TensorSet held = needs->per_fiber & recipe_tensors(recipe);
  VariableSet variables = (HAS_BIT(held, OPERAND_SCALE) ? BIT(FIBER_SCALE) : 0) |
                          (HAS_BIT(held, OPERAND_BIAS) ? BIT(FIBER_BIAS) : 0);
  if (held)
    recipe_add_phase(recipe, (Phase){"hold_parameters", PHASE_MAP_FIBERS, hold_parameters,
                                     .reads = held, .defines = variables});
}

static void add_average(Recipe *recipe, const NormOp *op, const Needs *needs) {
  bool wants_mean_u = op->subtract_mean || HAS_BIT(needs->by_fiber, GRADIENT(BIAS));
  Reduction means = {1 + wants_mean_u, .values = {MEAN_UH, MEAN_U}};
  recipe_add_phase(
      recipe, (Phase){"average", PHASE_REDUCE, average,
                      .reads = read_for_u(op, needs) | read_for_v(op, needs), .uses = USED_FOR_V,
                      .has_transcendental = has_smooth_activation(op), .reduction = means});
}

static void add_coefficients(Recipe *recipe, const NormOp *op, const Needs *needs) {
  TensorSet scale = needs->per_fiber & BIT(OPERAND_SCALE) & recipe_tensors(recipe);
  VariableSet slopes = BIT(U_COEFFICIENT) | (needs->means ? BIT(H_COEFFICIENT) : 0) |
                       (needs->means && op->subtract_mean ? BIT(CONSTANT_TERM) : 0);
  if (op->kind != OP_SCALE_SHIFT || scale)
    recipe_add_phase(
        recipe, (Phase){"find_coefficients", PHASE_MAP_FIBERS, find_coefficients, .reads = scale,
                        .uses = BIT(VARIANCE) | BIT(SHIFT) | BIT(SLOPE) | BIT(PRESCALE) | MEANS,
                        .defines = recipe_with_low_words(recipe, slopes)});
}

static void add_element_map(Recipe *recipe, const NormOp *op, const Needs *needs) {
  Phase map = {"differentiate", PHASE_MAP_ELEMENTS, differentiate, .writes = needs->by_element,
               .has_transcendental = has_smooth_activation(op)};
  map.reads = needs->by_element ? read_for_t(op) : 0;
  if (needs->h) {
    map.reads |= norm_op_stage(op, STAGE_SOURCE);
    map.uses |= LINEAR | BIT(PRESCALE);
  }
  if (needs->v) {
    map.reads |= read_for_v(op, needs);
    map.uses |= USED_FOR_V;
  }
  if (needs->ds) {
    map.reads |= read_for_u(op, needs) | BIT(OPERAND_SUM_GRAD) | BIT(OPERAND_GATE);
    map.reads |= HAS_BIT(needs->by_element, GRADIENT(GATE)) ? BIT(OPERAND_INPUT) : 0;
    map.uses |= BIT(U_COEFFICIENT) | BIT(H_COEFFICIENT) | BIT(CONSTANT_TERM);
  }
  if (needs->ds && !needs->v && op->kind != OP_SCALE_SHIFT) {
    map.absorbable = BIT(OPERAND_SCALE) & ~needs->per_fiber;
    map.absorb = absorb_scale;
  }
  recipe_add_phase(recipe, map);
}

Recipe gradient_recipe(const NormOp *op, const LayerView *view) {
  Recipe recipe = recipe_of_tensors(op, view);
  recipe.name = "backward";
  recipe.prologue.formula = NULL;
  use_statistics_variables(&recipe, op);
  memcpy(recipe.variable_names + FIRST_FREE_VARIABLE, VARIABLE_NAMES, sizeof VARIABLE_NAMES);
  Needs needs = needs_of(&recipe, op);
  recipe.needs_extra_precision = has_long_sums(&recipe, &needs);
  recipe.settings[SETTING_PER_FIBER] = (double)needs.per_fiber;
  FOR_EACH_BIT(tensor, needs.by_fiber)
    recipe.tensors[tensor].varies = recipe.kept;

  bool averages = needs.means && op->activation;
  if (needs.h || needs.ds || needs.means)
    add_statistics(&recipe, op, &needs);
  else
    recipe.prescales = 0;
  if (needs.v || averages)
    add_held_parameters(&recipe, &needs);
  if (averages)
    add_average(&recipe, op, &needs);
  if (averages && is_smooth(op->activation) && HAS_BIT(needs.by_element, GRADIENT(INPUT)))
    recipe.costly_holder = GRADIENT(INPUT);
  if (needs.by_fiber)
    recipe_add_phase(&recipe, (Phase){"report_sums", PHASE_MAP_FIBERS, report_sums,
                                      .writes = needs.by_fiber, .uses = BIT(SLOPE) | MEANS});
  if (needs.ds)
    add_coefficients(&recipe, op, &needs);
  add_element_map(&recipe, op, &needs);

  Phase all = phases_from(&recipe, recipe.phases);
  FOR_EACH_BIT(unread, recipe_tensors(&recipe) & ~(all.reads | all.writes | BIT(OPERAND_INPUT)))
    recipe.tensors[unread] = (KernelTensor){0};
  if (recipe.needs_extra_precision)
    recipe.weights = all.reads & (BIT(OPERAND_GRAD) | BIT(OPERAND_SUM_GRAD));
  return recipe;
}
