// Sizes in terms of one tensor's, the input: a number times some of its dynamic sizes.
#ifndef NORM_MATCH_RELATIVE_SIZE_H
#define NORM_MATCH_RELATIVE_SIZE_H

#include "lib/support/shape.h"

typedef struct {
  // 0 for a size that is not known. A fraction where a dynamic axis has been split.
  double factor;
  AxisSet dynamic;
} RelativeSize;

#define UNKNOWN_SIZE ((RelativeSize){0})
#define UNIT_SIZE ((RelativeSize){1})

bool size_is_known(RelativeSize size);
// False if either is unknown.
bool size_equal(RelativeSize a, RelativeSize b);
bool size_is_unit(RelativeSize size);
RelativeSize size_times(RelativeSize a, RelativeSize b);
// Unknown unless `b` can divide `a`.
RelativeSize size_over(RelativeSize a, RelativeSize b);
// For two strides of one tensor.
bool size_less(RelativeSize a, RelativeSize b);

typedef struct {
  int rank;
  RelativeSize sizes[MAX_RANK];
} RelativeSizes;

RelativeSize sizes_count(const RelativeSizes *sizes, AxisSet axes);
// With the dynamic sizes as DYNAMIC_SIZE.
Shape sizes_shape(const RelativeSizes *sizes);

// Follows the ops that made a ranked tensor back to `input`. Sizes that don't lead there are
// unknown.
RelativeSizes sizes_of(MlirValue tensor, MlirValue input);
// Likewise for an integer or an index.
RelativeSize size_of_integer(MlirValue integer, MlirValue input);

#endif
