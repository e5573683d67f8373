// The recipe of the six gradient ops. docs/ops.md has the formula, and these are its names:
//
//   h = (s - mean) * r       v = h * scale + bias + residual
//   t = grad * activation'   u = t * scale
//   ds = r * (u - mean(u) - h * mean(u * h)) + sum_grad
//
// With no activation, u doesn't depend on the statistics, and one reduction finds all the means.
#include "lib/kernel/norm/recipes.h"

#include "lib/builder/arith.h"
#include "lib/kernel/moments.h"
#include "lib/kernel/norm/statistics.h"

#include <math.h>
#include <string.h>

// A scale that is the same throughout a fiber is left out of u, and goes into the RATE.
enum {
  // The scale and the bias, where each is the same throughout a fiber.
  GAIN = FIRST_FREE_VARIABLE,
  BASE,
  // Of s and u, which a reduction has in place of MEAN_UH if it finds the statistics too.
  COVARIANCE,
  MEAN_UH,
  MEAN_U,
  // ds = u * RATE + h * TILT + OFFSET + sum_grad
  RATE,
  TILT,
  OFFSET,
};
static const char *const VARIABLE_NAMES[] = {"gain",   "base", "covariance", "mean_uh",
                                             "mean_u", "rate", "tilt",       "offset"};
#define MEANS (BIT(COVARIANCE) | BIT(MEAN_UH) | BIT(MEAN_U))
#define GRADIENT(operand) RESULT_TENSOR(RESULT_##operand##_GRAD)

//===--- Formulas ---===//
// Each computes what it can from the tensors and variables that its phase gives it.

static bool is_per_fiber(const Scope *scope, Operand operand) {
  return HAS_BIT((uint64_t)scope->recipe->settings[SETTING_PER_FIBER], operand);
}

static Pair times(const Scope *scope, Pair x, Value y) {
  return pair_mul(scope->b, x, (Pair){y}, scope->style);
}

static Pair find_h(const Scope *scope) {
  Builder *b = scope->b;
  if (!scope->tensors[OPERAND_INPUT].ptr)
    return (Pair){0};
  Pair s = {ir_convert(b, source_in(scope), scope->recipe->element)};
  s = pair_scale(b, s, scope->variables[PRESCALE], scope->style);
  s = pair_sub(b, s, pair_in(scope, SHIFT), scope->style);
  return pair_fma(b, s, pair_in(scope, SLOPE), pair_in(scope, INTERCEPT), scope->style);
}

static Pair find_v(const Scope *scope, Pair h) {
  Value scale = is_per_fiber(scope, OPERAND_SCALE) ? scope->variables[GAIN]
                                                   : operand_in(scope, OPERAND_SCALE);
  Value bias =
      is_per_fiber(scope, OPERAND_BIAS) ? scope->variables[BASE] : operand_in(scope, OPERAND_BIAS);
  Pair v = pair_fma(scope->b, h, (Pair){scale}, (Pair){bias}, scope->style);
  v = pair_add(scope->b, v, (Pair){operand_in(scope, OPERAND_RESIDUAL)}, scope->style);
  return pair_normalize(scope->b, v, scope->style);
}

// Null unless the gate is at that place.
static Value find_g(const Scope *scope, GateAt place) {
  if (!gates_at(scope, place))
    return NO_VALUE;
  return ir_activation(scope->b, activation_in(scope, SETTING_GATE_ACTIVATION),
                       operand_in(scope, OPERAND_GATE), scope->style);
}

// The gradient of an activation's argument, from that of its value.
static Pair through(const Scope *scope, Setting which, Value argument, Pair gradient) {
  Builder *b = scope->b;
  ActivationFunction function = activation_in(scope, which);
  if (!scope->style.keeps_remainders)
    return (Pair){ir_activation_gradient(b, function, argument, gradient.high, scope->style)};
  Value one = ir_constant_like(b, argument, 1);
  Value derivative = ir_activation_gradient(b, function, argument, one, scope->style);
  Pair product = times(scope, gradient, derivative);
  // Where a ReLU is flat, it stops even an infinite gradient.
  Value zero = ir_constant_like(b, one, 0);
  Value is_flat = ir_equal(b, derivative, zero);
  product.high = ir_select(b, is_flat, zero, product.high);
  product.low = ir_select(b, is_flat, zero, product.low);
  return product;
}

static Pair find_t(const Scope *scope, Pair h) {
  Pair grad = {operand_in(scope, OPERAND_GRAD)};
  grad = times(scope, grad, find_g(scope, GATE_AT_OUTPUT));
  return activation_in(scope, SETTING_ACTIVATION).kind
             ? through(scope, SETTING_ACTIVATION, find_v(scope, h).high, grad)
             : grad;
}

static Pair find_u(const Scope *scope, Pair t) {
  return is_per_fiber(scope, OPERAND_SCALE) ? t : times(scope, t, operand_in(scope, OPERAND_SCALE));
}

static void hold_parameters(Scope *scope) {
  scope->variables[GAIN] = operand_in(scope, OPERAND_SCALE);
  scope->variables[BASE] = operand_in(scope, OPERAND_BIAS);
}

static void measure_with_u(Scope *scope) {
  scope->terms[0] = (Pair){ir_convert(scope->b, source_in(scope), scope->recipe->element)};
  scope->terms[1] = find_u(scope, find_t(scope, (Pair){0}));
}

static void average(Scope *scope) {
  Pair h = find_h(scope);
  scope->terms[1] = find_u(scope, find_t(scope, h));
  Pair product = pair_mul(scope->b, scope->terms[1], h, scope->style);
  scope->terms[0] = pair_normalize(scope->b, product, scope->style);
}

static Pair mean_uh(const Scope *scope) {
  if (!scope->variables[COVARIANCE].ptr)
    return pair_in(scope, MEAN_UH);
  return pair_mul(scope->b, pair_in(scope, COVARIANCE), pair_in(scope, SLOPE), scope->style);
}

// The gradient of a parameter that has one value for each fiber is a sum that is known already.
static void report_sums(Scope *scope) {
  Pair uh = pair_normalize(scope->b, mean_uh(scope), scope->style);
  scope->tensors[GRADIENT(SCALE)] = sum_from_mean(scope, uh.high);
  if (scope->variables[MEAN_U].ptr)
    scope->tensors[GRADIENT(BIAS)] = sum_from_mean(scope, scope->variables[MEAN_U]);
}

// The slope is that of the prescaled s. For a constant fiber it need not be exact, but r must.
static Pair find_r(const Scope *scope) {
  Builder *b = scope->b;
  const Value *variables = scope->variables;
  Pair r = pair_scale(b, pair_in(scope, SLOPE), variables[PRESCALE], scope->style);
  double epsilon = scope->recipe->settings[SETTING_EPSILON];
  if (!variables[PRESCALE].ptr || !variables[VARIANCE].ptr || epsilon == 0)
    return r;
  Value most =
      ir_constant_like(b, r.high, fmin(1 / sqrt(epsilon), element_largest(scope->recipe->element)));
  r.high = ir_select(b, ir_with(b, ir_equal, variables[VARIANCE], 0), most, r.high);
  return r;
}

static void find_slopes(Scope *scope) {
  Builder *b = scope->b;
  Pair r = find_r(scope);
  Value gain = is_per_fiber(scope, OPERAND_SCALE) ? operand_in(scope, OPERAND_SCALE) : NO_VALUE;
  set_pair(scope, RATE, times(scope, r, gain));
  Pair uh = mean_uh(scope);
  if (!uh.high.ptr)
    return;
  Pair against = pair_negate(b, pair_in(scope, RATE));
  set_pair(scope, TILT, pair_mul(b, against, uh, scope->style));
  if (scope->variables[SHIFT].ptr)
    set_pair(scope, OFFSET, pair_mul(b, against, pair_in(scope, MEAN_U), scope->style));
}

static Pair find_ds(const Scope *scope, Pair h, Pair t) {
  Builder *b = scope->b;
  Pair correction = {0};
  if (scope->variables[TILT].ptr)
    correction = pair_fma(b, h, pair_in(scope, TILT), pair_in(scope, OFFSET), scope->style);
  Pair ds = pair_fma(b, find_u(scope, t), pair_in(scope, RATE), correction, scope->style);
  return pair_add(b, ds, (Pair){operand_in(scope, OPERAND_SUM_GRAD)}, scope->style);
}

static Pair activated(const Scope *scope, Pair v) {
  ActivationFunction function = activation_in(scope, SETTING_ACTIVATION);
  Pair y = {ir_activation(scope->b, function, v.high, scope->style)};
  if (v.low.ptr)
    y.low = ir_activation_gradient(scope->b, function, v.high, v.low, scope->style);
  return y;
}

static Pair gate_gradient(const Scope *scope, Pair h, Pair ds) {
  Pair dg = gates_at(scope, GATE_AT_INPUT)
                ? times(scope, ds, operand_in(scope, OPERAND_INPUT))
                : times(scope, activated(scope, find_v(scope, h)), operand_in(scope, OPERAND_GRAD));
  return through(scope, SETTING_GATE_ACTIVATION, operand_in(scope, OPERAND_GATE), dg);
}

static void set_gradient(Scope *scope, int tensor, Pair value) {
  value = pair_normalize(scope->b, value, scope->style);
  scope->tensors[tensor] = value.high;
  if (scope->remainders)
    scope->remainders[tensor] = value.low;
}

static void differentiate(Scope *scope) {
  if (!scope->tensors[OPERAND_GRAD].ptr)
    return;
  // Only the terms of a sum need the extra digits.
  scope->style.keeps_remainders &= scope->remainders != NULL;
  Pair h = find_h(scope);
  Pair t = find_t(scope, h);
  Pair ds = find_ds(scope, h, t);
  set_gradient(scope, GRADIENT(INPUT), times(scope, ds, find_g(scope, GATE_AT_INPUT)));
  set_gradient(scope, GRADIENT(SCALE), pair_mul(scope->b, t, h, scope->style));
  set_gradient(scope, GRADIENT(BIAS), t);
  set_gradient(scope, GRADIENT(RESIDUAL), t);
  set_gradient(scope, GRADIENT(SKIP), ds);
  if (scope->recipe->tensors[GRADIENT(GATE)].element)
    set_gradient(scope, GRADIENT(GATE), gate_gradient(scope, h, ds));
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

static AxisSet longer_than_one(const Recipe *recipe, AxisSet dims) {
  FOR_EACH_BIT(dim, dims)
    dims &= recipe->sizes[dim] == 1 ? ~BIT(dim) : ~(AxisSet)0;
  return dims;
}

static TensorSet known_from_means(const Recipe *recipe, const NormOp *op, const Needs *needs) {
  TensorSet known = 0;
  // With fibers of one element, a gradient may be written over an operand, and so must come last.
  if (!norm_op_computes_statistics(op) || !HAS_BIT(needs->per_fiber, OPERAND_SCALE) ||
      recipe_count(recipe, recipe_reduced(recipe)) == 1)
    return 0;
  bool has_mean_u = op->subtract_mean || op->activation;
  FOR_EACH_BIT(tensor, recipe_tensors(recipe) &
                           (BIT(GRADIENT(SCALE)) | (has_mean_u ? BIT(GRADIENT(BIAS)) : 0)))
    if (longer_than_one(recipe, recipe->tensors[tensor].varies ^ recipe->kept) == 0)
      known |= BIT(tensor);
  // The gradient of the bias alone is not worth the statistics.
  return needs->ds || HAS_BIT(known, GRADIENT(SCALE)) ? known : 0;
}

static Needs needs_of(const Recipe *recipe, const NormOp *op) {
  TensorSet wanted = recipe_tensors(recipe) & ~bits_below(OPERAND_COUNT);
  TensorSet of_output_gate = op->gate_at == GATE_AT_OUTPUT ? wanted & BIT(GRADIENT(GATE)) : 0;
  Needs needs = {0};
  FOR_EACH_BIT(operand, BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS))
    needs.per_fiber |=
        longer_than_one(recipe, recipe->tensors[operand].varies & ~recipe->kept) ? 0 : BIT(operand);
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

// A sum of n terms may be off by 1e-5 times the root of n, which is 21 roundings of each at n = 64.
// The means count as sums, since they are multiplied by an h of up to that root.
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

#define USED_FOR_V (LINEAR | BIT(PRESCALE) | BIT(GAIN) | BIT(BASE))

static bool is_long(const NormOp *op) {
  return is_smooth(op->activation) || is_smooth(op->gate_activation);
}

static void add_statistics(Recipe *recipe, const NormOp *op, const Needs *needs) {
  if (norm_op_computes_statistics(op)) {
    Phase measure = measuring_phase(op);
    if (needs->means && !op->activation) {
      measure.formula = measure_with_u;
      measure.is_long = is_long(op);
      measure.reads |= read_for_u(op, needs);
      measure.reduction.term_count = 2;
      measure.reduction.products[1] = COVARIANCE;
      measure.reduction.means[1] = MEAN_U;
    }
    recipe_add_phase(recipe, measure);
  }
  add_normalizer(recipe, op);
}

static void add_held_parameters(Recipe *recipe, const Needs *needs) {
  TensorSet held = needs->per_fiber & recipe_tensors(recipe);
  VariableSet variables = (HAS_BIT(held, OPERAND_SCALE) ? BIT(GAIN) : 0) |
                          (HAS_BIT(held, OPERAND_BIAS) ? BIT(BASE) : 0);
  if (held)
    recipe_add_phase(recipe, (Phase){"hold_parameters", PHASE_MAP_FIBERS, hold_parameters,
                                     .reads = held, .defines = variables});
}

static void add_average(Recipe *recipe, const NormOp *op, const Needs *needs) {
  bool wants_mean_u = op->subtract_mean || HAS_BIT(needs->by_fiber, GRADIENT(BIAS));
  Reduction means = {1 + wants_mean_u, .means = {MEAN_UH, MEAN_U}, .is_plain = true};
  recipe_add_phase(recipe, (Phase){"average", PHASE_REDUCE, average,
                                   .reads = read_for_u(op, needs) | read_for_v(op, needs),
                                   .uses = USED_FOR_V, .is_long = is_long(op), .reduction = means});
}

static void add_slopes(Recipe *recipe, const NormOp *op, const Needs *needs) {
  TensorSet scale = needs->per_fiber & BIT(OPERAND_SCALE) & recipe_tensors(recipe);
  VariableSet slopes = BIT(RATE) | (needs->means ? BIT(TILT) : 0) |
                       (needs->means && op->subtract_mean ? BIT(OFFSET) : 0);
  if (op->kind != OP_SCALE_SHIFT || scale)
    recipe_add_phase(
        recipe, (Phase){"find_slopes", PHASE_MAP_FIBERS, find_slopes, .reads = scale,
                        .uses = BIT(VARIANCE) | BIT(SHIFT) | BIT(SLOPE) | BIT(PRESCALE) | MEANS,
                        .defines = recipe_with_remainders(recipe, slopes)});
}

static void add_element_map(Recipe *recipe, const NormOp *op, const Needs *needs) {
  Phase map = {"differentiate", PHASE_MAP_ELEMENTS, differentiate, .writes = needs->by_element,
               .is_long = is_long(op)};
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
    map.uses |= BIT(RATE) | BIT(TILT) | BIT(OFFSET);
  }
  recipe_add_phase(recipe, map);
}

Recipe gradient_recipe(const NormOp *op, const LayerView *view) {
  Recipe recipe = recipe_of_tensors(op, view);
  recipe.name = "backward";
  recipe.prelude.formula = NULL;
  use_statistics_variables(&recipe, op);
  memcpy(recipe.variable_names + FIRST_FREE_VARIABLE, VARIABLE_NAMES, sizeof VARIABLE_NAMES);
  Needs needs = needs_of(&recipe, op);
  recipe.needs_extra_digits = has_long_sums(&recipe, &needs);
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
  if (needs.by_fiber)
    recipe_add_phase(&recipe, (Phase){"report_sums", PHASE_MAP_FIBERS, report_sums,
                                      .writes = needs.by_fiber, .uses = BIT(SLOPE) | MEANS});
  if (needs.ds)
    add_slopes(&recipe, op, &needs);
  add_element_map(&recipe, op, &needs);

  Phase all = phases_together(recipe.phases, recipe.phases + recipe.phase_count);
  FOR_EACH_BIT(unread, recipe_tensors(&recipe) & ~(all.reads | all.writes | BIT(OPERAND_INPUT)))
    recipe.tensors[unread] = (KernelTensor){0};
  if (recipe.needs_extra_digits)
    recipe.weights = all.reads & (BIT(OPERAND_GRAD) | BIT(OPERAND_SUM_GRAD));
  return recipe;
}
