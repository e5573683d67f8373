// The arithmetic of a norm on single elements or vectors of them.
//
// A null value stands for an absent operand.
#ifndef NORM_KERNEL_NORM_FORMULAS_H
#define NORM_KERNEL_NORM_FORMULAS_H

#include "dialect/op.h"
#include "lib/kernel/recipe.h"

// The mean is hi + lo, where hi is near it and lo the correction, so that x - hi is nearly exact
// however large the mean is. Both are null where no mean is subtracted. If there is a prescale,
// these are the statistics of x times it.
typedef struct {
  Value hi;
  Value lo;
  Value variance;
  Value prescale;
} Statistics;

// RESULT_MEAN or RESULT_VARIANCE in `element`, still under the prescale.
Value formula_statistic(Builder *b, Statistics statistics, Result which, Element element);

// 1 / sqrt(variance + epsilon), in the type that holds both the variance and `element`.
Value formula_inverse_deviation(Builder *b, Value variance, double epsilon, Element element);

// The map s -> (s * prescale - shift) * slope + intercept.
typedef struct {
  Value shift;
  Value slope;
  Value intercept;
  Value prescale;
} Linear;

// The map that normalizes, in the recipe's element type.
Linear formula_normalizer(const Env *env, Statistics statistics, double epsilon);
// Its slope with a remainder, from a variance with one.
Pair formula_refine_slope(const Env *env, Linear linear, Pair variance, double epsilon);
// The same map from given statistics of any type. It has an intercept if the mean is wider than
// that.
Linear formula_given_normalizer(Builder *b, Value mean, Value variance, double epsilon,
                                Element element, bool has_prescale);
// Whether that map needs its prescale for some finite s.
Value formula_given_needs_prescale(Builder *b, Value mean, Value variance, double epsilon,
                                   Element element);
// A linear map followed by a scale and a bias.
Linear formula_absorb(Builder *b, Linear linear, Value scale, Value bias);
// The linear map of s, times scale, plus bias and residual: the activation's argument.
Value formula_apply(const Env *env, Value s, Linear linear, Value scale, Value bias,
                    Value residual);

// A batch norm's new running mean or variance, in the type of `old`. `count` is an index.
typedef struct {
  double momentum;
  bool unbiased;
} RunningRule;
// It takes two steps: what the batch adds, in the statistic's type, and the sum with what is kept.
Value formula_batch_share(Builder *b, RunningRule rule, Result which, Value statistic, Value count);
Value formula_add_share(Builder *b, RunningRule rule, Value old, Value share, Value count);

#endif
