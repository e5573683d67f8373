// Fits y to x along each fiber, and gives the slope and the scaled residuals. The variants ask for
// (c) a fit with an intercept, (l) a leading map of fibers, and (w) weights along the last
// dimension in place of the kept ones.
#include "recipes.h"

#include <string.h>

enum { X, Y, WEIGHT, LEVEL, RESIDUAL, SLOPE_OUT };
enum {
  BASE,
  PIVOT,
  XX,
  X_MEAN,
  XY,
  Y_MEAN,
  SHIFT,
  SLOPE,
  OFFSET,
  E_PIVOT,
  EE,
  E_MEAN,
  GAIN,
  PRESCALE
};
#define FIRST_MOMENTS (BIT(PIVOT) | BIT(XX) | BIT(X_MEAN) | BIT(XY) | BIT(Y_MEAN) | BIT(PRESCALE))
#define FIT (BIT(BASE) | BIT(SHIFT) | BIT(SLOPE) | BIT(OFFSET) | BIT(PRESCALE))

static Value minus(const Env *s, Value x, Value y) {
  return y.ptr ? ir_sub(s->b, x, y) : x;
}

static void square_level(Env *s) {
  s->variables[BASE] = ir_mul(s->b, s->tensors[LEVEL], s->tensors[LEVEL]);
}

static void pair(Env *s) {
  s->terms[0].high = s->tensors[X];
  s->terms[1].high = minus(s, s->tensors[Y], s->variables[BASE]);
}

static void fit(Env *s) {
  Value *v = s->variables;
  Value one = prescaled(s->b, ir_constant_like(s->b, v[XX], 1), v[PRESCALE], NO_VALUE);
  v[SLOPE] = ir_div(s->b, v[XY], ir_add(s->b, v[XX], ir_mul(s->b, one, one)));
  s->tensors[SLOPE_OUT] = prescaled(s->b, v[SLOPE], v[PRESCALE], NO_VALUE);
  if (!v[PIVOT].ptr)
    return;
  v[SHIFT] = v[PIVOT];
  v[OFFSET] = ir_sub(s->b, v[Y_MEAN], ir_mul(s->b, v[SLOPE], v[X_MEAN]));
}

static Value residual(const Env *s) {
  const Value *v = s->variables;
  Value fitted = ir_mul(s->b, prescaled(s->b, s->tensors[X], v[PRESCALE], v[SHIFT]), v[SLOPE]);
  return minus(s, ir_sub(s->b, minus(s, s->tensors[Y], v[BASE]), fitted), v[OFFSET]);
}

static void squared_residual(Env *s) {
  Value e = residual(s);
  s->terms[0].high = ir_mul(s->b, e, e);
}

static void gain(Env *s) {
  Value mean = ir_add(s->b, s->variables[E_PIVOT], s->variables[E_MEAN]);
  s->variables[GAIN] = ir_unary(s->b, "math.sqrt", ir_with(s->b, ir_add, mean, 1));
}

static void absorb(Env *s) {
  s->variables[GAIN] = ir_mul(s->b, s->variables[GAIN], s->tensors[WEIGHT]);
}

static void scale(Env *s) {
  if (s->tensors[WEIGHT].ptr)
    absorb(s);
  s->tensors[RESIDUAL] = ir_mul(s->b, residual(s), s->variables[GAIN]);
}

static void add_phases(Recipe *r, const char *variant) {
  bool is_centered = strchr(variant, 'c');
  TensorSet both = BIT(X) | BIT(Y);
  if (strchr(variant, 'l'))
    recipe_add_phase(
        r, (Phase){"level", PHASE_MAP_FIBERS, square_level, BIT(LEVEL), .defines = BIT(BASE)});
  recipe_add_phase(
      r,
      (Phase){"pair", PHASE_REDUCE, pair, both, .uses = BIT(BASE),
              .reduction = {
                  2, .values = {X_MEAN, Y_MEAN}, true, {XX, XY}, is_centered, PIVOT, 1, PRESCALE}});
  recipe_add_phase(r, (Phase){"fit", PHASE_MAP_FIBERS, fit, 0, BIT(SLOPE_OUT), FIRST_MOMENTS,
                              is_centered ? BIT(SHIFT) | BIT(SLOPE) | BIT(OFFSET) : BIT(SLOPE)});
  recipe_add_phase(r, (Phase){"spread", PHASE_REDUCE, squared_residual, both, .uses = FIT,
                              .reduction = {1, .values = {E_MEAN}, true, {EE}, true, E_PIVOT}});
  recipe_add_phase(r, (Phase){"gain", PHASE_MAP_FIBERS, gain, .uses = BIT(E_PIVOT) | BIT(E_MEAN),
                              .defines = BIT(GAIN)});
  recipe_add_phase(r, (Phase){"scale", PHASE_MAP_ELEMENTS, scale, both | BIT(WEIGHT), BIT(RESIDUAL),
                              FIT | BIT(GAIN), .absorbable = BIT(WEIGHT), .absorb = absorb});
}

void write_regression(Recipe *r, const char *variant) {
  AxisSet all = ALL_AXES(r->rank);
  r->prescales = BIT(PRESCALE);
  r->tensors[Y] = (KernelTensor){"y", ELEMENT_F32, all};
  r->tensors[WEIGHT] = (KernelTensor){"weight", ELEMENT_F32,
                                      strchr(variant, 'w') ? dims_from(r, r->rank - 1) : r->kept};
  r->tensors[LEVEL] = (KernelTensor){"level", ELEMENT_F32, r->kept};
  r->tensors[RESIDUAL] = (KernelTensor){"residual", ELEMENT_F32, all};
  r->tensors[SLOPE_OUT] = (KernelTensor){"slope", ELEMENT_F32, r->kept};
  add_phases(r, variant);
}
