// The arithmetic that the recipes share with the passes that spell a norm out.
#ifndef NORM_KERNEL_NORM_FORMULAS_H
#define NORM_KERNEL_NORM_FORMULAS_H

#include "dialect/op.h"
#include "lib/builder/ir.h"

typedef struct {
  double value;
  EpsilonAt at;
} Epsilon;

// What a constant fiber is divided by.
double least_divisor(Epsilon epsilon);
// One over an op's divisor, in the type that holds both the variance and `element`.
Value formula_inverse_divisor(Builder *b, Value variance, Epsilon epsilon, Element element);
// The divisor for an epsilon that enters outside the root.
Value formula_outer_divisor(Builder *b, Value variance, Value epsilon, EpsilonAt at);

typedef struct {
  double momentum;
  bool unbiased;
} RunningRule;

// A batch norm's new running mean or variance takes two steps. The first gives what the batch adds,
// in the statistic's type, and the second adds that to what is kept of `old`. `count` is an index.
Value formula_batch_share(Builder *b, RunningRule rule, Result which, Value statistic, Value count);
Value formula_add_share(Builder *b, RunningRule rule, Value old, Value share, Value count);

#endif
