// The recipe of the six forward ops. A layer norm has three phases: `measure` reduces each fiber to
// its moments, `normalize_by_computed` turns those into a linear map, and `apply` maps the
// elements. An op that finds a scale for its output has two more before the last.
#include "lib/kernel/norm/recipes.h"

#include "lib/builder/math.h"
#include "lib/builder/quantize.h"
#include "lib/kernel/norm/formulas.h"
#include "lib/kernel/norm/statistics.h"
#include "lib/kernel/reduction.h"

#include <string.h>

enum {
  // Of the output's magnitudes.
  GREATEST = FIRST_FREE_VARIABLE,
  // For a quantization that is the same throughout a fiber.
  INVERSE_SCALE,
  ZERO_POINT,
};

static const char *const VARIABLE_NAMES[] = {"greatest", "inverse_scale", "zero_point"};

#define OUTPUT RESULT_TENSOR(RESULT_OUTPUT)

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

// Before it is rounded or quantized.
static Value output_of(const Env *env, Value s) {
  Builder *b = env->b;
  const Value *v = env->variables;
  Value scale = operand_in(env, OPERAND_SCALE);
  Value y = prescaled(b, ir_convert(b, s, env->recipe->element), v[PRESCALE], v[SHIFT]);
  y = multiply_add(b, y, v[SLOPE], v[INTERCEPT]);
  y = multiply_add(b, y, scale, operand_in(env, OPERAND_BIAS));
  y = multiply_add(b, y, NO_VALUE, operand_in(env, OPERAND_RESIDUAL));
  y = ir_activation(b, activation_in(env, SETTING_ACTIVATION), y);
  return multiply_add(b, y, gate_in(env, GATE_AT_OUTPUT), NO_VALUE);
}

static void bound(Env *env) {
  env->terms[0] = (Pair){output_of(env, source_in(env))};
}

// The scale is never subnormal, so that its inverse is finite. That is taken of the scale as it is
// returned.
static void find_scale(Env *env) {
  Builder *b = env->b;
  Value greatest = env->variables[GREATEST];
  Value one = ir_constant_like(b, greatest, 1);
  Value scale = ir_with(b, ir_div, greatest, element_largest(env->recipe->tensors[OUTPUT].element));
  scale = ir_with(b, ir_max, scale, least_normal(ELEMENT_F32));
  scale = ir_round(b, ir_select(b, ir_with(b, ir_equal, greatest, 0), one, scale), ELEMENT_F32);
  env->tensors[RESULT_TENSOR(RESULT_QUANT_SCALE)] = scale;
  env->variables[INVERSE_SCALE] = ir_div(b, one, ir_convert(b, scale, env->recipe->element));
}

static void hold_quantization(Env *env) {
  Value scale = operand_in(env, OPERAND_QUANT_SCALE);
  if (scale.ptr)
    env->variables[INVERSE_SCALE] = ir_div(env->b, ir_constant_like(env->b, scale, 1), scale);
  env->variables[ZERO_POINT] = operand_in(env, OPERAND_ZERO_POINT);
}

static Value quantized(const Env *env, Value y, Element element) {
  const Value *v = env->variables;
  Quantization q = {element, v[INVERSE_SCALE],
                    v[ZERO_POINT].ptr ? v[ZERO_POINT] : operand_in(env, OPERAND_ZERO_POINT),
                    .fits = !env->recipe->tensors[OPERAND_QUANT_SCALE].element};
  y = q.factor.ptr ? y : ir_div(env->b, y, operand_in(env, OPERAND_QUANT_SCALE));
  return ir_quantize(env->b, y, q);
}

// The body of a forward norm's inner loop.
static void apply(Env *env) {
  Element element = env->recipe->tensors[OUTPUT].element;
  Value s = env->tensors[RESULT_TENSOR(RESULT_SUM)] = source_in(env);
  Value y = output_of(env, s);
  env->tensors[OUTPUT] = is_quantized(element) ? quantized(env, y, element) : y;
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

static Phase element_map(const NormOp *op) {
  bool is_given = op->kind != OP_SCALE_SHIFT && !norm_op_computes_statistics(op);
  return (Phase){"apply",
                 PHASE_MAP_ELEMENTS,
                 is_given ? apply_given : apply,
                 .reads = norm_op_stage(op, STAGE_SOURCE) | norm_op_stage(op, STAGE_OUTPUT),
                 .writes = BIT(OUTPUT) | BIT(RESULT_TENSOR(RESULT_SUM)),
                 .uses = LINEAR | BIT(PRESCALE),
                 .has_transcendental = has_smooth_activation(op),
                 .absorbable = BIT(OPERAND_SCALE) | BIT(OPERAND_BIAS),
                 .absorb = absorb};
}

// Adds the phases that a quantized output needs, and has the map use what they define.
static void add_quantization(Recipe *recipe, const NormOp *op, Phase *map) {
  if (norm_op_finds_scale(op)) {
    recipe_add_phase(recipe, (Phase){"bound", PHASE_REDUCE, bound, map->reads, .uses = map->uses,
                                     .has_transcendental = map->has_transcendental,
                                     .reduction = {1, &COMBINE_MAX_MAGNITUDE, {GREATEST}}});
    recipe_add_phase(recipe, (Phase){"find_scale", PHASE_MAP_FIBERS, find_scale,
                                     .writes = BIT(RESULT_TENSOR(RESULT_QUANT_SCALE)),
                                     .uses = BIT(GREATEST), .defines = BIT(INVERSE_SCALE)});
  }
  TensorSet given = norm_op_stage(op, STAGE_QUANTIZATION) & recipe_tensors(recipe);
  TensorSet held = per_fiber_among(recipe, given);
  // The inverse of a scale is faster. But where the value may be exact, a tie should be one just as
  // it is in ONNX. And an inverse that overflows would make NaN of a zero in a float type.
  if (!norm_op_computes_statistics(op) || element_info(op->output_element)->kind == KIND_FLOAT)
    held &= ~BIT(OPERAND_QUANT_SCALE);
  if (held)
    recipe_add_phase(recipe, (Phase){"hold_quantization", PHASE_MAP_FIBERS, hold_quantization, held,
                                     .defines = held >> OPERAND_QUANT_SCALE << INVERSE_SCALE});
  map->reads |= given & ~held;
  map->uses |= BIT(INVERSE_SCALE) | BIT(ZERO_POINT);
}

Recipe forward_recipe(const NormOp *op, const LayerView *view) {
  Recipe recipe = recipe_of_tensors(op, view);
  use_statistics_variables(&recipe, op);
  memcpy(recipe.variable_names + FIRST_FREE_VARIABLE, VARIABLE_NAMES, sizeof VARIABLE_NAMES);
  recipe.name = "normalize";
  if (norm_op_computes_statistics(op))
    recipe_add_phase(&recipe, measuring_phase(op));
  if (op->return_statistics)
    recipe_add_phase(
        &recipe,
        (Phase){"report", PHASE_MAP_FIBERS, report, .reads = norm_op_stage(op, STAGE_STATISTIC),
                .writes = BIT(RESULT_TENSOR(RESULT_MEAN)) | BIT(RESULT_TENSOR(RESULT_VARIANCE)),
                .uses = STATISTICS});
  if (op->return_statistics && op->training) {
    recipe.settings[SETTING_MOMENTUM] = op->momentum;
    recipe.settings[SETTING_UNBIASED] = op->unbiased;
  }
  add_normalizer(&recipe, op);
  Phase map = element_map(op);
  add_quantization(&recipe, op, &map);
  recipe_add_phase(&recipe, map);
  return recipe;
}
