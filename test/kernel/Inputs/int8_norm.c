// A layer norm with weights, as i8 with a scale for each fiber.
#include "lib/builder/quantize.h"
#include "recipes.h"

enum { X, WEIGHT, QUANTIZED, SCALE_OUT };
enum { PIVOT, OFFSET, VARIANCE, PRESCALE, SHIFT, SLOPE, INTERCEPT, GREATEST, INVERSE_SCALE };
#define LINEAR (BIT(PRESCALE) | BIT(SHIFT) | BIT(SLOPE) | BIT(INTERCEPT))

static void measure(Env *env) {
  env->terms[0].high = env->tensors[X];
}

static void find_linear(Env *env) {
  Value *v = env->variables;
  Value deviation = ir_unary(env->b, "math.sqrt", v[VARIANCE]);
  v[SHIFT] = v[PIVOT];
  v[SLOPE] = ir_div(env->b, ir_constant_like(env->b, deviation, 1), deviation);
  v[INTERCEPT] = ir_mul(env->b, ir_unary(env->b, "arith.negf", v[OFFSET]), v[SLOPE]);
}

static Value normalized(const Env *env) {
  const Value *v = env->variables;
  Value centered = prescaled(env->b, env->tensors[X], v[PRESCALE], v[SHIFT]);
  return ir_mul(env->b, ir_fma(env->b, centered, v[SLOPE], v[INTERCEPT]), env->tensors[WEIGHT]);
}

static void bound(Env *env) {
  env->terms[0].high = normalized(env);
}

static void find_scale(Env *env) {
  Value greatest = env->variables[GREATEST];
  env->tensors[SCALE_OUT] = ir_with(env->b, ir_div, greatest, 127);
  env->variables[INVERSE_SCALE] = ir_div(env->b, ir_constant_like(env->b, greatest, 127), greatest);
}

static void quantize(Env *env) {
  Quantization quantization = {ELEMENT_I8, env->variables[INVERSE_SCALE]};
  env->tensors[QUANTIZED] = ir_quantize(env->b, normalized(env), quantization);
}

void write_int8_norm(Recipe *r) {
  r->prescales = BIT(PRESCALE);
  r->tensors[WEIGHT] = (KernelTensor){"weight", ELEMENT_F32, dims_from(r, r->rank - 1)};
  r->tensors[QUANTIZED] = (KernelTensor){"quantized", ELEMENT_I8, ALL_AXES(r->rank)};
  r->tensors[SCALE_OUT] = (KernelTensor){"scale", ELEMENT_F32, r->kept};
  Reduction moments = {
      1,     .values = {OFFSET},  .has_products = true, {VARIANCE}, .is_centered = true,
      PIVOT, .prescale = PRESCALE};
  TensorSet both = BIT(X) | BIT(WEIGHT);
  recipe_add_phase(r, (Phase){"measure", PHASE_REDUCE, measure, BIT(X), .reduction = moments});
  recipe_add_phase(r, (Phase){"find_linear", PHASE_MAP_FIBERS, find_linear,
                              .uses = BIT(PIVOT) | BIT(OFFSET) | BIT(VARIANCE),
                              .defines = LINEAR & ~BIT(PRESCALE)});
  recipe_add_phase(r, (Phase){"bound", PHASE_REDUCE, bound, both, .uses = LINEAR,
                              .reduction = {1, &COMBINE_MAX_MAGNITUDE, {GREATEST}}});
  recipe_add_phase(r, (Phase){"find_scale", PHASE_MAP_FIBERS, find_scale, .writes = BIT(SCALE_OUT),
                              .uses = BIT(GREATEST), .defines = BIT(INVERSE_SCALE)});
  recipe_add_phase(r, (Phase){"quantize", PHASE_MAP_ELEMENTS, quantize, both, BIT(QUANTIZED),
                              .uses = LINEAR | BIT(INVERSE_SCALE)});
}
