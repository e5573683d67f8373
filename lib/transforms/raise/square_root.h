// An op that takes a square root, and the sums that its radicand is made of.
#ifndef NORM_TRANSFORMS_RAISE_SQUARE_ROOT_H
#define NORM_TRANSFORMS_RAISE_SQUARE_ROOT_H

#include "lib/match/structured_op.h"
#include "lib/match/walk.h"

enum { MAX_RADICAND_SUMS = 4 };

typedef struct {
  MlirOperation op;
  // Whether the root is taken in f64, and whether it is at once rounded to a narrower type.
  bool is_f64;
  bool is_narrowed;
  // The reductions from which only elementwise ops lead to the root.
  MlirOperation sums[MAX_RADICAND_SUMS];
  int sum_count;
  // What the radicand takes from the first of them.
  MlirValue statistic;
  // What follows from it.
  ValueSet roots;
} SquareRoot;

// False unless the op is a structured one, or a scalar one outside any, that takes a square root or
// a power that may be one.
bool square_root_read(SquareRoot *square_root, MlirOperation op);
// Whether one of the sums reads as many elements as the tensor has.
bool sums_as_many_as(const SquareRoot *square_root, MlirValue tensor);
// The same, but false for a statistic with dynamic sizes, whose number of elements is unknown too.
bool is_as_large_as_summed(const SquareRoot *square_root, MlirValue tensor);
// Says why it is no norm if it looks like one: if it reaches an op as large as what it sums. Else
// the text is empty.
Description unknown_norm_around(const SquareRoot *square_root);
// Ends a remark with the name of an op that raising does not look into, and with any advice.
Description describe_unfollowed(const char *start, MlirOperation op);
// Whether the op takes the square root of something that it reads from a memref.
bool takes_sqrt_on_buffers(MlirOperation op);

#endif
