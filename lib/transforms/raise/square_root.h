// An op that takes a square root, and the sums that its radicand is made of.
#ifndef NORM_TRANSFORMS_RAISE_SQUARE_ROOT_H
#define NORM_TRANSFORMS_RAISE_SQUARE_ROOT_H

#include "lib/match/roots.h"

enum { MAX_RADICAND_SUMS = 4 };

typedef struct {
  MlirOperation op;
  // Whether the root is taken in f64.
  bool is_f64;
  // The reductions from which only elementwise ops lead to the root.
  MlirOperation sums[MAX_RADICAND_SUMS];
  int sum_count;
  // What the radicand takes from the first of them.
  MlirValue statistic;
  // What follows from it.
  Root roots[MAX_ROOTS];
  int root_count;
} SquareRoot;

// False unless the op is a structured one, or a scalar one outside any, that takes a square root or
// a power that may be one.
bool square_root_read(SquareRoot *square_root, MlirOperation op);
// Whether one of the sums reads as many elements as the tensor has.
bool sums_as_many_as(const SquareRoot *square_root, MlirValue tensor);
// The same, but false for a statistic with dynamic sizes, whose number of elements is unknown too.
bool is_as_large_as_summed(const SquareRoot *square_root, MlirValue tensor);
// Says why it is no norm if it looks like one: if it reaches an op as large as what it sums.
const char *unknown_norm_around(const SquareRoot *square_root);

#endif
