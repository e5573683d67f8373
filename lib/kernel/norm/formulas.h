// The arithmetic that the recipes share with the passes that spell a norm out.
#ifndef NORM_KERNEL_NORM_FORMULAS_H
#define NORM_KERNEL_NORM_FORMULAS_H

#include "dialect/op.h"
#include "lib/builder/ir.h"

// 1 / sqrt(variance + epsilon), in the type that holds both the variance and `element`.
Value formula_inverse_deviation(Builder *b, Value variance, double epsilon, Element element);

typedef struct {
  double momentum;
  bool unbiased;
} RunningRule;

// A batch norm's new running mean or variance takes two steps. The first gives what the batch adds,
// in the statistic's type, and the second adds that to what is kept of `old`. `count` is an index.
Value formula_batch_share(Builder *b, RunningRule rule, Result which, Value statistic, Value count);
Value formula_add_share(Builder *b, RunningRule rule, Value old, Value share, Value count);

#endif
