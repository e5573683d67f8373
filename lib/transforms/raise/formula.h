// Reads a lifted computation as a norm.
#ifndef NORM_TRANSFORMS_RAISE_FORMULA_H
#define NORM_TRANSFORMS_RAISE_FORMULA_H

#include "lib/transforms/input_space.h"
#include "lib/transforms/plain_op.h"

typedef struct {
  Value input;
  Value root;
  // Empty where the statistics are given.
  AxisParts reduced;
  bool subtract_mean;
  double epsilon;
  EpsilonAt epsilon_at;
  // Whether the divisor is a multiple of an op's, as that of an L2 norm is. The op then needs the
  // scale's tensor times `gain`.
  bool is_rescaled;
  double gain;
  // Those of NORM_PARAMETERS.
  LiftedParameter parameters[OPERAND_COUNT];
  // Whether the program normalizes in f64, whatever the root's type.
  bool needs_f64;
} SpelledNorm;

// How far a match came. The miss that came furthest is the one to report.
typedef enum { MISS_NO_SQRT, MISS_OBSTACLE, MISS_VARIANCE, MISS_NUMERATOR, MISS_OPERAND } MissDepth;

typedef struct {
  MissDepth depth;
  Description why;
  // Whether some root divides a tensor by the square root of a statistic of that tensor.
  bool has_own_statistic;
  // Of the last match: the radicand is no variance of its input, so no other root will do either.
  bool rules_out_input;
} Miss;

// Returns false. An empty `why` is no miss.
bool miss(Miss *furthest, MissDepth depth, const char *why);

// Whether the root is (input - mean) / divisor * scale + bias, for the input that the
// lifter has started with.
bool match_formula(Lifter *lifter, Value root, SpelledNorm *norm, Miss *furthest);

#endif
