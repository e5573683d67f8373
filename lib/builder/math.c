#include "lib/builder/math.h"

#include "lib/builder/arith.h"
#include "lib/builder/bf16.h"

#include <math.h>

static bool is_f32(Value x) {
  return float_in(x) == ELEMENT_F32;
}

static bool holds_f32(Builder *b, Value x) {
  return is_f32(x) || b->style.is_widened;
}

static int exponent_bias(Element element) {
  return (1 << (element_info(element)->exponent_bits - 1)) - 1;
}

double least_normal(Element element) {
  return ldexp(1, 1 - exponent_bias(element));
}

// The bits pass through an integer op, which changes only some NaNs, into another.
static Value through_integer(Builder *b, Value x) {
  int bytes = element_bytes(float_in(x));
  int fraction_bits = element_info(float_in(x))->fraction_bits;
  Value bits = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 8 * bytes));
  Value negative_nan = ir_constant_like(b, bits, -ldexp(1, fraction_bits - 1));
  bits = ir_value(b, "arith.minui", OPERANDS(bits, negative_nan), RESULTS(type_of(bits)));
  return ir_cast(b, "arith.bitcast", bits, scalar_of(type_of(x)));
}

Value ir_fence(Builder *b, Value x) {
  return b->style.may_reassociate ? through_integer(b, x) : x;
}

// The coefficients start with the highest power's.
static Value polynomial(Builder *b, Value x, const double *coefficients, int count) {
  Value sum = ir_constant_like(b, x, coefficients[0]);
  for (int i = 1; i < count; i++)
    sum = ir_fma(b, sum, x, ir_constant_like(b, x, coefficients[i]));
  return sum;
}

// An exponential is 2^r with |r| <= 1/2, times 2^n with a whole n. That power is infinite once n
// leaves the type, and never subnormal, which would be slow.
typedef struct {
  Value r;
  Value power;
} Exponential;

static Exponential split_exp(Builder *b, Value x, double factor) {
  const ElementInfo *info = element_info(float_in(x));
  int bias = exponent_bias(float_in(x));
  double rate = factor * M_LOG2E;
  x = ir_with(b, ir_max, x, (rate > 0 ? -60 : bias + 1) / rate);
  x = ir_with(b, ir_min, x, (rate > 0 ? bias + 1 : -60) / rate);
  // Adding this rounds to a whole number, and leaves the biased exponent in the low bits.
  Value rounder = ir_constant_like(b, x, ldexp(1.5, info->fraction_bits) + bias);
  Value scale = ir_constant_like(b, x, rate);
  Value shifted = ir_fma(b, x, scale, rounder);
  Value r = ir_fma(b, x, scale, ir_sub(b, rounder, shifted));
  Value bits = ir_cast(b, "arith.bitcast", shifted, ir_integer_type(b, 8 * info->bytes));
  bits = ir_with(b, ir_shift_left, bits, info->fraction_bits);
  return (Exponential){r, ir_cast(b, "arith.bitcast", bits, scalar_of(type_of(x)))};
}

static Value two_to_the(Builder *b, Value r) {
  // Fits of 2^r, good to 2.6e-6 and to 6e-11.
  static const double COARSE[] = {9.57010361e-3, 5.59179042e-2, 2.40247451e-1, 6.93121809e-1,
                                  9.99999261e-1};
  static const double FINE[] = {1.5303699001e-5,   1.54697291407e-4,   1.333347848089e-3,
                                9.618025613598e-3, 5.5504109063177e-2, 0.240226512134954,
                                0.693147180556834, 0.999999999959562};
  return is_f32(r) ? polynomial(b, r, COARSE, COUNT_OF(COARSE))
                   : polynomial(b, r, FINE, COUNT_OF(FINE));
}

static Value approximately(Builder *b, Value result) {
  if (b->style.approximates && is_f32(result))
    op_set_attribute(defining_op(result), "fastmath",
                     ir_parse_attribute(b, "#arith.fastmath<afn>"));
  return result;
}

// For a divisor of 1 or more. It may give zero where that is over 2^126.
static Value quick_div(Builder *b, Value x, Value y) {
  return approximately(b, ir_div(b, x, y));
}

Value ir_scaled_exp(Builder *b, Value x, double factor) {
  if (!b->style.expands_exp || !holds_f32(b, x))
    return approximately(b, ir_unary(b, "math.exp", ir_with(b, ir_mul, x, factor)));
  Exponential e = split_exp(b, x, factor);
  return ir_mul(b, two_to_the(b, e.r), e.power);
}

// In f32, 2^r is a ratio that is good to 4.4e-7, and shares the sigmoid's division.
Value ir_times_sigmoid(Builder *b, Value x, Value gate, double factor) {
  if (!b->style.expands_exp || !holds_f32(b, gate))
    return quick_div(b, x, ir_with(b, ir_add, ir_scaled_exp(b, gate, -factor), 1));
  Exponential e = split_exp(b, gate, -factor);
  if (!is_f32(gate)) {
    Value one = ir_constant_like(b, gate, 1);
    return ir_div(b, x, ir_fma(b, two_to_the(b, e.r), e.power, one));
  }
  const double linear = 8.677839126;
  Value even = ir_fma(b, e.r, e.r, ir_constant_like(b, gate, 25.03910752));
  Value above = ir_fma(b, e.r, ir_constant_like(b, gate, linear), even);
  Value below = ir_fma(b, e.r, ir_constant_like(b, gate, -linear), even);
  return ir_mul(b, x, ir_div(b, below, ir_fma(b, above, e.power, below)));
}

// The normal distribution's tail beyond |x| is half of this to the -16. It is Abramowitz and
// Stegun's 26.2.19, which is good to 1.5e-7.
static Value coarse_tail(Builder *b, Value x) {
  static const double ROOT[] = {5.3830e-6,     4.88906e-5,    3.80036e-5, 3.2776263e-3,
                                2.11410061e-2, 4.98673470e-2, 1};
  Value power = polynomial(b, ir_unary(b, "math.absf", x), ROOT, COUNT_OF(ROOT));
  for (int squarings = 0; squarings < 4; squarings++)
    power = ir_mul(b, power, power);
  return quick_div(b, ir_constant_like(b, x, 0.5), power);
}

// The form of their 26.2.17, with eight terms fitted to 1e-10.
static Value fine_tail(Builder *b, Value x) {
  static const double FIT[] = {-0.114548640164342, 0.523282172295973,  -0.705458098308031,
                               0.716962103449039,  -0.267932467896760, 0.189908999557230,
                               0.069305024317143,  0.088480906648061};
  Value one = ir_constant_like(b, x, 1);
  Value magnitude = ir_unary(b, "math.absf", x);
  Value t = ir_div(b, one, ir_fma(b, magnitude, ir_constant_like(b, x, 0.21875), one));
  Value ratio = ir_mul(b, t, polynomial(b, t, FIT, COUNT_OF(FIT)));
  return ir_mul(b, ratio, ir_scaled_exp(b, ir_mul(b, x, x), -0.5));
}

Value ir_normal_cdf(Builder *b, Value x) {
  if (!b->style.expands_erf || !holds_f32(b, x)) {
    Value erf = ir_unary(b, "math.erf", ir_with(b, ir_mul, x, M_SQRT1_2));
    return ir_with(b, ir_mul, ir_with(b, ir_add, erf, 1), 0.5);
  }
  Value tail = is_f32(x) ? coarse_tail(b, x) : fine_tail(b, x);
  Value rest = ir_sub(b, ir_constant_like(b, x, 1), tail);
  return ir_select(b, ir_with(b, ir_less, x, 0), tail, rest);
}

Value ir_finite_or_zero(Builder *b, Value x) {
  Value zero = ir_constant_like(b, x, 0);
  return ir_select(b, ir_with(b, ir_less, ir_unary(b, "math.absf", x), INFINITY), x, zero);
}

// The float whose exponent field is that of x subtracted from `total`.
static Value mirror_exponent(Builder *b, Value x, int total) {
  const ElementInfo *info = element_info(float_in(x));
  Value bits = ir_cast(b, "arith.bitcast", x, ir_integer_type(b, 8 * info->bytes));
  double all_ones = ldexp(1, info->exponent_bits) - 1;
  Value field = ir_with(b, ir_and, bits, ldexp(all_ones, info->fraction_bits));
  Value mirrored = ir_sub(b, ir_constant_like(b, bits, ldexp(total, info->fraction_bits)), field);
  return ir_cast(b, "arith.bitcast", mirrored, scalar_of(type_of(x)));
}

Value ir_inverse_magnitude(Builder *b, Value x) {
  Element element = float_in(x);
  Value magnitude = ir_with(b, ir_max, x, 2 * least_normal(element));
  return mirror_exponent(b, magnitude, 2 * exponent_bias(element) + 1);
}

Value ir_inverse_power(Builder *b, Value power) {
  return mirror_exponent(b, power, 2 * exponent_bias(float_in(power)));
}

Value ir_widen(Builder *b, Value x) {
  Element element = float_in(x);
  if (element == ELEMENT_BF16 && b->style.expands_bf16)
    return bf16_widen(b, x);
  return ir_convert(b, x, element_for_arithmetic(element, ELEMENT_F32));
}

Value ir_round(Builder *b, Value x, Element element) {
  if (element == ELEMENT_BF16 && b->style.expands_bf16)
    return bf16_round(b, x);
  if (b->style.may_contract) {
    Value rounded = through_integer(b, ir_convert(b, x, element));
    return element == float_in(x) ? rounded : ir_widen(b, rounded);
  }
  if (element == float_in(x))
    return ir_fence(b, x);
  return ir_widen(b, ir_convert(b, x, element));
}
