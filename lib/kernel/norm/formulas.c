#include "lib/kernel/norm/formulas.h"

#include "lib/builder/arith.h"
#include "lib/kernel/reduction.h"

#include <math.h>

// x * y + z, where y and z may be absent.
static Value multiply_add(Builder *b, Value x, Value y, Value z) {
  if (y.ptr && z.ptr)
    return ir_fma(b, x, y, z);
  if (y.ptr)
    return ir_mul(b, x, y);
  return z.ptr ? ir_add(b, x, z) : x;
}

Value formula_statistic(Builder *b, Statistics statistics, Result which, Element element) {
  if (which == RESULT_VARIANCE)
    return ir_convert(b, statistics.variance, element);
  if (!statistics.hi.ptr) {
    int lanes = lanes_of(type_of(statistics.variance));
    return ir_constant(b, ir_lanes_type(ir_float_type(b, element), lanes), 0);
  }
  Value hi = ir_convert(b, statistics.hi, element);
  return ir_add(b, hi, ir_convert(b, statistics.lo, element));
}

// Near either end of the type's range, the sum is taken at another scale: it might overflow, and
// some hosts flush a subnormal epsilon to zero.
Value formula_inverse_deviation(Builder *b, Value variance, double epsilon, Element element) {
  Element own = element_for_arithmetic(float_of(type_of(variance)), element);
  variance = ir_convert(b, variance, own);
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

// The prescale times 2^exponent, as far as that shows beside a deviation: its least keeps a
// constant row finite, and its most makes any row zero.
static Value prescaled_power(const Env *env, Value prescale, int exponent) {
  Builder *b = env->b;
  Element element = float_of(type_of(prescale));
  // The power may lie outside the type, and then takes two factors.
  double power = ldexp(1, exponent);
  double factor = fmin(fmax(power, least_normal(element)), element_largest(element) * 0x1p-18);
  factor = ldexp(1, ilogb(factor));
  Value product = ir_with(b, ir_mul, prescale, factor);
  if (factor != power) {
    double rest = fmin(fmax(power / factor, 0x1p-100), 0x1p120);
    product = ir_with(b, ir_min, product, 0x1p120 / fmax(rest, 1));
    product = ir_with(b, ir_mul, ir_fence(b, product, env->style), rest);
  }
  return ir_with(b, ir_max, product, sqrt(least_normal(element)));
}

// A prescale brings the elements into range, but not a large epsilon. That takes one more power of
// two, which the numerator undoes.
static Value prescaled_inverse_deviation(const Env *env, Statistics statistics, double epsilon) {
  Builder *b = env->b;
  Value padded = statistics.variance;
  Value numerator = ir_constant_like(b, padded, 1);
  if (epsilon > 0) {
    int exponent = (int)floor(ilogb(epsilon) / 2.0);
    Value root = prescaled_power(env, statistics.prescale, exponent);
    if (epsilon > 1) {
      numerator = ir_inverse_power(b, ir_with(b, ir_max, root, 1));
      padded = prescaled(env, prescaled(env, padded, numerator, NO_VALUE), numerator, NO_VALUE);
      root = ir_with(b, ir_min, root, 1);
    }
    padded =
        ir_add(b, padded, ir_with(b, ir_mul, ir_mul(b, root, root), ldexp(epsilon, -2 * exponent)));
  }
  return ir_div(b, numerator, ir_unary(b, "math.sqrt", padded));
}

static Linear linear_with(Builder *b, Statistics statistics, Value slope, Element element) {
  Linear linear = {statistics.hi, ir_convert(b, slope, element), .prescale = statistics.prescale};
  if (statistics.lo.ptr) {
    Value lo = ir_unary(b, "arith.negf", statistics.lo);
    linear.intercept = ir_mul(b, lo, ir_convert(b, slope, float_of(type_of(lo))));
    linear.intercept = ir_convert(b, linear.intercept, element);
  }
  return linear;
}

Linear formula_normalizer(const Env *env, Statistics statistics, double epsilon) {
  Builder *b = env->b;
  Element element = env->recipe->element;
  Value slope = statistics.prescale.ptr
                    ? prescaled_inverse_deviation(env, statistics, epsilon)
                    : formula_inverse_deviation(b, statistics.variance, epsilon, element);
  return linear_with(b, statistics, slope, element);
}

// One step of Newton's method. It is skipped at the ends of the range, where it would not be small.
Pair formula_refine_slope(const Env *env, Linear linear, Pair variance, double epsilon) {
  Builder *b = env->b;
  MathStyle style = env->style;
  Pair slope = {linear.slope};
  double root = fmin(sqrt(epsilon), element_largest(float_of(type_of(slope.high))));
  Pair padding =
      pair_scale(b, (Pair){ir_constant_like(b, slope.high, root)}, linear.prescale, style);
  Pair padded = pair_fma(b, padding, padding, variance, style);
  Pair product = pair_mul(b, pair_mul(b, padded, slope, style), slope, style);
  Pair residual = pair_sub(b, (Pair){ir_constant_like(b, slope.high, 1)}, product, style);
  Value step = ir_with(b, ir_mul, pair_normalize(b, residual, style).high, 0.5);
  Value is_small = ir_with(b, ir_less, ir_unary(b, "math.absf", step), 0x1p-20);
  slope.low = ir_mul(b, slope.high, ir_select(b, is_small, step, ir_constant_like(b, step, 0)));
  return slope;
}

static bool is_wider(Value x, Element element) {
  return element_bytes(float_of(type_of(x))) > element_bytes(element);
}

// Below half a unit in the last place of the largest number.
static double far_magnitude(Element element) {
  return ldexp(element_largest(element), -element_info(element)->fraction_bits - 3);
}

// Halves can't overflow in a subtraction. A wider variance or a huge epsilon may make the slope
// subnormal, and then takes a prescale so small that it is only so where it gives zero anyway.
Linear formula_given_normalizer(Builder *b, Value mean, Value variance, double epsilon,
                                Element element, bool has_prescale) {
  const double small = 0x1p-24;
  Value slope = formula_inverse_deviation(b, variance, epsilon, element);
  Statistics statistics = {0};
  mean = is_wider(mean, element) ? mean : ir_convert(b, mean, element);
  if (has_prescale) {
    Value prescale = ir_constant_like(b, slope, 0.5);
    if (sqrt(epsilon) > far_magnitude(element)) {
      prescale = ir_constant_like(b, slope, small);
      variance =
          ir_with(b, ir_mul, ir_convert(b, variance, float_of(type_of(slope))), small * small);
      slope = formula_inverse_deviation(b, variance, epsilon * small * small, element);
    } else {
      if (is_wider(variance, element)) {
        Value is_large = ir_with(b, ir_greater, variance, 1);
        prescale = ir_select(b, is_large, ir_constant_like(b, slope, small), prescale);
      }
      // A prescale rounds a subnormal s.
      Value needs = formula_given_needs_prescale(b, mean, variance, epsilon, element);
      prescale = ir_select(b, needs, prescale, ir_constant_like(b, slope, 1));
      slope = ir_mul(b, slope, ir_inverse_power(b, prescale));
    }
    mean = ir_mul(b, mean, ir_convert(b, prescale, float_of(type_of(mean))));
    statistics.prescale = ir_convert(b, prescale, element);
  }
  statistics.hi = ir_convert(b, mean, element);
  if (is_wider(mean, element)) {
    statistics.hi = ir_finite_or_zero(b, statistics.hi);
    statistics.lo = ir_sub(b, mean, ir_convert(b, statistics.hi, ELEMENT_F64));
  }
  return linear_with(b, statistics, slope, element);
}

// A mean that is not far takes no s past the largest number.
Value formula_given_needs_prescale(Builder *b, Value mean, Value variance, double epsilon,
                                   Element element) {
  double far = far_magnitude(element);
  if (sqrt(epsilon) > far)
    return ir_bool(b, true);
  mean = is_wider(mean, element) ? mean : ir_convert(b, mean, element);
  Value is_far = ir_with(b, ir_greater, ir_unary(b, "math.absf", mean), far);
  if (!is_wider(variance, element))
    return is_far;
  return ir_or(b, is_far, ir_with(b, ir_greater, variance, far * far));
}

Linear formula_absorb(Builder *b, Linear linear, Value scale, Value bias) {
  linear.slope = linear.slope.ptr ? multiply_add(b, linear.slope, scale, NO_VALUE) : scale;
  linear.intercept = linear.intercept.ptr ? multiply_add(b, linear.intercept, scale, bias) : bias;
  return linear;
}

Value formula_apply(const Env *env, Value s, Linear linear, Value scale, Value bias,
                    Value residual) {
  Builder *b = env->b;
  Value deviation = prescaled(env, s, linear.prescale, linear.shift);
  Value normalized = multiply_add(b, deviation, linear.slope, linear.intercept);
  return multiply_add(b, multiply_add(b, normalized, scale, bias), NO_VALUE, residual);
}

Value formula_batch_share(Builder *b, RunningRule rule, Result which, Value statistic,
                          Value count) {
  Element wide = float_of(type_of(statistic));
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
  Value kept = ir_with(b, ir_mul, ir_convert(b, old, float_of(type_of(share))), rule.momentum);
  Value updated = ir_convert(b, ir_add(b, kept, share), float_of(type_of(old)));
  return ir_select(b, ir_with(b, ir_equal, count, 0), old, updated);
}
