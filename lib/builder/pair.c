#include "lib/builder/pair.h"

#include "lib/builder/arith.h"

#include <math.h>

static Value plus(Builder *b, Value x, Value y) {
  return x.ptr && y.ptr ? ir_add(b, x, y) : x.ptr ? x : y;
}

static Value fenced_sub(Builder *b, Value x, Value y) {
  return ir_fence(b, ir_sub(b, x, y));
}

// Knuth's TwoSum: the rounded sum, and its rounding error.
static Pair two_sum(Builder *b, Value x, Value y) {
  x = ir_fence(b, x);
  y = ir_fence(b, y);
  Value sum = ir_fence(b, ir_add(b, x, y));
  Value of_y = fenced_sub(b, sum, x);
  Value of_x = fenced_sub(b, sum, of_y);
  Value rest_of_x = fenced_sub(b, x, of_x);
  return (Pair){sum, ir_add(b, rest_of_x, fenced_sub(b, y, of_y))};
}

// The high word keeps half of the digits, so that the product of two is exact.
static Pair split(Builder *b, Pair x) {
  const ElementInfo *info = element_info(float_in(x.high));
  Value whole = ir_fence(b, x.high);
  Value bits = ir_cast(b, "arith.bitcast", whole, ir_integer_type(b, 8 * info->bytes));
  int dropped = info->fraction_bits / 2 + 1;
  bits = ir_with(b, ir_and, bits, -ldexp(1, dropped));
  Value high = ir_cast(b, "arith.bitcast", bits, scalar_of(type_of(whole)));
  return (Pair){high, plus(b, fenced_sub(b, whole, high), x.low)};
}

Pair pair_negate(Builder *b, Pair x) {
  Value high = ir_unary(b, "arith.negf", x.high);
  return (Pair){high, x.low.ptr ? ir_unary(b, "arith.negf", x.low) : NO_VALUE};
}

Pair pair_add(Builder *b, Pair x, Pair y) {
  if (!x.high.ptr || !y.high.ptr)
    return x.high.ptr ? x : y;
  if (!b->style.is_double_word)
    return (Pair){ir_add(b, x.high, y.high)};
  Pair sum = two_sum(b, x.high, y.high);
  return (Pair){sum.high, plus(b, sum.low, plus(b, x.low, y.low))};
}

Pair pair_sub(Builder *b, Pair x, Pair y) {
  if (!y.high.ptr)
    return x;
  if (!b->style.is_double_word)
    return (Pair){fenced_sub(b, x.high, y.high)};
  return pair_add(b, x, pair_negate(b, y));
}

Pair pair_mul(Builder *b, Pair x, Pair y) {
  if (!x.high.ptr || !y.high.ptr)
    return x.high.ptr ? x : y;
  if (!b->style.is_double_word)
    return (Pair){ir_mul(b, x.high, y.high)};
  Value whole = plus(b, y.high, y.low);
  x = split(b, x);
  y = split(b, y);
  Value low = ir_mul(b, x.high, y.low);
  low = ir_add(b, low, ir_mul(b, x.low, whole));
  return (Pair){ir_mul(b, x.high, y.high), low};
}

Pair pair_fma(Builder *b, Pair x, Pair y, Pair z) {
  if (!b->style.is_double_word && x.high.ptr && y.high.ptr && z.high.ptr)
    return (Pair){ir_fma(b, x.high, y.high, z.high)};
  return pair_add(b, pair_mul(b, x, y), z);
}

Pair pair_scale(Builder *b, Pair x, Value power) {
  if (!power.ptr)
    return x;
  Value high = ir_fence(b, ir_mul(b, x.high, power));
  bool has_low = b->style.is_double_word && x.low.ptr;
  return (Pair){high, has_low ? ir_fence(b, ir_mul(b, x.low, power)) : NO_VALUE};
}

Pair pair_reciprocal(Builder *b, Pair x) {
  Pair one = {ir_constant_like(b, x.high, 1)};
  Pair guess = {ir_div(b, one.high, x.high)};
  if (!b->style.is_double_word)
    return guess;
  Pair residual = pair_sub(b, one, pair_mul(b, guess, x));
  return (Pair){guess.high, ir_mul(b, guess.high, ir_add(b, residual.high, residual.low))};
}

Pair pair_sqrt(Builder *b, Pair x) {
  Pair guess = {ir_unary(b, "math.sqrt", x.high)};
  if (!b->style.is_double_word)
    return guess;
  Pair residual = pair_sub(b, x, pair_mul(b, guess, guess));
  Value twice =
      ir_with(b, ir_max, ir_add(b, guess.high, guess.high), least_normal(float_in(x.high)));
  return (Pair){guess.high, ir_div(b, ir_add(b, residual.high, residual.low), twice)};
}

// The low word of an infinity is NaN, and must not spread to the high one.
Pair pair_normalize(Builder *b, Pair x) {
  if (!b->style.is_double_word || !x.high.ptr)
    return (Pair){x.high};
  if (!x.low.ptr)
    return (Pair){x.high, ir_constant_like(b, x.high, 0)};
  return two_sum(b, x.high, ir_finite_or_zero(b, x.low));
}

// Adding a larger number and taking it off again rounds to that number's last place.
Pair pair_align(Builder *b, Pair x, Value bound) {
  Value rounder = ir_with(b, ir_min, bound, element_largest(float_in(bound)) * 0x1p-8);
  rounder = ir_with(b, ir_mul, rounder, 4);
  Value whole = plus(b, x.high, x.low.ptr ? ir_finite_or_zero(b, x.low) : NO_VALUE);
  Value high = fenced_sub(b, ir_fence(b, ir_add(b, ir_fence(b, whole), rounder)), rounder);
  return (Pair){high, plus(b, fenced_sub(b, x.high, high), x.low)};
}
