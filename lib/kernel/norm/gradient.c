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

static Value times(Builder *b, Value x, Value y) {
  return x.ptr && y.ptr ? ir_mul(b, x, y) : x.ptr ? x : y;
}

static Value find_h(const Scope *scope) {
  if (!scope->tensors[OPERAND_INPUT].ptr)
    return NO_VALUE;
  Value s = ir_convert(scope->b, source_in(scope), scope->recipe->element);
  return formula_apply(scope, s, linear_in(scope), NO_VALUE, NO_VALUE, NO_VALUE);
}

static Value find_v(const Scope *scope, Value h) {
  Value scale = is_per_fiber(scope, OPERAND_SCALE) ? scope->variables[GAIN]
                                                   : operand_in(scope, OPERAND_SCALE);
  Value bias =
      is_per_fiber(scope, OPERAND_BIAS) ? scope->variables[BASE] : operand_in(scope, OPERAND_BIAS);
  return formula_apply(scope, h, (Linear){0}, scale, bias, operand_in(scope, OPERAND_RESIDUAL));
}

// Null unless the gate is at that place.
static Value find_g(const Scope *scope, GateAt place) {
  if (!gates_at(scope, place))
    return NO_VALUE;
  return ir_activation(scope->b, activation_in(scope, SETTING_GATE_ACTIVATION),
                       operand_in(scope, OPERAND_GATE), scope->style);
}

static Value find_t(const Scope *scope, Value h) {
  Value grad = operand_in(scope, OPERAND_GRAD);
  grad = times(scope->b, grad, find_g(scope, GATE_AT_OUTPUT));
  ActivationFunction activation = activation_in(scope, SETTING_ACTIVATION);
  return activation.kind
             ? ir_activation_gradient(scope->b, activation, find_v(scope, h), grad, scope->style)
             : grad;
}

static Value find_u(const Scope *scope, Value t) {
  return is_per_fiber(scope, OPERAND_SCALE) ? t
                                            : times(scope->b, t, operand_in(scope, OPERAND_SCALE));
}

static void hold_parameters(Scope *scope) {
  scope->variables[GAIN] = operand_in(scope, OPERAND_SCALE);
  scope->variables[BASE] = operand_in(scope, OPERAND_BIAS);
}

static void measure_with_u(Scope *scope) {
  scope->terms[0] = ir_convert(scope->b, source_in(scope), scope->recipe->element);
  scope->terms[1] = find_u(scope, find_t(scope, NO_VALUE));
}

static void average(Scope *scope) {
  Value h = find_h(scope);
  scope->terms[1] = find_u(scope, find_t(scope, h));
  scope->terms[0] = ir_mul(scope->b, scope->terms[1], h);
}

static Value mean_uh(const Scope *scope) {
  const Value *variables = scope->variables;
  return variables[COVARIANCE].ptr ? ir_mul(scope->b, variables[COVARIANCE], variables[SLOPE])
                                   : variables[MEAN_UH];
}

// The gradient of a parameter that has one value for each fiber is a sum that is known already.
static void report_sums(Scope *scope) {
  scope->tensors[GRADIENT(SCALE)] = sum_from_mean(scope, mean_uh(scope));
  if (scope->variables[MEAN_U].ptr)
    scope->tensors[GRADIENT(BIAS)] = sum_from_mean(scope, scope->variables[MEAN_U]);
}

// The slope is that of the prescaled s. For a constant fiber it need not be exact, but r must.
static Value find_r(const Scope *scope) {
  Builder *b = scope->b;
  const Value *variables = scope->variables;
  Value r = times(b, variables[SLOPE], variables[PRESCALE]);
  double epsilon = scope->recipe->settings[SETTING_EPSILON];
  if (!variables[PRESCALE].ptr || !variables[VARIANCE].ptr || epsilon == 0)
    return r;
  Value most =
      ir_constant_like(b, r, fmin(1 / sqrt(epsilon), element_largest(scope->recipe->element)));
  return ir_select(b, ir_with(b, ir_equal, variables[VARIANCE], 0), most, r);
}

static void find_slopes(Scope *scope) {
  Builder *b = scope->b;
  Value *variables = scope->variables;
  Value r = find_r(scope);
  variables[RATE] =
      times(b, r, is_per_fiber(scope, OPERAND_SCALE) ? operand_in(scope, OPERAND_SCALE) : NO_VALUE);
  Value uh = mean_uh(scope);
  if (!uh.ptr)
    return;
  Value against = ir_unary(b, "arith.negf", variables[RATE]);
  variables[TILT] = ir_mul(b, against, uh);
  if (variables[SHIFT].ptr)
    variables[OFFSET] = ir_mul(b, against, variables[MEAN_U]);
}

static Value find_ds(const Scope *scope, Value h, Value t) {
  const Value *variables = scope->variables;
  Linear correction = {.slope = variables[TILT], variables[OFFSET]};
  Linear ds = {.slope = variables[RATE]};
  if (variables[TILT].ptr)
    ds.intercept = formula_apply(scope, h, correction, NO_VALUE, NO_VALUE, NO_VALUE);
  Value u = find_u(scope, t);
  return formula_apply(scope, u, ds, NO_VALUE, NO_VALUE, operand_in(scope, OPERAND_SUM_GRAD));
}

static Value gate_gradient(const Scope *scope, Value h, Value ds) {
  Builder *b = scope->b;
  bool is_at_input = gates_at(scope, GATE_AT_INPUT);
  Value gated = is_at_input ? operand_in(scope, OPERAND_INPUT)
                            : ir_activation(b, activation_in(scope, SETTING_ACTIVATION),
                                            find_v(scope, h), scope->style);
  Value dg = ir_mul(b, gated, is_at_input ? ds : operand_in(scope, OPERAND_GRAD));
  return ir_activation_gradient(b, activation_in(scope, SETTING_GATE_ACTIVATION),
                                operand_in(scope, OPERAND_GATE), dg, scope->style);
}

static void differentiate(Scope *scope) {
  Builder *b = scope->b;
  if (!scope->tensors[OPERAND_GRAD].ptr)
    return;
  Value h = find_h(scope);
  Value t = find_t(scope, h);
  Value ds = find_ds(scope, h, t);
  scope->tensors[GRADIENT(INPUT)] = times(b, ds, find_g(scope, GATE_AT_INPUT));
  scope->tensors[GRADIENT(SCALE)] = times(b, t, h);
  scope->tensors[GRADIENT(BIAS)] = t;
  scope->tensors[GRADIENT(RESIDUAL)] = t;
  scope->tensors[GRADIENT(SKIP)] = ds;
  if (scope->recipe->tensors[GRADIENT(GATE)].element)
    scope->tensors[GRADIENT(GATE)] = gate_gradient(scope, h, ds);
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
                        .defines = slopes});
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
  return recipe;
}
