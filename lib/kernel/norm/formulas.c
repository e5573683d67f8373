#include "lib/kernel/norm/formulas.h"

#include "lib/builder/arith.h"
#include "lib/builder/math.h"

#include <math.h>

static Element arithmetic_for(Value x, Value y) {
  return element_for_arithmetic(float_of(type_of(x)), float_of(type_of(y)));
}

// x * y + z, where y and z may be absent.
static Value multiply_add(Builder *b, Value x, Value y, Value z) {
  if (y.ptr && z.ptr)
    return ir_fma(b, x, y, z);
  if (y.ptr)
    return ir_mul(b, x, y);
  return z.ptr ? ir_add(b, x, z) : x;
}

Value formula_skip_sum(Builder *b, Value x, Value skip) {
  Element wide = arithmetic_for(x, skip);
  x = ir_convert(b, x, wide);
  return ir_add(b, x, ir_convert(b, skip, wide));
}

Value formula_mean(Builder *b, Statistics statistics, Element element) {
  if (!statistics.hi.ptr) {
    int lanes = lanes_of(type_of(statistics.variance));
    return ir_constant(b, ir_lanes_type(ir_float_type(b, element), lanes), 0);
  }
  Value hi = ir_convert(b, statistics.hi, element);
  return ir_add(b, hi, ir_convert(b, statistics.lo, element));
}

// 1 / sqrt(variance + epsilon). Near either end of the type's range, the sum is taken at another
// scale: it might overflow, and some hosts flush a subnormal epsilon to zero.
static Value inverse_deviation(Builder *b, Value variance, double epsilon, Element element) {
  Element own = float_of(type_of(variance));
  double boost = 1;
  Value is_boosted = ir_bool(b, true);
  if (epsilon > element_largest(own) * 0x1p-28)
    boost = 0x1p-50;
  if (epsilon > 0 && epsilon < least_normal(element) * 0x1p26) {
    boost = 0x1p50;
    is_boosted = ir_with(b, ir_less, variance, least_normal(element) * 0x1p66);
  }
  Value factor = ir_constant_like(b, variance, 1);
  Value padding = ir_constant_like(b, variance, epsilon);
  Value root = factor;
  if (boost != 1) {
    double boosted = fmax(epsilon * boost * boost, least_normal(element));
    boosted = fmin(boosted, element_largest(own) / 2);
    root = ir_select(b, is_boosted, ir_constant_like(b, variance, boost), root);
    factor = ir_select(b, is_boosted, ir_constant_like(b, variance, boost * boost), factor);
    padding = ir_select(b, is_boosted, ir_constant_like(b, variance, boosted), padding);
    variance = ir_mul(b, variance, factor);
  }
  return ir_div(b, root, ir_unary(b, "math.sqrt", ir_add(b, variance, padding)));
}

Linear formula_normalizer(Builder *b, Statistics statistics, double epsilon, Element element) {
  Element wide = element_for_arithmetic(float_of(type_of(statistics.variance)), element);
  Value inverse = inverse_deviation(b, ir_convert(b, statistics.variance, wide), epsilon, element);
  Linear linear = {.slope = ir_convert(b, inverse, element)};
  linear.shift = ir_convert(b, statistics.hi, element);
  if (statistics.lo.ptr) {
    Value lo = ir_convert(b, statistics.lo, element);
    linear.intercept = ir_mul(b, ir_unary(b, "arith.negf", lo), linear.slope);
  }
  return linear;
}

Linear formula_absorb(Builder *b, Linear linear, Value scale, Value bias) {
  linear.slope = linear.slope.ptr ? multiply_add(b, linear.slope, scale, NO_VALUE) : scale;
  linear.intercept = linear.intercept.ptr ? multiply_add(b, linear.intercept, scale, bias) : bias;
  return linear;
}

Value formula_apply(Builder *b, Value s, Linear linear, Value scale, Value bias, Value residual) {
  Value deviation = linear.shift.ptr ? ir_sub(b, s, linear.shift) : s;
  Value normalized = multiply_add(b, deviation, linear.slope, linear.intercept);
  return multiply_add(b, multiply_add(b, normalized, scale, bias), NO_VALUE, residual);
}

Value formula_running(Builder *b, RunningRule rule, Result which, Value old, Value statistic,
                      Value count) {
  Element wide = arithmetic_for(old, statistic);
  statistic = ir_convert(b, statistic, wide);
  if (which == RESULT_VARIANCE && rule.unbiased) {
    // In f32 the correction is 1 long before the count needs i64, which a target may lack.
    Value n = wide == ELEMENT_F32
                  ? ir_short_index_to_float(b, ir_with(b, ir_min, count, 0x1p30), wide)
                  : ir_index_to_float(b, count, wide);
    n = ir_with(b, ir_max, n, 1);
    Value degrees = ir_with(b, ir_max, ir_with(b, ir_sub, n, 1), 1);
    statistic = ir_mul(b, statistic, ir_div(b, n, degrees));
  }
  Value kept = ir_with(b, ir_mul, ir_convert(b, old, wide), rule.momentum);
  Value updated = ir_add(b, kept, ir_with(b, ir_mul, statistic, 1 - rule.momentum));
  updated = ir_convert(b, updated, float_of(type_of(old)));
  return ir_select(b, ir_with(b, ir_equal, count, 0), old, updated);
}
