// Sizes in terms of one tensor's, the input: a number times some of its dynamic sizes.
#ifndef NORM_MATCH_SIZES_H
#define NORM_MATCH_SIZES_H

#include "lib/support/shape.h"

typedef struct {
  // 0 for a size that is not known. A fraction where a dynamic axis has been split.
  double factor;
  AxisSet dynamic;
} Size;

#define UNKNOWN_SIZE ((Size){0})
#define UNIT_SIZE ((Size){1})

bool size_is_known(Size size);
// False if either is unknown.
bool size_equal(Size a, Size b);
Size size_times(Size a, Size b);
// Unknown unless `b` can divide `a`.
Size size_over(Size a, Size b);
// For two strides of one tensor.
bool size_less(Size a, Size b);

typedef struct {
  int rank;
  Size sizes[MAX_RANK];
} Sizes;

Size sizes_count(const Sizes *sizes, AxisSet axes);
// With the dynamic sizes as DYNAMIC_SIZE.
Shape sizes_shape(const Sizes *sizes);

// Follows the ops that made a ranked tensor back to `input`. Sizes that don't lead there are
// unknown.
Sizes sizes_of(MlirValue tensor, MlirValue input);
// Likewise for an integer or an index.
Size size_of_integer(MlirValue integer, MlirValue input);

#endif
