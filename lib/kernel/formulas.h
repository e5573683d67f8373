// The arithmetic of a norm on single elements or vectors of them. Every lowering uses these.
//
// A null value stands for an absent operand.
#ifndef NORM_KERNEL_FORMULAS_H
#define NORM_KERNEL_FORMULAS_H

#include "dialect/op.h"
#include "lib/builder/ir.h"

// x + skip in the type that holds both. The caller rounds it to x's type.
Value formula_skip_sum(Builder *b, Value x, Value skip);

// The mean is hi + lo, where hi is near it and lo the correction, so that x - hi is nearly exact
// however large the mean is. Both are null where no mean is subtracted.
typedef struct {
  Value hi;
  Value lo;
  Value variance;
} Statistics;

// The sums of the squared deviations from hi, and of the deviations. Only the first is needed where
// no mean is subtracted.
enum { SUM_SQUARES, SUM_DEVIATIONS, SUM_COUNT };

// Adds s - hi to the sums. Without hi, it touches only the first.
void formula_accumulate(Builder *b, Value s, Value hi, Value *sums);
// Adds `weight` elements, of which only the statistics are known.
void formula_accumulate_part(Builder *b, Statistics part, Value hi, Value weight, Value *sums);
// Kahan's summation: `lost` keeps what rounding has taken from `total`. An infinite total turns to
// NaN unless `keeps_infinity`.
void formula_add_compensated(Builder *b, Value term, Value *total, Value *lost,
                             bool keeps_infinity);
// One over a number of elements, which is an index.
Value formula_share(Builder *b, Value count, Element element);
Statistics formula_statistics(Builder *b, Value hi, const Value sums[SUM_COUNT], Value share);
// From operands of any float type. A mean wider than `element` becomes hi and lo.
Statistics formula_given_statistics(Builder *b, Value mean, Value variance, Element element);
// Whether hi is so far from the mean that the variance has lost digits to cancellation.
Value formula_is_far(Builder *b, Statistics statistics, double epsilon);
Value formula_mean(Builder *b, Statistics statistics, Element element);

// The map s -> (s - shift) * slope + intercept.
typedef struct {
  Value shift;
  Value slope;
  Value intercept;
} Linear;

// The line that normalizes, in `element`.
Linear formula_normalizer(Builder *b, Statistics statistics, double epsilon, Element element);
// A line followed by a scale and a bias.
Linear formula_compose(Builder *b, Linear line, Value scale, Value bias);
// The line of s, times scale, plus bias and residual: the activation's argument.
Value formula_apply(Builder *b, Value s, Linear line, Value scale, Value bias, Value residual);

// A batch norm's new running mean or variance, in the type of `old`. `count` is an index.
typedef struct {
  double momentum;
  bool unbiased;
} RunningRule;
Value formula_running(Builder *b, RunningRule rule, Result which, Value old, Value statistic,
                      Value count);

#endif
