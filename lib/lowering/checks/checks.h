// What --norm-check-bounds asserts of each op. The builder emits before that op.
#ifndef NORM_LOWERING_CHECKS_CHECKS_H
#define NORM_LOWERING_CHECKS_CHECKS_H

#include "lib/builder/arith.h"
#include "lib/builder/tensor.h"
#include "lib/match/linalg.h"
#include "lib/support/inspect.h"

// A list of these ends with a null name.
typedef struct {
  const char *name;
  void (*check)(Builder *b, MlirOperation op);
} Check;

// In sizes.c. Bufferization leaves no trace of the ops that the first list is for.
extern const Check TENSOR_SIZE_CHECKS[];
extern const Check BUFFER_SIZE_CHECKS[];
// In accesses.c and divisions.c.
extern const Check ACCESS_CHECKS[];
extern const Check DIVISION_CHECKS[];
void check_linalg(Builder *b, const LinalgOp *linalg);

// The rest is in conditions.c. The message gets the op's line.
void assert_that(Builder *b, Value condition, const char *message);
// The comparison is unsigned, so a negative number fails it.
Value is_below(Builder *b, Value number, Value limit);
Value is_index_of(Builder *b, Value index, Value buffer, int axis);
Value is_size(Builder *b, Value size);
// With a value for each static size too.
Extents all_sizes(Builder *b, Value shaped);
// A vector of any rank as one of rank 1. A scalar stays as it is.
Value as_lanes(Builder *b, Value value);
Value no_lane(Builder *b, Value condition);

#endif
