// The arithmetic of a norm on single elements or vectors of them.
//
// A null value stands for an absent operand.
#ifndef NORM_KERNEL_NORM_FORMULAS_H
#define NORM_KERNEL_NORM_FORMULAS_H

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

Value formula_mean(Builder *b, Statistics statistics, Element element);

// The map s -> (s - shift) * slope + intercept.
typedef struct {
  Value shift;
  Value slope;
  Value intercept;
} Linear;

// The map that normalizes, in `element`.
Linear formula_normalizer(Builder *b, Statistics statistics, double epsilon, Element element);
// A linear map followed by a scale and a bias.
Linear formula_absorb(Builder *b, Linear linear, Value scale, Value bias);
// The linear map of s, times scale, plus bias and residual: the activation's argument.
Value formula_apply(Builder *b, Value s, Linear linear, Value scale, Value bias, Value residual);

// A batch norm's new running mean or variance, in the type of `old`. `count` is an index.
typedef struct {
  double momentum;
  bool unbiased;
} RunningRule;
Value formula_running(Builder *b, RunningRule rule, Result which, Value old, Value statistic,
                      Value count);

#endif
