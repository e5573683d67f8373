#include "lib/builder/math.h"

#include "lib/builder/arith.h"
#include "lib/builder/bf16.h"

#include <math.h>

static bool is_f32(Value x) {
  return float_of(type_of(x)) == ELEMENT_F32;
}

static int exponent_bias(Element element) {
  return (1 << (element_info(element)->exponent_bits - 1)) - 1;
}

double least_normal(Element element) {
  return ldexp(1, 1 - exponent_bias(element));
}

// The bits pass through an integer op, which changes only some NaNs, into another.
Value ir_fence(Builder *b, Value x, MathStyle style) {
  if (!style.is_lax)
    return x;
  int bytes = element_bytes(float_of(type_of(x)));
  int fraction_bits = element_info(float_of(type_of(x)))->fraction_bits;
  Value bits = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 8 * bytes));
  Value negative_nan = ir_constant_like(b, bits, -ldexp(1, fraction_bits - 1));
  bits = ir_value(b, "arith.minui", OPERANDS(bits, negative_nan), RESULTS(type_of(bits)));
  return ir_cast(b, "arith.bitcast", bits, scalar_of(type_of(x)));
}

// The coefficients start with the highest power's.
static Value polynomial(Builder *b, Value x, const double *coefficients, int count) {
  Value sum = ir_constant_like(b, x, coefficients[0]);
  for (int i = 1; i < count; i++)
    sum = ir_fma(b, sum, x, ir_constant_like(b, x, coefficients[i]));
  return sum;
}

// Expanded, it is 2^n * 2^r with a whole n and |r| <= 1/2. It is infinite from n = 128, and
// never subnormal, which would be slow.
Value ir_scaled_exp(Builder *b, Value x, double factor, MathStyle style) {
  if (!style.expands_exp || !is_f32(x))
    return ir_unary(b, "math.exp", ir_with(b, ir_mul, x, factor));
  // The least-squares fit of 2^r at Chebyshev nodes, good to 1e-7.
  static const double POWER_OF_TWO[] = {1.32669704e-3, 9.67545974e-3, 5.55074262e-2,
                                        2.40221218e-1, 6.93146949e-1, 1.00000007};
  Value exponent = ir_with(b, ir_mul, x, factor * M_LOG2E);
  exponent = ir_with(b, ir_min, ir_with(b, ir_max, exponent, -60), 128);
  // Adding this rounds to a whole number, and leaves the biased exponent in the low bits.
  const double rounder = 0x1.8p23 + 127;
  Value shifted = ir_with(b, ir_add, exponent, rounder);
  Value fraction = ir_sub(b, exponent, ir_with(b, ir_sub, shifted, rounder));
  Value bits = ir_cast(b, "arith.bitcast", shifted, ir_integer_type(b, 32));
  Value power =
      ir_cast(b, "arith.bitcast", ir_with(b, ir_shift_left, bits, 23), scalar_of(type_of(x)));
  return ir_mul(b, polynomial(b, fraction, POWER_OF_TWO, COUNT_OF(POWER_OF_TWO)), power);
}

Value ir_normal_cdf(Builder *b, Value x, MathStyle style) {
  if (!style.expands_erf || !is_f32(x)) {
    Value erf = ir_unary(b, "math.erf", ir_with(b, ir_mul, x, M_SQRT1_2));
    return ir_with(b, ir_mul, ir_with(b, ir_add, erf, 1), 0.5);
  }
  // Half of Abramowitz and Stegun's 7.1.26 for erfc, which is good to 1.5e-7.
  static const double TAIL[] = {1.061405429 / 2, -1.453152027 / 2, 1.421413741 / 2,
                                -0.284496736 / 2, 0.254829592 / 2};
  Value one = ir_constant_like(b, x, 1);
  Value magnitude = ir_unary(b, "math.absf", x);
  Value rate = ir_constant_like(b, x, 0.3275911 * M_SQRT1_2);
  Value t = ir_div(b, one, ir_fma(b, magnitude, rate, one));
  Value weight = ir_mul(b, polynomial(b, t, TAIL, COUNT_OF(TAIL)), t);
  Value tail = ir_mul(b, weight, ir_scaled_exp(b, ir_mul(b, x, x), -0.5, style));
  Value rest = ir_sub(b, one, tail);
  return ir_select(b, ir_with(b, ir_less, x, 0), tail, rest);
}

Value ir_finite_or_zero(Builder *b, Value x) {
  Value zero = ir_constant_like(b, x, 0);
  return ir_select(b, ir_with(b, ir_less, ir_unary(b, "math.absf", x), INFINITY), x, zero);
}

// The float whose exponent field is that of x subtracted from `total`.
static Value mirror_exponent(Builder *b, Value x, int total) {
  const ElementInfo *info = element_info(float_of(type_of(x)));
  Value bits = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 8 * info->bytes));
  double all_ones = ldexp(1, info->exponent_bits) - 1;
  Value field = ir_with(b, ir_and, bits, ldexp(all_ones, info->fraction_bits));
  Value mirrored = ir_sub(b, ir_constant_like(b, bits, ldexp(total, info->fraction_bits)), field);
  return ir_cast(b, "arith.bitcast", mirrored, scalar_of(type_of(x)));
}

Value ir_inverse_magnitude(Builder *b, Value x) {
  Element element = float_of(type_of(x));
  Value magnitude = ir_with(b, ir_max, x, 2 * least_normal(element));
  return mirror_exponent(b, magnitude, 2 * exponent_bias(element) + 1);
}

Value ir_inverse_power(Builder *b, Value power) {
  return mirror_exponent(b, power, 2 * exponent_bias(float_of(type_of(power))));
}

Value ir_widen(Builder *b, Value x, MathStyle style) {
  Element element = float_of(type_of(x));
  if (element == ELEMENT_BF16 && style.expands_bf16)
    return bf16_widen(b, x);
  return ir_convert(b, x, element_for_arithmetic(element, ELEMENT_F32));
}

Value ir_round(Builder *b, Value x, Element element, MathStyle style) {
  if (element == ELEMENT_BF16 && style.expands_bf16)
    return bf16_round(b, x, style.guards_nan);
  if (element == float_of(type_of(x)))
    return ir_fence(b, x, style);
  return ir_widen(b, ir_convert(b, x, element), style);
}
