// The softmax of each fiber, and its maximum. The variant (p) asks for extra precision.
#include "recipes.h"

#include <string.h>

enum { X, Y, MAXIMUM_OUT };
enum { MAXIMUM, SHIFT, MEAN, FACTOR };

static Value x_in(const Env *env) {
  return ir_convert(env->b, env->tensors[X], env->recipe->element);
}

static Value exponential(const Env *env, int shift) {
  return ir_scaled_exp(env->b, ir_sub(env->b, x_in(env), env->variables[shift]), 1);
}

static void bound(Env *env) {
  env->terms[0].high = x_in(env);
}

static void add_up(Env *env) {
  env->terms[0].high = exponential(env, MAXIMUM);
}

static void invert(Env *env) {
  Value sum = sum_from_mean(env, env->variables[MEAN]);
  env->variables[FACTOR] = ir_div(env->b, ir_constant_like(env->b, sum, 1), sum);
  env->variables[SHIFT] = env->tensors[MAXIMUM_OUT] = env->variables[MAXIMUM];
}

static void divide(Env *env) {
  env->tensors[Y] = ir_mul(env->b, exponential(env, SHIFT), env->variables[FACTOR]);
}

void write_softmax(Recipe *r, const char *variant) {
  r->needs_extra_precision = strchr(variant, 'p');
  r->tensors[Y] = (KernelTensor){"y", ELEMENT_F32, ALL_AXES(r->rank)};
  r->tensors[MAXIMUM_OUT] = (KernelTensor){"maximum", ELEMENT_F32, r->kept};
  recipe_add_phase(
      r, (Phase){"bound", PHASE_REDUCE, bound, BIT(X), .reduction = {1, &COMBINE_MAX, {MAXIMUM}}});
  recipe_add_phase(r, (Phase){"add_up", PHASE_REDUCE, add_up, BIT(X), .uses = BIT(MAXIMUM),
                              .has_transcendental = true, .reduction = {1, &COMBINE_SUM, {MEAN}}});
  recipe_add_phase(r,
                   (Phase){"invert", PHASE_MAP_FIBERS, invert, .writes = BIT(MAXIMUM_OUT),
                           .uses = BIT(MAXIMUM) | BIT(MEAN), .defines = BIT(SHIFT) | BIT(FACTOR)});
  recipe_add_phase(r, (Phase){"divide", PHASE_MAP_ELEMENTS, divide, BIT(X), BIT(Y),
                              .uses = BIT(SHIFT) | BIT(FACTOR), .has_transcendental = true});
}
