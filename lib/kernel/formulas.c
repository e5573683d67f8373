#include "lib/kernel/formulas.h"

#include "lib/builder/arith.h"

#include <float.h>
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

void formula_accumulate_part(Builder *b, Statistics part, Value hi, Value weight, Value *sums) {
  Value mean_square = part.variance;
  if (hi.ptr) {
    Value deviation = ir_add(b, ir_sub(b, part.hi, hi), part.lo);
    sums[SUM_DEVIATIONS] = ir_fma(b, deviation, weight, sums[SUM_DEVIATIONS]);
    mean_square = ir_fma(b, deviation, deviation, mean_square);
  }
  sums[SUM_SQUARES] = ir_fma(b, mean_square, weight, sums[SUM_SQUARES]);
}

void formula_accumulate(Builder *b, Value s, Value hi, Value *sums) {
  Value deviation = hi.ptr ? ir_sub(b, s, hi) : s;
  if (hi.ptr)
    sums[SUM_DEVIATIONS] = ir_add(b, sums[SUM_DEVIATIONS], deviation);
  sums[SUM_SQUARES] = ir_fma(b, deviation, deviation, sums[SUM_SQUARES]);
}

static Value finite_or_zero(Builder *b, Value x) {
  Value zero = ir_constant_like(b, x, 0);
  return ir_select(b, ir_with(b, ir_less, ir_unary(b, "math.absf", x), INFINITY), x, zero);
}

void formula_add_compensated(Builder *b, Value term, Value *total, Value *lost,
                             bool keeps_infinity) {
  Value owed = ir_add(b, term, *lost);
  Value sum = ir_add(b, *total, owed);
  Value error = ir_sub(b, owed, ir_sub(b, sum, *total));
  *lost = keeps_infinity ? finite_or_zero(b, error) : error;
  *total = sum;
}

Value formula_share(Builder *b, Value count, Element element) {
  Value number = ir_index_to_float(b, count, element);
  return ir_div(b, ir_constant_like(b, number, 1), number);
}

Statistics formula_statistics(Builder *b, Value hi, const Value sums[SUM_COUNT], Value share) {
  Value mean_square = ir_mul(b, sums[SUM_SQUARES], share);
  if (!hi.ptr)
    return (Statistics){.variance = mean_square};
  Value lo = ir_mul(b, sums[SUM_DEVIATIONS], share);
  // Not an fma, which LLVM would fuse in vectors and not in scalars. A row that two tiles share
  // must get the same bits from both, since two threads may write it.
  Value variance = ir_sub(b, mean_square, ir_mul(b, lo, lo));
  return (Statistics){hi, lo, ir_with(b, ir_max, variance, 0)};
}

Statistics formula_given_statistics(Builder *b, Value mean, Value variance, Element element) {
  Statistics given = {.hi = ir_convert(b, mean, element), .variance = variance};
  Element written = float_of(type_of(mean));
  if (element_bytes(written) > element_bytes(element)) {
    Value rest = ir_convert(b, ir_sub(b, mean, ir_convert(b, given.hi, written)), element);
    given.lo = finite_or_zero(b, rest);
  }
  return given;
}

// The variance's rounding error grows by 1 + lo^2 / variance. A large epsilon would hide that
// error in the output, but not in a returned variance.
Value formula_is_far(Builder *b, Statistics statistics, double epsilon) {
  Value floor = ir_with(b, ir_add, statistics.variance, fmin(epsilon, 1e-5));
  Value limit = ir_with(b, ir_mul, floor, 3);
  return ir_greater(b, ir_mul(b, statistics.lo, statistics.lo), limit);
}

Value formula_mean(Builder *b, Statistics statistics, Element element) {
  if (!statistics.hi.ptr) {
    int lanes = lanes_of(type_of(statistics.variance));
    return ir_constant(b, ir_lanes_type(ir_float_type(b, element), lanes), 0);
  }
  Value hi = ir_convert(b, statistics.hi, element);
  return ir_add(b, hi, ir_convert(b, statistics.lo, element));
}

Linear formula_normalizer(Builder *b, Statistics statistics, double epsilon, Element element) {
  Element wide = element_for_arithmetic(float_of(type_of(statistics.variance)), element);
  // An epsilon that f32 would round to zero must still keep a constant row finite.
  if (wide == ELEMENT_F32 && epsilon > 0)
    epsilon = fmax(epsilon, FLT_TRUE_MIN);
  Value padded = ir_with(b, ir_add, ir_convert(b, statistics.variance, wide), epsilon);
  Value deviation = ir_unary(b, "math.sqrt", padded);
  Value inverse = ir_div(b, ir_constant_like(b, deviation, 1), deviation);

  Linear line = {.slope = ir_convert(b, inverse, element)};
  line.shift = ir_convert(b, statistics.hi, element);
  if (statistics.lo.ptr) {
    Value lo = ir_convert(b, statistics.lo, element);
    line.intercept = ir_mul(b, ir_unary(b, "arith.negf", lo), line.slope);
  }
  return line;
}

Linear formula_compose(Builder *b, Linear line, Value scale, Value bias) {
  line.slope = line.slope.ptr ? multiply_add(b, line.slope, scale, NO_VALUE) : scale;
  line.intercept = line.intercept.ptr ? multiply_add(b, line.intercept, scale, bias) : bias;
  return line;
}

Value formula_apply(Builder *b, Value s, Linear line, Value scale, Value bias, Value residual) {
  Value deviation = line.shift.ptr ? ir_sub(b, s, line.shift) : s;
  Value normalized = multiply_add(b, deviation, line.slope, line.intercept);
  return multiply_add(b, multiply_add(b, normalized, scale, bias), NO_VALUE, residual);
}

Value formula_running(Builder *b, RunningRule rule, Result which, Value old, Value statistic,
                      Value count) {
  Element wide = arithmetic_for(old, statistic);
  statistic = ir_convert(b, statistic, wide);
  if (which == RESULT_VARIANCE && rule.unbiased) {
    Value n = ir_with(b, ir_max, ir_index_to_float(b, count, wide), 1);
    Value degrees = ir_with(b, ir_max, ir_with(b, ir_sub, n, 1), 1);
    statistic = ir_mul(b, statistic, ir_div(b, n, degrees));
  }
  Value kept = ir_with(b, ir_mul, ir_convert(b, old, wide), rule.momentum);
  Value updated = ir_add(b, kept, ir_with(b, ir_mul, statistic, 1 - rule.momentum));
  updated = ir_convert(b, updated, float_of(type_of(old)));
  return ir_select(b, ir_with(b, ir_equal, count, 0), old, updated);
}
