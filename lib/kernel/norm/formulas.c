#include "lib/kernel/norm/formulas.h"

#include "lib/builder/arith.h"
#include "lib/builder/math.h"

#include <math.h>

double least_divisor(Epsilon epsilon) {
  return epsilon.at == EPSILON_AT_VARIANCE ? sqrt(epsilon.value) : epsilon.value;
}

Value formula_outer_divisor(Builder *b, Value variance, Value epsilon, EpsilonAt at) {
  return (at == EPSILON_AT_FLOOR ? ir_max : ir_add)(b, ir_unary(b, "math.sqrt", variance), epsilon);
}

// Near either end of the type's range, the sum is taken at another scale: it might overflow, and
// some hosts flush a subnormal epsilon to zero.
static Value inverse_root(Builder *b, Value variance, double epsilon, Element element) {
  Element own = float_in(variance);
  double boost = 1;
  Value is_boosted = ir_bool(b, true);
  if (epsilon > element_largest(own) * 0x1p-28)
    boost = ldexp(1, 40 - ilogb(epsilon) / 2);
  if (epsilon > 0 && epsilon < least_normal(element) * 0x1p26) {
    boost = 0x1p50;
    is_boosted = ir_with(b, ir_less, variance, least_normal(element) * 0x1p66);
  }
  Value factor = ir_constant_like(b, variance, 1);
  Value padding = ir_constant_like(b, variance, epsilon);
  Value root = factor;
  if (boost != 1) {
    double boosted = fmax(epsilon * boost * boost, least_normal(element));
    double square = fmax(boost * boost, least_normal(own));
    root = ir_select(b, is_boosted, ir_constant_like(b, variance, boost), root);
    factor = ir_select(b, is_boosted, ir_constant_like(b, variance, square), factor);
    padding = ir_select(b, is_boosted, ir_constant_like(b, variance, boosted), padding);
    variance = ir_mul(b, variance, factor);
  }
  return ir_div(b, root, ir_unary(b, "math.sqrt", ir_add(b, variance, padding)));
}

Value formula_inverse_divisor(Builder *b, Value variance, Epsilon epsilon, Element element) {
  Element own = element_for_arithmetic(float_in(variance), element);
  variance = ir_convert(b, variance, own);
  if (epsilon.at == EPSILON_AT_VARIANCE || epsilon.value == 0)
    return inverse_root(b, variance, epsilon.value, element);
  // The lower limit leaves the slope of a constant fiber room for a scale.
  double least = fmin(fmax(epsilon.value, least_normal(element) * 0x1p13), element_largest(own));
  Value divisor =
      formula_outer_divisor(b, variance, ir_constant_like(b, variance, least), epsilon.at);
  return ir_div(b, ir_constant_like(b, variance, 1), divisor);
}

Value formula_batch_share(Builder *b, RunningRule rule, Result which, Value statistic,
                          Value count) {
  Element wide = float_in(statistic);
  if (which == RESULT_VARIANCE && rule.unbiased) {
    // In f32 the correction is 1 long before the count needs i64, which a target may lack.
    Value n = wide == ELEMENT_F32
                  ? ir_short_index_to_float(b, ir_with(b, ir_min, count, 0x1p30), wide)
                  : ir_index_to_float(b, count, wide);
    n = ir_with(b, ir_max, n, 1);
    Value degrees = ir_with(b, ir_max, ir_with(b, ir_sub, n, 1), 1);
    statistic = ir_mul(b, statistic, ir_div(b, n, degrees));
  }
  return ir_with(b, ir_mul, statistic, 1 - rule.momentum);
}

Value formula_add_share(Builder *b, RunningRule rule, Value old, Value share, Value count) {
  Value kept = ir_with(b, ir_mul, ir_convert(b, old, float_in(share)), rule.momentum);
  Value updated = ir_convert(b, ir_add(b, kept, share), float_in(old));
  return ir_select(b, ir_with(b, ir_equal, count, 0), old, updated);
}
